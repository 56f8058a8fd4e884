"""Grades each of a run's parses, in either mode."""

import json
from dataclasses import dataclass
from functools import cached_property

from parsefleet.errors import DocumentError
from parsefleet.formats import userfiles
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.units import ParseUnit
from parsefleet_suites.dpbench.compatible.metrics import METRICS, Page, published_scores
from parsefleet_suites.dpbench.dataset import REFERENCE, RUNNING
from parsefleet_suites.dpbench.strict.grade import PARTS, Reference
from parsefleet_suites.outputs import EMPTY
from parsefleet_suites.scoring import failure_of
from parsefleet_suites.suite import Setback
from parsefleet_suites.units import Work

OVERALL = "overall"
STATUSES = ("success", "failure", "unfinished")

Figures = dict[str, float | None]
"""The score as OVERALL, and its parts. None is a part that the reference lacks, or a parse that has no score."""


@dataclass(frozen=True)
class Graded:
    """One repeat of one arm on one document."""

    status: str
    """One of STATUSES. `unfinished` is work that a resume would do."""
    figures: Figures
    failure: Setback | None = None


def figure_names(mode: str) -> tuple[str, ...]:
    return PARTS if mode == "strict" else METRICS


class DocumentGrader:
    """Grades every arm's parses of one document. Equal texts are graded once."""

    def __init__(self, id_: str, work: Work, records: RunRecords, mode: str) -> None:
        self._id, self._work, self._records, self._mode = id_, work, records, mode
        file = work.files[id_, REFERENCE]
        self.markdown = userfiles.decode(records.document(file.sha256), file.path)
        self._figures: dict[str, Figures] = {}

    @cached_property
    def reference(self) -> Reference:
        running = json.loads(self._records.document(self._work.files[self._id, RUNNING].sha256))
        return Reference(self.markdown, running["margin_rows"], running["shared"])

    @cached_property
    def _published(self) -> Page:
        return Page(self.markdown, is_reference=True)

    def graded(self, unit: ParseUnit) -> Graded:
        """Grades one parse. A failure scores 0, and so does an empty output unless the reference is empty too."""
        record = self._records.parses.get(unit.id)
        unscored: Figures = dict.fromkeys([OVERALL, *figure_names(self._mode)])
        failure = failure_of("parse", record, self._id) if record and not succeeded(record) else None
        if record is None or not is_result(record):
            return Graded("unfinished", unscored, failure)
        if failure and failure.reason in EMPTY and not self.reference.words:
            failure = None
        if failure and self._mode == "strict":
            return Graded("failure", unscored | dict.fromkeys([OVERALL, *self.reference.parts], 0.0), failure)
        sha256 = "" if failure else record.text_sha256  # The published scorer takes a missing file for an empty one.
        try:
            if sha256 not in self._figures:
                self._figures[sha256] = unscored | self._grade(self._records.text(sha256) if sha256 else "")
        except DocumentError as error:
            return Graded("failure", unscored, Setback("score", error.reason, error.message, self._id))
        return Graded("failure" if failure else "success", self._figures[sha256], failure)

    def _grade(self, markdown: str) -> Figures:
        if self._mode != "strict":
            return published_scores(self._published, markdown)
        grade = self.reference.grade(markdown)
        return {OVERALL: grade.score, **{part: grade.comparisons[part].score for part in self.reference.parts}}
