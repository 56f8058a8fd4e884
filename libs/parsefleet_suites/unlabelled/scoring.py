"""Scores a run without labels, from its outputs and the answers on its documents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from parsefleet.records.runs import Case, Run, RunRecords
from parsefleet.text.phrases import count
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.scoring import mean, parse_notices, summarise_parses
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column, PlainWords, Review, Scores
from parsefleet_suites.unlabelled.answers import answer_log
from parsefleet_suites.unlabelled.contest import Contest, Entry, contest_of, page_key
from parsefleet_suites.unlabelled.estimate.aspects import ASPECTS
from parsefleet_suites.unlabelled.estimate.pool import Floats, Ints, Pool
from parsefleet_suites.unlabelled.estimate.posterior import Estimate, Estimator
from parsefleet_suites.unlabelled.estimate.sample import OPEN, UNSURE, is_decided
from parsefleet_suites.unlabelled.estimate.votes import families
from parsefleet_suites.unlabelled.facts import KINDS, RUN_WORDS

LEAST_ANSWERS = 30
"""Before these, the scores rest mostly on agreement, which several weak parsers can have too."""
_LEAST_DOCUMENTS = 10  # With fewer, an interval over documents would be too wide to say anything.
_KIND_NAMES = ("text", "tables", "headings", "strikes")  # In the order of KINDS.
_FOLDER, _CONTENT = "Folder", "Content"
_WORDS = PlainWords(
    "The score is how much of a page's text, tables, headings and struck words a parser gets right, without adding "
    "wrong ones. Every page counts the same."
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Both modes score alike, since there is no published board to reproduce."""
    return score_together([(run, records)])[0]


def score_together(runs: Sequence[tuple[Run, RunRecords]]) -> list[Scores]:
    """Scores runs against the facts that any of them has. Alone, a run would not miss what all its parsers lost."""
    contest, answers = contest_of(runs), answer_log(runs).answers()
    return scores_of(contest, contest.estimator.estimate(answers) if contest.estimator else None)


def scores_of(contest: Contest, estimate: Estimate | None) -> list[Scores]:
    """Each run's scores. The estimate is None if no parser read anything."""
    figures = _Figures(contest.estimator, estimate) if contest.estimator and estimate else None
    return [_RunScores(contest, entry, figures).scores() for entry in contest.entries]


