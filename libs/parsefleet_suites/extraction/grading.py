"""Grades each of a run's extractions."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from parsefleet import identity
from parsefleet.errors import DocumentError
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import Json, as_object, read_json, write_json
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.units import ExtractUnit
from parsefleet_suites.extraction.dataset import LABEL, OWN_SUITE, SCHEMA, Entry
from parsefleet_suites.extraction.graders import docubench, longextract, strict
from parsefleet_suites.extraction.graders.grade import Grade, Loss, LostLeaf, format_field
from parsefleet_suites.extraction.graders.limits import count_scalars
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.labels import with_schema_types
from parsefleet_suites.extraction.leniency import LabelSpellings, only_labelled
from parsefleet_suites.extraction.outputs import is_envelope
from parsefleet_suites.extraction.units import Work
from parsefleet_suites.outputs import NO_OUTPUT
from parsefleet_suites.scoring import failure_of, final_record
from parsefleet_suites.suite import Setback

_GRADERS = {"docubench": docubench.grade, "longextract": longextract.grade, "strict": strict.grade}
_DEEPEST_SHOWN = 20
_LONGEST_SHOWN = 400


@dataclass(frozen=True)
class Graded:
    """One repeat of one arm on one document."""

    repeat: int
    status: str
    """`success`, `failure`, or `unfinished` for work that a resume would do."""
    grade: Grade | None = None
    failure: Setback | None = None
    counts_as_wrong: bool = False
    """A failure with no grade, which scores 0."""
    lost: Sequence[LostLeaf] = ()
    """The values that it lost. For a failure that scores 0, those are all the label's."""
    losses: Sequence[Loss] = ()
    """What the report lists."""

    @property
    def score(self) -> float | None:
        if self.grade:
            return self.grade.score
        return 0.0 if self.counts_as_wrong else None

    @property
    def is_wholly_right(self) -> bool | None:
        """Whether it succeeded, and lost nothing. None if it is unfinished."""
        return None if self.status == "unfinished" else self.status == "success" and self.score == 1


