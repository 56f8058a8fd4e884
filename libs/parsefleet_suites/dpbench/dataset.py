"""Reads a dataset of PDFs with reference Markdown: in DP-Bench's layout, or as NAME.pdf beside NAME.md."""

import contextlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from parsefleet import limits
from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import by_name, match_names, stem_of
from parsefleet.errors import DocumentError, InputError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import write_json
from parsefleet.markdown.document import Document
from parsefleet.markdown.margins import margin_rows
from parsefleet.markdown.running import Lines, shared_lines
from parsefleet.processes.workers import Workers
from parsefleet.text.phrases import listed
from parsefleet.text.tables import reaches_limit
from parsefleet.units import SOURCE
from parsefleet_suites.dataset import smoke_subset
from parsefleet_suites.dpbench.compatible.metrics import fits_as_reference
from parsefleet_suites.outputs import MARKDOWN
from parsefleet_suites.suite import Listing, WantedFile

REFERENCE = "reference"
RUNNING = "running"
"""The role of a file that we make for each document: what its PDF and the other references show of its running text.

It is part of the dataset's digest, so a change to how it is made changes that too.
"""

_PDFS, _REFERENCES = "pdfs/", "ground-truth/markdown/"
_NOT_REFERENCES = ("readme", "license", "licence", "changelog", "contributing", "notice")
_MOST_NAMED = 5


@dataclass(frozen=True)
class _Entry:
    id: str
    folder: str
    reference: str
    pdf: str | None


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists each reference as a case. Its id is its stem, or its path if another has the same stem."""
    entries, notices = _entries(files)
    texts, problems = {}, []
    for entry in entries:
        try:
            texts[entry.id] = userfiles.decode(files.read(entry.reference), files.name(entry.reference))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise many_problems(f"The dataset {files.location}", problems)
    edges = {id_: Lines(Document(text)).at_edges() for id_, text in texts.items()}
    # Of all references, so that a smoke run scores each as a full one does. Copies of a text count once.
    shared = shared_lines({texts[id_]: keys for id_, keys in edges.items()}.values())
    chosen = smoke_subset(entries, lambda entry: entry.id) if smoke else entries
    wanted = []
    for entry, rows in zip(chosen, _margins(files, chosen), strict=True):
        running = write_json({"margin_rows": rows, "shared": sorted(edges[entry.id] & shared)}).encode()
        if entry.pdf:
            wanted.append(WantedFile(entry.id, SOURCE, entry.pdf, "document", files.location))
        wanted.append(WantedFile(entry.id, REFERENCE, entry.reference, "remarks", files.location))
        wanted.append(WantedFile(entry.id, RUNNING, f"{entry.id}.running.json", "json", None, content=running))
    if blank := [entry.reference for entry in chosen if not texts[entry.id].strip()]:
        notices.append(f"An empty reference stands for a blank document: {listed(blank, _MOST_NAMED)}.")
    return Listing(
        cases=[
            {"id": entry.id, "folder": entry.folder, "fits_compatible": fits_as_reference(texts[entry.id])}
            for entry in chosen
        ],
        files=wanted,
        notices=notices,
        flaws=[f"{files.name(entry.reference)} has no PDF of its name. Add it." for entry in chosen if not entry.pdf],
        strict_refusal=_refusal([files.name(entry.reference) for entry in chosen if reaches_limit(texts[entry.id])]),
    )


def _entries(files: DatasetFiles) -> tuple[list[_Entry], list[str]]:
    """Pairs the references with their PDFs. Returns them, and notices of the files that are left out."""
    paths = files.paths()
    is_benchmark = bool(by_name(paths, _REFERENCES, MARKDOWN))
    references = by_name(paths, _REFERENCES if is_benchmark else "", MARKDOWN)
    pdfs = by_name(paths, _PDFS if is_benchmark else "", [".pdf"])
    pdf_of = match_names(references, pdfs)
    alone = [name for name in references if name not in pdf_of and stem_of(name).lower() not in _NOT_REFERENCES]
    # Beside PDFs, Markdown without one is notes or an output. Without any, the references still serve `score`.
    names = sorted([*pdf_of, *alone] if is_benchmark or not pdfs else pdf_of)
    if not names:
        contents = f"It has files such as {paths[0]}." if paths else "It is empty."
        raise InputError(
            f"{files.location} has no reference Markdown for any PDF. Put NAME.md beside each NAME.pdf, or use the "
            f"folders {_PDFS} and {_REFERENCES}. {contents}"
        )
    notices = []
    if unused := [pdfs[name] for name in sorted(pdfs.keys() - pdf_of.values())]:
        notices.append(f"Left out for want of a reference: {listed(unused, _MOST_NAMED)}.")
    if alone and pdfs and not is_benchmark:
        notices.append(f"Left out for want of a PDF: {listed([references[name] for name in alone], _MOST_NAMED)}.")
    stems = Counter(stem_of(name).casefold() for name in names)
    entries = [
        _Entry(
            id=stem_of(name) if stems[stem_of(name).casefold()] == 1 else name,
            folder=name.rpartition("/")[0],
            reference=references[name],
            pdf=pdfs[pdf_of[name]] if name in pdf_of else None,
        )
        for name in names
    ]
    return entries, notices


def _margins(files: DatasetFiles, entries: list[_Entry]) -> list[list[list[str]] | None]:
    with contextlib.closing(Workers()) as workers, ThreadPoolExecutor(workers.count) as pool:
        return list(pool.map(partial(_margins_of, files, workers), entries))


def _margins_of(files: DatasetFiles, workers: Workers, entry: _Entry) -> list[list[str]] | None:
    try:
        return workers.run(margin_rows, files.read(entry.pdf)).result if entry.pdf else None
    except (DocumentError, InputError):  # `validate` names such a file, and each arm gets its chance at it.
        return None


def _refusal(too_large: list[str]) -> str | None:
    if not too_large:
        return None
    return (
        f"The tables of {listed(too_large, _MOST_NAMED)} reach the limit of {limits.MAX_TABLE_COLUMNS} columns, or of "
        f"{limits.MAX_TABLE_SLOTS:,} cells in a document. Split the document."
    )
