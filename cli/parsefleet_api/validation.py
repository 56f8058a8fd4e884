"""Checks a dataset, or a submission to a benchmark."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from parsefleet.datasets import DatasetFiles, open_dataset
from parsefleet.datasets.files import FolderFiles
from parsefleet.errors import InputError, many_problems
from parsefleet.formats.filetypes import measure
from parsefleet.formats.json_values import write_json
from parsefleet.processes.workers import Workers
from parsefleet.progress import Progress
from parsefleet.records.runs import counted_case_ids
from parsefleet.units import SOURCE
from parsefleet_api.files import write_files
from parsefleet_suites import Suite
from parsefleet_suites.dataset import load_dataset, require_split
from parsefleet_suites.suite import Checked, ColumnReading, MissingSplitError, Proposal


@dataclass(frozen=True)
class Contents:
    """What one split holds."""

    cases: int
    documents: int
    pages: int
    views: dict[str, int]
    notices: list[str]
    skipped: dict[str, str] | None = None
    """For a folder without labels: each file that is not used, with the reason."""
    columns: list[ColumnReading] | None = None
    """For labels in a spreadsheet."""


def validate_dataset(
    suite: Suite, files: DatasetFiles, only_split: str | None, progress: Progress
) -> dict[str, Contents]:
    """Loads each split that the dataset has, and opens its documents. One InputError lists all the problems."""
    splits, problems = {}, []
    with contextlib.closing(Workers()) as workers:
        for split in [only_split] if only_split else suite.splits:
            try:
                splits[split] = _check_split(suite, files, split, workers, progress)
            except InputError as error:
                if only_split or not isinstance(error, MissingSplitError):
                    problems.append(str(error))
                elif error.is_partial:
                    progress.notice(str(error))
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return splits


def save_proposal(files: DatasetFiles, proposal: Proposal) -> Path:
    """Writes a proposed file into a dataset's folder, and returns its path."""
    if not isinstance(files, FolderFiles):
        raise InputError(
            f"{files.location} is not a local folder, so nothing is written to it. Drop --save-schema, and upload "
            f"what is then printed as {proposal.path}."
        )
    path = Path(files.name(proposal.path))
    write_files({path: f"{write_json(proposal.content, indent=2)}\n".encode()})
    return path


def check_submission(suite: Suite, location: str, split: str | None, submission: Path, results: Path | None) -> Checked:
    """Scores a file of predictions as the benchmark does, and lists where that differs from the claimed results."""
    if suite.check_submission is None:
        raise InputError(f"The suite {suite.name} has no submissions. `parsefleet score` grades its outputs.")
    if split:
        require_split(suite, split)
    return suite.check_submission(open_dataset(location), split or "", submission, results)


def _check_split(suite: Suite, files: DatasetFiles, split: str, workers: Workers, progress: Progress) -> Contents:
    pages: list[int] = []

    def open_document(file_type: str, data: bytes) -> None:
        pages.append(workers.run(partial(measure, file_type), data).result[0])

    loaded = load_dataset(suite, files, split, smoke=False, progress=progress, check=open_document)
    if loaded.flaws:
        raise many_problems(f"The dataset {files.location}", list(loaded.flaws))
    dataset = loaded.dataset
    if dataset.strict_refusal:
        raise InputError(dataset.strict_refusal)
    if folder := loaded.inventory:
        return Contents(len(dataset.case_ids), folder.documents, folder.pages, {}, [], folder.skipped)
    roles = dict(Counter(document.role for document in dataset.documents))
    if suite.extracts:  # All the documents may share one schema.
        roles = dict(Counter(role for role, _ in dict.fromkeys((file.role, file.path) for file in dataset.documents)))
    documents, columns = roles.pop(SOURCE, 0), list(loaded.columns) or None
    return Contents(
        len(counted_case_ids(dataset)), documents, sum(pages), roles, list(dataset.notices), columns=columns
    )