class DocumentGrader:
    """Grades every arm's results for one document. Equal results are graded once."""

    def __init__(self, entry: Entry, work: Work, records: RunRecords, grader: str) -> None:
        self._id, self._records, self._grader = entry.id, records, grader
        self.schema, self._label = (
            read_json(userfiles.decode(records.document(file.sha256), file.path))
            for file in (work.files[entry.id, SCHEMA], work.files[entry.id, LABEL])
        )
        self._is_own = work.manifest.suite == OWN_SUITE
        self._unlabelled = frozenset(entry.unlabelled)
        self._wrapped = entry.wrapped or grader == "longextract"
        self._grades: dict[str, Grade] = {}
        self.leaves = max(count_scalars(self._label), 1)
        self._typed_label: Json = None
        self.mistyped = 0
        """How many of the label's values are graded with a type that the schema does not allow."""
        if self._is_own:  # Its labels were typed as they were read.
            return
        with contextlib.suppress(DocumentError):  # Grading fails the document, and says why.
            typed = with_schema_types(self.schema, self._answer)
            # The benchmarks' own graders take a label as it is written.
            self._typed_label = typed.value if grader == "strict" else None
            self.mistyped = len(typed.problems) + (0 if grader == "strict" else typed.converted)

    @cached_property
    def _answer(self) -> Json:
        return longextract.load_answer(self._label) if self._wrapped else self._label

    def version(self) -> str:
        """Returns a hash of the label and of which fields count.

        The order of rows plays no part, and nor do the schema's descriptions, which a team tunes as it does a prompt.
        """
        shape = Shape(self.schema, [self.schema])
        graded = sorted(key for key in shape.named_keys if (key,) not in self._unlabelled)
        left_out = sorted(format_field(path) for path in self._unlabelled if len(path) > 1)
        return identity.digest(_digest(self._label, shape), graded, left_out)

    def looks_wrapped(self) -> bool:
        """Whether a file that held just this label would be taken for an envelope around it."""
        return not (self._wrapped or self._is_own) and isinstance(self._label, dict) and is_envelope(self._label)

    def graded(self, unit: ExtractUnit) -> Graded:
        """Grades one extraction. What a failure scores depends on the grader."""
        record = final_record(unit, self._records)
        stage = "parse" if record and record.id != unit.id else "extract"
        failure = failure_of(stage, record, self._id) if record and not succeeded(record) else None
        if record is None or not is_result(record):
            return Graded(unit.repeat, "unfinished", failure=failure)
        # DocuBench scores a failure as an empty result, and leaves out only what has no file.
        if failure and (self._grader != "docubench" or failure.reason == NO_OUTPUT):
            if self._grader != "strict":
                return Graded(unit.repeat, "failure", failure=failure)
            return self._all_lost(unit, failure)
        try:
            grade = self._grade(record.text_sha256)
        except DocumentError as error:
            ungraded = Setback("score", error.reason, error.message, self._id)
            if self._is_own and error.reason == "too_deep":  # Its schema and labels were checked, so the result is.
                return self._all_lost(unit, ungraded)
            return Graded(unit.repeat, "failure", failure=failure or ungraded)
        return Graded(
            unit.repeat, "failure" if failure else "success", grade, failure, lost=grade.lost, losses=grade.losses
        )

    def _all_lost(self, unit: ExtractUnit, failure: Setback) -> Graded:
        """Returns a failure that scores 0, and so has lost all the label's values."""
        try:
            nothing = self._grade("")
        except DocumentError:
            nothing = Grade(0, ())
        losses = [loss for loss in nothing.losses if loss.points] if self._is_own else []
        return Graded(unit.repeat, "failure", None, failure, counts_as_wrong=True, lost=nothing.lost, losses=losses)

    def _grade(self, text_sha256: str) -> Grade:
        if text_sha256 not in self._grades:
            result = read_json(self._records.text(text_sha256)) if text_sha256 else {}
            if self._grader != "docubench" and not isinstance(result, dict):
                result = as_object(result)
            label = self._answer if self._typed_label is None else self._typed_label
            grade = partial(strict.grade, prepare=self._leniently) if self._is_own else _GRADERS[self._grader]
            self._grades[text_sha256] = grade(self.schema, label, result)
        return self._grades[text_sha256]

    def _leniently(self, result: Json) -> Json:
        labelled = only_labelled(result, Shape(self.schema, [self.schema]), self._unlabelled)
        return self._spellings.respell(labelled)

    @cached_property
    def _spellings(self) -> LabelSpellings:
        return LabelSpellings(self._label)


def _digest(value: Json, shape: Shape) -> str:
    if isinstance(value, dict):
        return identity.digest({key: _digest(child, shape.child(key)) for key, child in value.items()})
    if isinstance(value, list) and not shape.is_tuple:
        return identity.digest(sorted(_digest(row, shape.child(None)) for row in value))
    return write_json(value)


def loss_fields(graded: Graded) -> list[dict[str, Any]]:
    """Returns a result's losses as the JSON report lists them."""
    return [
        {
            "repeat": graded.repeat,
            "path": loss.path,
            "kind": loss.kind,
            "expected": _reportable(loss.expected),
            "actual": _reportable(loss.actual),
            "points": loss.points,
        }
        for loss in graded.losses
    ]


def shown_value(value: Json) -> str:
    """Writes a value for people: as JSON, so that "1" and 1 differ, and cut short if it is long."""
    text = write_json(value)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]} …"


def _reportable(value: Json, depth: int = 0) -> Json:
    """Returns a value that a report can hold: not too deep, and without NaN, which strict JSON lacks."""
    if isinstance(value, dict | list) and depth == _DEEPEST_SHOWN:
        return "…"
    if isinstance(value, dict):
        return {key: _reportable(child, depth + 1) for key, child in value.items()}
    if isinstance(value, list):
        return [_reportable(child, depth + 1) for child in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
