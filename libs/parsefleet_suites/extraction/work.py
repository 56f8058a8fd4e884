"""The extractions that a run consists of."""

from parsefleet import filetypes
from parsefleet.errors import InputError
from parsefleet.records.runs import Run
from parsefleet.units import SOURCE, ExtractUnit, ParseUnit, Unit, repeats_of
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import Document
from parsefleet_suites.extraction.dataset import GUIDELINES, SCHEMA, Entry


class Work:
    """The driver carries these units out, and scoring finds its records through them."""

    def __init__(self, run: Run) -> None:
        self.manifest = manifest = run.manifest
        self.entries = [Entry.model_validate(case) for case in run.cases]
        self.files = {(document.id, document.role): document for document in manifest.dataset.documents}
        self._parses: dict[tuple[str, str, int], ParseUnit] = {}
        # A document goes through every arm before the next starts, so a run that stops early can still be compared.
        self.extractions = {
            (arm.name, entry.id, repeat): self._extraction(arm, entry, repeat)
            for entry in self.entries
            for arm in manifest.arms
            for repeat in repeats_of(arm, manifest)
        }

    def of(self, arm: Arm) -> list[ExtractUnit]:
        return [unit for (name, _, _), unit in self.extractions.items() if name == arm.name]

    def notices(self) -> list[str]:
        lacking = [entry.id for entry in self.entries if (entry.id, SOURCE) not in self.files]
        if lacking and not all(arm.supplied for arm in self.manifest.arms):
            raise InputError(
                f"The dataset lacks the files of {len(lacking):,} of its {len(self.entries):,} documents, such as "
                f"{lacking[0]}. Add them, or give --split available to run the others."
            )
        unpaged = sum(entry.file_type not in filetypes.PAGED for entry in self.entries)
        return [
            f"{arm.name}: parsers take PDFs and pictures, so {unpaged:,} documents go straight to {arm.steps[1].name}."
            for arm in self.manifest.arms
            if arm.steps and unpaged
        ]

    def _extraction(self, arm: Arm, entry: Entry, repeat: int) -> ExtractUnit:
        document, after = self.files.get((entry.id, SOURCE), Document(id=entry.id)), None
        if arm.steps and entry.file_type in filetypes.PAGED:  # Chains with one parser share its parse.
            parser = arm.steps[0]
            after = self._parses.setdefault((parser.name, entry.id, repeat), ParseUnit(parser, document, repeat))
        schema, guidelines = self.files[entry.id, SCHEMA], self.files.get((entry.id, GUIDELINES), Document())
        return ExtractUnit(arm.steps[1] if arm.steps else arm, document, repeat, schema, guidelines, after)


def review(run: Run) -> list[str]:
    return Work(run).notices()


def units(run: Run) -> list[Unit]:
    return list(dict.fromkeys(step for unit in Work(run).extractions.values() for step in unit.steps))
