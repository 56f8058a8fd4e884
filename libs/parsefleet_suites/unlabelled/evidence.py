"""The evidence on each page: what each parser has or lacks against most others, and what the review said."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parsefleet.records.runs import Case, Run, RunRecords
from parsefleet.text.phrases import count
from parsefleet.units import SOURCE
from parsefleet_suites.evidence import ArmEvidence, Evidence, Mark, Outcome, Overlay, RawExcerpt, Sheet
from parsefleet_suites.suite import ArmScores, CaseScore, Scores
from parsefleet_suites.unlabelled.answers import answer_log
from parsefleet_suites.unlabelled.contest import Contest, contest_of, page_key
from parsefleet_suites.unlabelled.estimate.posterior import Estimator
from parsefleet_suites.unlabelled.estimate.sample import Answers
from parsefleet_suites.unlabelled.facts import Fact
from parsefleet_suites.unlabelled.items import wording_of
from parsefleet_suites.unlabelled.wording import PageWording

_MOST_LISTED = 5  # In each of a parser's two lists.
_MOST_ANSWERS = 10
_MOST_MARKS = 12
_MOST_WORDS, _LONGEST_QUOTE = 24, 200
_KIND_NAMES = {"text": "Text", "cells": "Table cells", "heading": "Heading", "struck": "Struck"}


@dataclass(frozen=True, eq=False)
class _Difference:
    """Facts that the same outputs state, and that are shown as one: a passage, a heading, or some table cells."""

    facts: list[int]
    """Their indexes in the pool."""
    weight: float
    """About what share of the page they are."""


def explain(run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    contest, answers = contest_of([(run, records)]), answer_log([(run, records)]).answers()
    files, estimator = contest.entries[0].work.files, contest.estimator
    scored = {(arm.arm, case.id): case for arm in scores.arms for case in arm.cases}
    best_first = sorted(scores.arms, key=lambda arm: -sum(case.score or 0 for case in arm.cases))  # As they are shown.
    weights = estimator.scorer.fact_weights().tolist() if estimator else []
    for case in (case for case in run.cases if case["id"] in case_ids):
        number = contest.page_of.get(page_key(case))
        page = _Page(contest, estimator, number, weights, answers) if estimator and number is not None else None
        arms = []
        for arm in best_first:
            outcomes = list(_scored(arm, scored[arm.arm, case["id"]], scores))
            excerpts = page.excerpts(arm.arm) if page else []
            arms.append(ArmEvidence(arm.arm, excerpts, outcomes + (page.reviewed(arm.arm) if page else [])))
        facts = page.summary() if page else [("Facts", "No parser has read anything here.")]
        source = files[case["id"], SOURCE]
        sheet = Sheet(source.sha256, source.file_type or "pdf")
        yield Evidence(case["id"], arms, facts + _pages(case), overlay=Overlay(sheet, page.marks() if page else ()))


def _pages(case: Case) -> list[tuple[str, str]]:
    return [("Pages", f"{case['pages']:,}, of which the first is shown")] if case["pages"] > 1 else []


def _scored(arm: ArmScores, case: CaseScore, scores: Scores) -> Iterator[Outcome]:
    """An arm's score on a page, and any failure."""
    if case.score is not None:
        # A table that only another parser sees, and that is most likely not there, is no part of this one's page.
        content = {value for values in case.about.tags.values() for value in values}
        stated = case.fields["stated"]
        shown = [column for column in scores.columns if stated.get(column.key, 1) or column.key in content]
        parts = [(column.title.lower(), case.fields[column.key]) for column in shown]
        known = ", ".join(f"{title} {value:.0%}" for title, value in parts if value is not None)
        yield Outcome("", f"{case.score:.1%}", f"Estimated: {known}." if known else "", None)
    for failure in dict.fromkeys(failure for failure in arm.failures if failure.document == case.id):
        yield Outcome("", "failed", f"{failure.reason}. {failure.message}".strip(), False)


