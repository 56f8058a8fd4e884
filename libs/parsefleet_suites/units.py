"""The work of a suite in which each case is one document, which every arm parses."""

from parsefleet.records.runs import Run
from parsefleet.units import SOURCE, ParseUnit, Unit, repeats_of
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import Document


class Work:
    """A run's documents and their units.

    The driver carries these units out, and scoring finds its records through them.
    """

    def __init__(self, run: Run) -> None:
        self.cases = {case["id"]: case for case in run.cases}
        self.files = {(document.id, document.role): document for document in run.manifest.dataset.documents}
        # A document goes through every arm before the next starts, so a run that stops early can still be compared.
        self.parses = {
            (arm.name, id_): [
                ParseUnit(arm, self.files.get((id_, SOURCE), Document(id=id_)), repeat)
                for repeat in repeats_of(arm, run.manifest)
            ]
            for id_ in self.cases
            for arm in run.manifest.arms
        }

    def of(self, arm: Arm) -> list[ParseUnit]:
        """Returns one arm's parses."""
        return [unit for id_ in self.cases for unit in self.parses[arm.name, id_]]


def parse_units(run: Run) -> list[Unit]:
    return [unit for repeats in Work(run).parses.values() for unit in repeats]