class _Figures:
    """An estimate's figures, for the columns of one arm."""

    def __init__(self, estimator: Estimator, estimate: Estimate) -> None:
        self.pool, self.estimator, self.estimate = estimator.pool, estimator, estimate
        self.tallies = estimator.aspects.tallies(estimate.true)
        self.items = np.maximum(np.bincount(self.pool.page) // RUN_WORDS, 1).tolist()
        spread = estimate.draws - estimate.draws.mean(axis=1, keepdims=True)
        self._doubt = np.linalg.qr(spread.T / np.sqrt(spread.shape[1])).R.T

    def doubt(self, outputs: Ints) -> tuple[float, ...]:
        return tuple(self._doubt[outputs].mean(axis=0).round(9).tolist())

    def by_page(self, values: Floats, outputs: Ints, weights: Floats | None = None) -> list[float | None]:
        """The mean over the repeats that have a result, or None."""
        shares = self.pool.scored[:, outputs] * (1 if weights is None else weights[:, outputs])
        sums, totals = (shares * values[:, outputs]).sum(axis=1).tolist(), shares.sum(axis=1).tolist()
        return [min(round(one / total, 9), 1) if total else None for one, total in zip(sums, totals, strict=True)]

    def stated(self, page: int, outputs: Ints) -> dict[str, float]:
        """How many facts of each kind they state on a page, right or wrong, on average."""
        return dict(zip(_KIND_NAMES, self.pool.counts[page][:, outputs].mean(axis=1).tolist(), strict=True))

    def aspect(self, name: str, outputs: Ints, pages: list[int]) -> float | None:
        f1, weights = (values[pages][:, outputs] for values in self.tallies[name])
        weights = weights * self.pool.scored[pages][:, outputs]
        return round(float((f1 * weights).sum() / weights.sum()), 9) if weights.any() else None


class _RunScores:
    def __init__(self, contest: Contest, entry: Entry, figures: _Figures | None) -> None:
        self._entry, self._figures, self._cases = entry, figures, entry.run.cases
        self._page_of = {case["id"]: contest.page_of.get(page_key(case)) for case in self._cases}
        self._pages = [page for page in self._page_of.values() if page is not None]
        self._documents = len({case["document_sha256"] for case in self._cases})
        self._is_by_page = self._documents < _LEAST_DOCUMENTS and self._documents < len(self._cases)
        self._about = {case["id"]: self._about_case(case) for case in self._cases}
        self._notices: list[str] = []

    def scores(self) -> Scores:
        arms = [self._arm(arm) for arm in self._entry.run.manifest.arms]
        shown = [name for name in ASPECTS if any(arm.columns[name] is not None for arm in arms)]
        review = self._review()
        return Scores(
            headline=Column("score", "Score", "rate"),
            columns=[Column(name, name.replace("_", " ").capitalize(), "rate") for name in shown],
            breakdowns=[],
            case_noun="page" if all(case["page"] for case in self._cases) else "document",
            cluster_noun="page" if self._is_by_page else "document",
            arms=arms,
            notices=[*self._own_notices(), *self._notices],
            fields={},
            words=_WORDS,
            own_words=frozenset([*ASPECTS, "text only"]),
            review=review,
        )

    def _about_case(self, case: Case) -> About:
        page, folder = self._page_of[case["id"]], "/".join(PurePosixPath(case["document"]).parent.parts)
        content: tuple[str, ...] = ()
        if self._figures and page is not None:
            # Every output's weight is high only if the page is likely to have such facts, whoever states them.
            content = tuple(name for name in ASPECTS[2:] if self._figures.tallies[name][1][page].min() > 0.4)
        unread = page is None and self._is_done(case)
        return About(
            title=f"{case['document']}, page {case['page']}" if case["page"] else case["document"],
            version=page_key(case),
            documents=(case["id"],),
            tags={_CONTENT: content or ("text only",), _FOLDER: (folder,) if folder else ()},
            optional=unread,
            unread=unread,
        )

    def _is_done(self, case: Case) -> bool:
        entry = self._entry
        units = (unit for arm in entry.columns for unit in entry.work.parses[arm, case["id"]])
        return all(unit.id in entry.records.parse_results for unit in units)

    def _arm(self, arm: Arm) -> ArmScores:
        parsing = summarise_parses(self._entry.work.of(arm), self._entry.records)
        self._notices += parse_notices(arm, parsing)
        columns: dict[str, Any] = dict.fromkeys(ASPECTS)
        by_page: dict[str, list[float | None]] = {}
        doubt: tuple[float, ...] = ()
        if figures := self._figures:
            outputs = figures.pool.output_of[self._entry.columns[arm.name]]
            doubt = figures.doubt(outputs)
            columns = {name: figures.aspect(name, outputs, self._pages) for name in ASPECTS}
            by_page = {name: figures.by_page(f1, outputs, weights) for name, (f1, weights) in figures.tallies.items()}
            by_page["score"] = figures.by_page(figures.estimate.page_scores, outputs)
        failures = {failure.document: failure.reason for failure in parsing.failures}
        cases = []
        for case in self._cases:
            id_, page = case["id"], self._page_of[case["id"]]
            fields: dict[str, Any] = {"document": case["document"], "page": case["page"] or None}
            fields |= {"failure": failures.get(id_)}
            fields |= {name: None if page is None else by_page[name][page] for name in ("score", *ASPECTS)}
            fields["stated"] = figures.stated(page, outputs) if figures and page is not None else None
            cluster = id_ if self._is_by_page else case["document"]
            items = figures.items[page] if figures and page is not None else 1
            cases.append(CaseScore(id_, cluster, fields.pop("score"), 1, items, fields, self._about[id_], doubt))
        # A page that no parser could read tells none apart, and would leave none complete enough to be judged.
        completion = mean(done for id_, done in parsing.completed.items() if not self._about[id_].unread) or 0.0
        columns |= {
            "p95_seconds": parsing.p95_seconds,
            "vendor_usd": parsing.vendor_usd,
            "vendor_assumed_usd": parsing.assumed_usd,
        }
        return ArmScores(
            arm.name, completion, columns, cases, parsing.failures, parsing.warnings, parsing.completed, parsing.effort
        )

    def _review(self) -> Review:
        pages = sum(case["pages"] for case in self._cases)
        folder_pages = max((case["folder_pages"] for case in self._cases), default=1)
        folder_documents = max((case.get("folder_documents", 0) for case in self._cases), default=0)
        if not self._figures:
            return Review(0, 0, 0, 0, 0, 0, 0, 0, 0, pages, folder_pages, self._documents, folder_documents)
        sample, errors = self._figures.estimate.sample, self._figures.estimate.model_errors
        answers, open_items = int((sample.fair & is_decided(sample.given)).sum()), int((sample.given == OPEN).sum())
        needed = LEAST_ANSWERS if open_items else min(LEAST_ANSWERS, max(answers, 1))
        owed = int(self._figures.estimator.owed(sample.fair).sum())
        return Review(
            items=len(sample.given),
            open_items=open_items,
            answers=answers,
            needed=max(needed, answers + owed) if owed else needed,
            unsure=int((sample.given == UNSURE).sum()),
            unsampled_answers=int((~sample.fair & is_decided(sample.given)).sum()),
            model_answers=int(is_decided(sample.by_model).sum()),
            model_checked=errors.true_items + errors.false_items,
            model_wrong=errors.false_noes + errors.false_yeses,
            pages=pages,
            folder_pages=folder_pages,
            documents=self._documents,
            folder_documents=folder_documents,
            families=self._families(self._figures.pool),
        )

    def _families(self, pool: Pool) -> tuple[tuple[str, ...], ...]:
        family_of, members = families(pool)[KINDS.index("text")], defaultdict(list)
        for arm, columns in self._entry.columns.items():
            if pool.stated[:, output := pool.output_of[columns[0]]].any():
                members[family_of[output]].append(arm)
        return tuple(tuple(arms) for arms in members.values() if len(arms) > 1)

    def _own_notices(self) -> Iterator[str]:
        if self._is_by_page:
            yield (
                f"With only {count(self._documents, 'document')}, the intervals and tiers are for other pages like "
                "theirs, and not for other documents."
            )
