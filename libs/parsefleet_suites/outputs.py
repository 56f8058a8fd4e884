"""Outputs as files: made elsewhere and given to `score`, or written by `export`."""

from collections.abc import Iterator, Sequence

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.records.kinds import is_result
from parsefleet.records.runs import RunRecords
from parsefleet.units import ParseUnit
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_suites.parsing import known_usd, outcome

NO_OUTPUT = "no_output"


def find_outputs(files: DatasetFiles, forms: Sequence[str], document_ids: Sequence[str]) -> dict[str, str]:
    """Each document's path, in the first of these forms that any of them has."""
    present = set(paths := files.paths())
    for form in forms:
        if found := {id_: path for id_ in document_ids if (path := form.replace("{id}", id_)) in present}:
            return found
    wanted = " or ".join(form.replace("{id}", document_ids[0]) for form in forms[:2])
    has = f"It has files such as {paths[0]}." if paths else "It is empty."
    raise InputError(f"{files.location} has no output for any of the documents, such as {wanted}. {has}")


def exportable(
    arm: Arm, units: Sequence[ParseUnit], records: RunRecords
) -> Iterator[tuple[str, str, ParseRecord, float | None]]:
    """Each result, under a name for its arm and repeat, with its document and its cost."""
    usd = known_usd(units, records)
    for unit in units:
        record = outcome(unit, records)
        if record and is_result(record) and record.attempt.failure.reason != NO_OUTPUT:
            yield arm.name + f".r{unit.repeat}" * (unit.repeat > 1), unit.document.id, record, usd[unit.id]
