"""The answer on top of a report: as sentences, as fields of the JSON, and as data for the explorer."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.choice import Choice, Standings
from parsefleet_scorer.board.cost_and_time import Cost
from parsefleet_scorer.board.lanes import in_lane
from parsefleet_scorer.board.statements import Statement
from parsefleet_scorer.board.summary import Subject, in_plain_words, more_documents, statements, verdict
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_suites.suite import ArmScores, Scores

_RECOMMENDING = ("most_accurate", "cheapest", "either")
_FILES = {"tagged": " (as PDFs)", "scanned": " (as scans)", "word": " (as Word files)"}
_UNFINISHED = {
    "running": "this test is still running",
    "waiting": "this test is waiting its turn",
    "capped": "this test stopped at its spending cap before it was done",
    "cancelled": "this test was cancelled before it was done",
}


@dataclass(frozen=True)
class Answer:
    """The answer for one board or lane, at any volume and any price of a core-hour."""

    standings: Standings
    subject: Subject

    def summary(self, assumptions: Assumptions) -> list[str]:
        return [statement.written(assumptions) for statement in self.statements(self.choice(assumptions))]

    def statements(self, choice: Choice | None) -> list[Statement]:
        return statements(self.standings, choice, self.subject)

    def verdict(self, choice: Choice | None) -> str:
        return verdict(self.standings, choice, self.subject)

    def fields(self, assumptions: Assumptions) -> dict[str, Any]:
        """The facts behind the sentences."""
        choice, subject = self.choice(assumptions), self.subject
        return {
            "verdict": self.verdict(choice),
            "use": self._recommended(choice),
            "documents": subject.documents,
            "leader": choice and {name: choice.leader[name] for name in ("arm", "score", "monthly_usd")},
            "runner_up": choice and self._runner_up(choice, assumptions),
            "undecided": [row["arm"] for row in choice.undecided] if choice else [],
            "more_documents": choice and more_documents(choice, subject),
        }

    def by_price(self) -> list[dict[str, Any]]:
        """The statements for each range of a core-hour's price in which they differ, with the range's lowest price."""
        ranges: list[dict[str, Any]] = []
        for low, high in pairwise(self._bounds()):
            choice = self.standings.choose((low + high) / 2)
            said = [statement.as_data() for statement in self.statements(choice)]
            if not ranges or ranges[-1]["statements"] != said:
                ranges.append({"from_usd": low, "statements": said, "use": self._recommended(choice)})
        return ranges

    def _recommended(self, choice: Choice | None) -> list[str]:
        if not choice or self.verdict(choice) not in _RECOMMENDING:
            return []
        return [row["arm"] for row in (choice.leader, *choice.equals)]

    def _bounds(self) -> list[float]:
        return [0, *self.standings.turning_prices(), MAX_CORE_HOUR_USD]

    def choice(self, assumptions: Assumptions) -> Choice | None:
        """Chooses at the middle of the price's range, as `by_price` does, so that the two agree even at its ends."""
        bounds = self._bounds()
        end = bisect_right(bounds, assumptions.core_hour_usd, hi=len(bounds) - 1)
        return self.standings.choose((bounds[end - 1] + bounds[end]) / 2)

    def _runner_up(self, choice: Choice, assumptions: Assumptions) -> dict[str, Any] | None:
        if not (row := choice.runner_up):
            return None
        cost, leaders_cost = Cost.of(row), Cost.of(choice.leader)
        difference = self.standings.difference(row["arm"], choice.leader["arm"])
        return {
            **{name: row[name] for name in ("arm", "score", "monthly_usd")},
            "saves_monthly_usd": (leaders_cost - cost).monthly_usd(assumptions) if cost and leaders_cost else None,
            "difference": row["score"] - choice.leader["score"],
            "ci95": difference and difference.bounds(ALPHA / 2),
        }


def subject_of(report: dict[str, Any], scores: Scores, manifest: Manifest, lane: str = "") -> Subject:
    """Says what one board or lane tested."""
    case_noun = scores.plain_case_noun
    # A lane's cases need not be documents, and those of a suite of checks are on single pages.
    document_noun = case_noun if lane else "document page" if scores.cluster_noun == "page" else "document"
    too_early = "this was only a quick trial, on a small part of the dataset" if report["smoke"] else ""
    if report["status"] != "complete":
        too_early = _UNFINISHED.get(report["status"], "this test is not finished")
    documents, cases = count_tested(scores.arms)
    if scores.review:  # Its parsers are given single pages, each of which is stored as a document.
        documents, document_noun = scores.review.documents, scores.cluster_noun
    return Subject(
        noun="tool" if lane else "extractor" if any(arm.extracts for arm in manifest.arms) else "parser",
        documents=documents,
        document_noun=document_noun,
        cases=cases,
        case_noun=case_noun,
        meaning=scores.words.meaning
        or f"The score is this test's {scores.headline.title.lower()}, averaged over its {case_noun}s.",
        mistakes=scores.words.mistakes,
        files=[_FILES.get(report["split"], "")],
        too_early=too_early,
        is_compatible=bool(report["scoring_warning"]),
        has_costs=not lane or any(map(Cost.of, report["ranking"])),
        caveats=list(map(in_plain_words, report["caveats"])),
        by_field=report.get("by_field", ()),
    )


def count_tested(arms: Iterable[ArmScores]) -> tuple[int, int]:
    """The numbers of documents and of cases. If a suite does not name its cases' documents, each cluster is one."""
    cases = {case.id: case for arm in arms for case in arm.cases}.values()
    return len({id_ for case in cases for id_ in case.about.documents or [case.cluster]}), len(cases)


def lanes_summary(answers: Mapping[str, Answer], assumptions: Assumptions) -> list[str]:
    """The sentences of a run with lanes: a paragraph for each, and once what holds for all."""
    shared = next(iter(answers.values())).subject
    opening = "Each kind of work is judged alone, so there is no overall winner."
    paragraphs = []
    for lane, answer in answers.items():
        alone = replace(answer, subject=replace(answer.subject, meaning="", caveats=()))
        paragraphs.append(in_lane(lane, " ".join(alone.summary(assumptions))))
    return [f"{opening} {shared.meaning}", *paragraphs, *shared.caveats]
