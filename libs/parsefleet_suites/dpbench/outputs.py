"""Parses as Markdown files, for `export`."""

from collections.abc import Iterator

from parsefleet.errors import InputError
from parsefleet.records.runs import Run, RunRecords
from parsefleet_suites.outputs import markdown_files


def export(run: Run, records: RunRecords, layout: str) -> Iterator[tuple[str, str]]:
    """Writes ARM/markdown/ID.md, as the benchmark keeps its predictions."""
    if layout not in ("", "dpbench"):
        raise InputError("A dpbench run has one layout: a folder of Markdown for each arm. Drop --layout.")
    return markdown_files(run, records)
