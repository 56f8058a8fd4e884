"""The evidence behind each document's score: every point that was lost, and where the page has the value."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from parsefleet.formats import filetypes
from parsefleet.pdf.crops import TOP_OF_FIRST_PAGE
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.letters import letters
from parsefleet.text.passages import Passage
from parsefleet.units import SOURCE
from parsefleet.v1.run_pb2 import Document
from parsefleet_suites.evidence import ArmEvidence, Evidence, Fault, Outcome, Spot
from parsefleet_suites.extraction.grading import shown_value
from parsefleet_suites.extraction.units import Work
from parsefleet_suites.suite import ArmScores, CaseScore, Scores

_MOST_FAULTS = 200
_VALUES_PICTURED = 3
_FEWEST_LETTERS = 6  # A shorter value occurs in too many places.


def explain(run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    work = Work(run)
    by_case = defaultdict(list)
    for arm in scores.arms:
        for case in arm.cases:
            by_case[case.id].append((arm, case))
    for entry in (entry for entry in work.entries if entry.id in case_ids):
        losses = [loss for _, case in by_case[entry.id] for loss in case.fields["losses"]]
        source = work.files.get((entry.id, SOURCE))
        facts = [("Pages", f"{entry.pages:,}")] if entry.pages else []
        if not source or source.file_type not in filetypes.PAGED:
            facts.append(("Picture", "This type of file has no pages." if source else "The dataset lacks the file."))
        spots = list(_spots(source, losses)) if source and source.file_type in filetypes.PAGED else []
        yield Evidence(entry.id, [_of_arm(arm, case) for arm, case in by_case[entry.id]], facts, spots)


def _of_arm(arm: ArmScores, case: CaseScore) -> ArmEvidence:
    """Lists one arm's losses on a document, the costliest first."""
    losses = sorted(case.fields["losses"], key=lambda loss: -loss["points"])
    repeats = max(arm.columns["documents"] // len(arm.cases), 1)
    total = math.fsum(loss["points"] for loss in losses)
    # A document's score is the mean of its repeats', so each loss takes its share of what that mean lacks.
    scale = (1 - case.score) / total if total and case.score is not None else 0
    faults = [
        Fault(
            f"{loss['path']} (repeat {loss['repeat']})" if repeats > 1 else loss["path"],
            loss["kind"],
            shown_value(loss["expected"]),
            shown_value(loss["actual"]),
            loss["points"] * scale,
        )
        for loss in losses[:_MOST_FAULTS]
    ]
    if rest := losses[_MOST_FAULTS:]:
        more = f"{len(rest):,} more, which `report --cases --json` lists"
        faults.append(Fault(more, "", "", "", scale * math.fsum(loss["points"] for loss in rest)))
    failures = Counter((failure.reason, failure.message) for failure in arm.failures if failure.document == case.id)
    outcomes = [Outcome("", reason, message, False, count) for (reason, message), count in failures.items()]
    if not outcomes and not faults:
        outcomes = [Outcome("", "unfinished", "", None) if case.score is None else Outcome("", "correct", "", True)]
    return ArmEvidence(arm.arm, [], outcomes, faults)


def _spots(source: Document, losses: Sequence[dict[str, Any]]) -> Iterator[Spot]:
    """Yields the top of the first page, then where the PDF has the expected values that were lost most often."""
    yield Spot(source.id, source.sha256, places=[TOP_OF_FIRST_PAGE], file_type=source.file_type)
    paths = defaultdict(list)
    for loss in losses if source.file_type == filetypes.PDF else []:
        if isinstance(loss["expected"], str | int | float):
            paths[letters(str(loss["expected"]))].append(loss["path"])
    values = sorted((value for value in paths if len(value) >= _FEWEST_LETTERS), key=lambda value: -len(paths[value]))
    for wanted in values[:_VALUES_PICTURED]:
        note = "The first place where the document has the expected value."
        yield Spot(paths[wanted][0], source.sha256, Passage("", wanted, ""), note=note, optional=True)
