"""Parses as Markdown files, for `export`."""

from collections.abc import Iterator

from parsefleet.errors import InputError
from parsefleet.records.runs import Run, RunRecords
from parsefleet_suites.outputs import EMPTY, exportable
from parsefleet_suites.units import Work


def export(run: Run, records: RunRecords, layout: str) -> Iterator[tuple[str, str]]:
    """Writes ARM/markdown/ID.md, as the benchmark keeps its predictions. A parse that failed has no file."""
    if layout not in ("", "dpbench"):
        raise InputError("A dpbench run has one layout: a folder of Markdown for each arm. Drop --layout.")
    work = Work(run)
    for arm in run.manifest.arms:
        for name, id_, record, _ in exportable(arm, work.of(arm), records):
            if record.text_sha256 or record.attempt.failure.reason in EMPTY:
                yield f"{name}/markdown/{id_}.md", records.text(record.text_sha256) if record.text_sha256 else ""
