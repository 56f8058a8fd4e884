"""Finds what can be shown side by side for each document of a run: every arm's output, and the reference.

It needs only a suite's units and their records, so a new suite has it without any code.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parsefleet.formats import userfiles
from parsefleet.formats.filetypes import PAGED, PDF
from parsefleet.formats.json_values import in_key_order
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import listed
from parsefleet.text.redaction import without_credentials
from parsefleet.units import ParseUnit
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import Document
from parsefleet_suites import find_suite
from parsefleet_suites.scoring import final_record
from parsefleet_suites.suite import ShownText

REFERENCE_SIDE = "(reference)"


@dataclass(frozen=True)
class Side:
    """One output of a document, or the reason that there is none. Repeats that agree are one side."""

    name: str
    """The arm's. Its repeats that differ from the first have `#` and their number after it."""
    label: str
    sha256: str = ""
    """Of its text. Empty if it has none."""
    note: str = ""
    is_reference: bool = False
    blocks_sha256: str = ""


class Sides:
    """The sides of each document of one run."""

    def __init__(self, run: Run, records: RunRecords) -> None:
        self._suite, self._arms, self._records = find_suite(run.manifest.suite), run.manifest.arms, records
        role = self._suite.reference_role
        self._references = {file.id: file for file in run.manifest.dataset.documents if role and file.role == role}
        self._units: dict[str, list[ParseUnit]] = defaultdict(list)
        for unit in self._suite.units(run):
            if isinstance(unit, ParseUnit):
                self._units[unit.document.id].append(unit)

    def of(self, document_id: str) -> list[Side]:
        """The reference, unless an arm stands for it, and then each arm's sides."""
        units = self._units.get(document_id, [])
        sides = [side for arm in self._arms for side in self._of_arm(arm, units)]
        reference = self._references.get(document_id)
        if reference and not any(side.is_reference for side in sides):
            sides.insert(0, Side(REFERENCE_SIDE, "The reference", reference.sha256, is_reference=True))
        return sides

    def text(self, document_id: str, side: Side) -> ShownText:
        """Reads a side that has a text."""
        if side.name == REFERENCE_SIDE:
            text = self._reference_text(self._references[document_id])
        else:
            text = self._records.text(side.sha256)
        if self._suite.show_output:
            return self._suite.show_output(text)
        return ShownText(in_key_order(text), "json") if self._suite.extracts else ShownText(text, "markdown")

    def _reference_text(self, file: Document) -> str:
        data = self._records.document(file.sha256)
        return data.decode(userfiles.encoding_of(data), errors="replace")

    def _of_arm(self, arm: Arm, units: Sequence[ParseUnit]) -> Iterator[Side]:
        own = {unit.repeat: unit for unit in units if _is_work_of(arm, unit)}
        if not own:
            yield Side(arm.name, arm.name, note="This parser does not take this document.")
        repeats: dict[tuple[str, str], list[int]] = defaultdict(list)
        for repeat, unit in sorted(own.items()):
            repeats[self._outcome(unit)].append(repeat)
        is_reference = arm.reference and arm.input_role == self._suite.reference_role
        for place, ((sha256, note), numbers) in enumerate(repeats.items()):
            label = f"{arm.name} (reference)" if arm.reference else arm.name
            if len(repeats) > 1:
                label += f", repeat{'s' if len(numbers) > 1 else ''} {listed(numbers)}"
            record = self._records.parses.get(own[numbers[0]].steps[0].id)
            name = f"{arm.name}#{numbers[0]}" if place else arm.name
            yield Side(name, label, sha256, note, is_reference, record.blocks_sha256 if record else "")

    def _outcome(self, unit: ParseUnit) -> tuple[str, str]:
        """The hash of a unit's text if it has one, and what there is to say of it."""
        record = final_record(unit, self._records)
        if record is None:
            return "", "There is no output yet: the run has not come to it."
        if record.attempt.purged:
            return "", "This output has been purged."
        if succeeded(record):
            return record.text_sha256, " ".join(record.warnings) or ("" if record.text_sha256 else "It is empty.")
        failure = record.attempt.failure
        ending = "It failed" if is_result(record) else "It has not finished, and a resume tries again"
        return record.text_sha256, f"{ending} ({failure.reason}). {without_credentials(failure.message)}".strip()


def _is_work_of(arm: Arm, unit: ParseUnit) -> bool:
    """Whether the unit gives this arm's output. A chain skips its parser for a document that has no pages."""
    wanted, taken = [step.name for step in arm.steps or [arm]], [step.arm.name for step in unit.steps]
    skips_parser = (unit.document.file_type or PDF) not in PAGED
    return taken == (wanted[-1:] if skips_parser else wanted)