class _Page:
    """One page of the pool. Its differences are numbered as the parsers' lists name them."""

    def __init__(
        self, contest: Contest, estimator: Estimator, number: int, weights: Sequence[float], answers: Answers
    ) -> None:
        """`weights` are by batch."""
        self._contest, self._pool, self._number, self._weights = contest, estimator.pool, number, weights
        self._facts = range(*np.searchsorted(self._pool.page, [number, number + 1]).tolist())
        self._outputs = np.flatnonzero(self._pool.scored[number])
        self._numbers: dict[_Difference, int] = {}
        self._answers: dict[int, tuple[str, bool]] = {}
        """By fact: the reply, and whether it is a model's."""
        for index in self._facts:
            id_ = self._pool.ids[index]
            if reply := answers.drawn.get(id_) or answers.picked.get(id_):
                self._answers[index] = reply, False
            elif id_ in answers.by_model:
                self._answers[index] = answers.by_model[id_], True

    def summary(self) -> list[tuple[str, str]]:
        disputed = sum(len(difference.facts) for difference in self._differences)
        by_model = sum(is_models for _, is_models in self._answers.values())
        answered = count(len(self._answers), "answer") + (f", {by_model:,} model-labelled" if by_model else "")
        return [
            ("In dispute", f"{disputed:,} of the {count(len(self._facts), 'fact')} that any parser states"),
            ("Review", answered if self._answers else "Nothing has been answered here"),
        ]

    def excerpts(self, arm: str) -> list[RawExcerpt]:
        """Where an arm's first repeat stands against at least half of the others. Copies count once."""
        output = self._output(arm)
        others = self._outputs[self._outputs != output]
        if not self._pool.scored[self._number, output] or not len(others):
            return []
        has, lacks = [], []
        for difference in self._differences:
            stated = self._pool.stated[self._pool.group[difference.facts[0]]]
            if stated[output] and stated[others].mean() <= 0.5:
                has.append(difference)
            elif not stated[output] and stated[others].mean() >= 0.5:
                lacks.append(difference)
        lists = {"It has these, and at least half of the others do not": has}
        lists |= {"It lacks these, which at least half of the others have": lacks}
        return [self._excerpt(label, listed) for label, listed in lists.items() if listed]

    def reviewed(self, arm: str) -> list[Outcome]:
        """The answers on this page that tell for or against an arm, those against it first."""
        output, telling = self._output(arm), []
        for index, (reply, is_models) in self._answers.items() if self._pool.scored[self._number, output] else ():
            stated = self._pool.stated[self._pool.group[index]]
            if reply == "unsure" or (reply == "no" and not stated[output]):
                continue
            verdict = "missed" if not stated[output] else "right" if reply == "yes" else "wrong"
            telling.append((index, verdict, "Model-labelled." if is_models else f"The review said {reply}."))
        outcomes = []
        # Only those that are shown are quoted, which is slow.
        for index, verdict, source in sorted(telling, key=lambda answer: answer[1] == "right")[:_MOST_ANSWERS]:
            text = f"{_KIND_NAMES[self._pool.facts[index].kind]}: {self._quote([index])}"
            outcomes.append(Outcome(text, verdict, source, verdict == "right"))
        return outcomes

    def marks(self) -> list[Mark]:
        """The largest differences that have been listed. A cell's words are too short to be found."""
        listed = [one for one in self._differences if one in self._numbers and self._kind(one) != "cells"]
        return [Mark(str(self._numbers[one]), self._quote(one.facts).rstrip(" …")) for one in listed[:_MOST_MARKS]]

    @cached_property
    def _differences(self) -> list[_Difference]:
        """The largest first."""
        pool, by_batch = self._pool, defaultdict(list)
        for index in self._facts:
            by_batch[int(pool.batch[index])].append(index)
        found = []
        for batch, facts in by_batch.items():
            if not pool.stated[pool.batch_group[batch], self._outputs].all():
                found += [_Difference(part, len(part) * self._weights[batch]) for part in self._parts(facts)]
        return sorted(found, key=lambda difference: -difference.weight)

    def _parts(self, facts: list[int]) -> list[list[int]]:
        """Splits a batch into passages or headings. Its cells stay together."""
        pool, kind = self._pool, self._pool.facts[facts[0]].kind
        if kind in ("cells", "heading"):
            return [facts] if kind == "cells" else [[index] for index in facts]
        passages: list[list[int]] = []
        for index in sorted(facts, key=lambda index: pool.place[index]):
            if passages and pool.facts[passages[-1][-1]].key[1:] == pool.facts[index].key[:-1] != ():
                passages[-1].append(index)
            else:
                passages.append([index])
        return passages

    def _excerpt(self, label: str, differences: Sequence[_Difference]) -> RawExcerpt:
        pieces = []
        for difference in differences[:_MOST_LISTED]:
            number, kind = self._numbers.setdefault(difference, len(self._numbers) + 1), self._kind(difference)
            name = _KIND_NAMES[kind]
            if kind == "cells" and len(difference.facts) > 1:
                name = f"{len(difference.facts):,} pairs of table cells, such as"
            pieces += [(f"{number}. {name}: ", False), (self._quote(difference.facts), True), ("\n", False)]
        more = len(differences) - _MOST_LISTED
        return RawExcerpt(label, tuple(pieces[:-1]), f"And {more:,} smaller." if more > 0 else None)

    def _quote(self, facts: Sequence[int]) -> str:
        """A passage or a heading as the parsers wrote it, or the first pair of cells."""
        fact, is_cut = self._pool.facts[facts[0]], False
        if fact.kind == "cells":
            first, second = (text[: _LONGEST_QUOTE // 2] for text in self._wording.wording(fact))
            return f"{first} {'→' if fact.key[0] == 'right' else '↓'} {second}"
        if len(facts) > 1:
            words = (*fact.key, *(self._pool.facts[index].key[-1] for index in facts[1:]))
            fact, is_cut = Fact("text", words[:_MOST_WORDS]), len(words) > _MOST_WORDS
        (text,) = self._wording.wording(fact)
        return f"{text[:_LONGEST_QUOTE]} …" if is_cut or len(text) > _LONGEST_QUOTE else text

    @cached_property
    def _wording(self) -> PageWording:
        return wording_of(self._contest, self._contest.cases[self._number])

    def _kind(self, difference: _Difference) -> str:
        return self._pool.facts[difference.facts[0]].kind

    def _output(self, arm: str) -> int:
        return int(self._pool.output_of[self._contest.entries[0].columns[arm][0]])
