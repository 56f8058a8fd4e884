"""The parts that show a whole document: its outputs and its pages. web/outputs-types.d.ts has their types.

`document-KEY` lists a document's sides and counts its pages. `output-KEY-HASH` is one side's text, `picture-KEY-N` is
one page, and `lines-KEY` has the words on each page, by which the browser finds the page of a passage.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, NamedTuple

from parsefleet import limits
from parsefleet.errors import DocumentError, ParsefleetError
from parsefleet.formats import filetypes, lab_input, page_pictures
from parsefleet.pdf.document import placed_lines
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import DOCUMENT_CASE
from parsefleet.text.phrases import count
from parsefleet.units import SOURCE, TEXT_TWIN
from parsefleet.v1.run_pb2 import Document
from parsefleet_scorer.board.build import Board, Source
from parsefleet_scorer.explorer.parts import Budget, data_url, key_of, packed, size_in_file
from parsefleet_scorer.explorer.sides import Side, Sides
from parsefleet_suites import find_suite

# A file is written at the end of every run, so its pictures and texts are limited by their time as well as their size.
_PAGES_OF_SMALL_RUN = 200
_PICTURES_OF_LARGE_RUN = 50
_CHARACTERS_IN_FILE = 10 * limits.MB
_LONGEST_OUTPUT = 5 * limits.MB
_HASH_CHARS = 16
_LONGEST_TITLE = 200

_PICTURES_LEFT_OUT = "The pages were left out, to keep this file small. `parsefleet ui` shows them."

_Lines = list[list[tuple[float, str]]]
"""For each page, its lines: how far down each is, as a share of the page, and its text."""


class _Pages(NamedTuple):
    """What a document's pages are drawn from."""

    sha256: str = ""
    file_type: str = ""
    total: int = 0
    note: str = ""
    """Why there are none, or how they were made."""


def document_list(board: Board) -> dict[str, Any] | None:
    """The explorer's `outputs`: a board's documents, and those of each case. None if it has none, or is private.

    The documents on which parsers' scores differ most come first.
    """
    if board.source is None or not board.manifest.dataset.documents:
        return None
    of_case = _documents_by_case(board, board.source)
    scores: dict[str, dict[str, list[float]]] = {id_: defaultdict(list) for ids in of_case.values() for id_ in ids}
    for id_ in board.manifest.dataset.case_ids:
        if id_.startswith(DOCUMENT_CASE):
            scores.setdefault(id_.removeprefix(DOCUMENT_CASE), defaultdict(list))
    for arm in (arm for arm in board.scores.arms if not board.rows[arm.arm]["reference"]):
        for case in arm.cases:
            for id_ in of_case[case.id]:
                scores[id_][arm.arm].append(case.score or 0)

    def most_telling(id_: str) -> tuple[float, float]:
        means = [statistics.fmean(of_arm) for of_arm in scores[id_].values()] or [1]
        mean = statistics.fmean(means)
        return -sum((one - mean) ** 2 for one in means), mean

    numbers = {id_: number for number, id_ in enumerate(sorted(scores, key=most_telling))}
    titles = _titles(board)
    listing = {
        "documents": [{"id": id_, "title": titles.get(id_, id_), "key": key_of(id_)} for id_ in numbers],
        "of_case": [[numbers[id_] for id_ in ids] for ids in of_case.values()],
        "notice": None,
    }
    return listing if numbers else None


def _titles(board: Board) -> dict[str, str]:
    """Where each case is a document, their titles. One that several share gets the id too, to tell them apart."""
    if board.scores.case_noun != "document" and not board.scores.review:
        return {}
    titles = {case.id: case.about.title[:_LONGEST_TITLE] for arm in board.scores.arms for case in arm.cases}
    uses = Counter(titles.values())
    return {id_: title if uses[title] == 1 else f"{title} ({id_})" for id_, title in titles.items() if title}


def _documents_by_case(board: Board, source: Source) -> dict[str, list[str]]:
    """In the order of the explorer's cases. A lab case that names no file has no document."""
    known = {file.id for file in board.manifest.dataset.documents if file.file_type != lab_input.FILE_TYPE}
    documents_of = find_suite(board.manifest.suite).documents_of
    stored = {case["id"]: case for case in source.run.cases}
    cases = {case.id: case for arm in board.scores.arms for case in arm.cases}
    named = {
        id_: case.about.documents or (documents_of(stored[id_]) if id_ in stored else ()) for id_, case in cases.items()
    }
    return {id_: [document for document in documents if document in known] for id_, documents in named.items()}


class DocumentParts:
    """Makes the parts of one run's documents, for its served page or for its file."""

    def __init__(self, source: Source, workers: Workers) -> None:
        self._run, self._records, self._workers = source.run, source.records, workers
        self._files: dict[str, dict[str, Document]] = defaultdict(dict)
        for file in source.run.manifest.dataset.documents:
            self._files[file.id][file.role] = file
        self._ids = {key_of(id_): id_ for id_ in self._files}
        self._counted: dict[str, _Pages] = {}

    @cached_property
    def _sides(self) -> Sides:
        return Sides(self._run, self._records)

    def part(self, name: str) -> object | None:
        kind, key, *rest = name.split("-")
        if key not in self._ids:
            return None
        id_ = self._ids[key]
        match kind, rest:
            case "document", []:
                return self._document(id_, self._pages(id_))
            case "lines", []:
                return self._lines(id_)
            case "picture", [number] if number.isdecimal() and 1 <= int(number) <= self._pages(id_).total:
                return self._picture(id_, int(number))
            case "output", [_]:
                side = self._outputs(id_).get(name)
                return self._output(id_, side) if side else None
        return None

    def pack(self, ids: Sequence[str], budget: Budget) -> tuple[dict[str, str], str | None]:
        """Packs documents for a file, in this order, until it is full. Returns the parts, and what was left out."""
        parts: dict[str, str] = {}
        characters = Budget(_CHARACTERS_IN_FILE)
        pictures_left = self._pictures_allowed(ids) if budget.bytes_left > 0 else 0
        held = unpictured = 0
        for id_ in ids if budget.bytes_left > 0 else []:
            outputs = {name: self._output(id_, side) for name, side in self._outputs(id_).items()}
            if not characters.take(sum(len(output.get("text", "")) for output in outputs.values())) and held:
                break
            pages = self._pages(id_) if pictures_left or not self._drawable(id_) else _Pages(note=_PICTURES_LEFT_OUT)
            added = {f"document-{key_of(id_)}": self._document(id_, pages), **outputs}
            if not _add_whole(parts, {name: packed(part) for name, part in added.items()}, budget):
                break
            drawn = self._pack_pages(id_, min(pages.total, pictures_left), parts, budget)
            pictures_left = pictures_left - drawn if drawn == pages.total else 0
            held += 1
            unpictured += drawn < pages.total or pages.note == _PICTURES_LEFT_OUT
        return parts, _size_notice(len(ids), held, unpictured)

    def _pictures_allowed(self, ids: Sequence[str]) -> int:
        pages = Budget(_PAGES_OF_SMALL_RUN)
        is_small = all(pages.take(self._pages(id_).total) for id_ in ids)
        return _PAGES_OF_SMALL_RUN if is_small else _PICTURES_OF_LARGE_RUN

    def _pack_pages(self, id_: str, wanted: int, parts: dict[str, str], budget: Budget) -> int:
        """Adds a document's lines and its first pictures to `parts`. Returns how many pictures fitted."""
        key, drawn = key_of(id_), 0
        if wanted and _add_whole(parts, {f"lines-{key}": packed(self._lines(id_))}, budget):
            for picture in self._first_pictures(id_, wanted):
                if not _add_whole(parts, {f"picture-{key}-{drawn + 1}": packed(picture)}, budget):
                    break
                drawn += 1
        return drawn

    def _first_pictures(self, id_: str, wanted: int) -> Iterator[dict[str, str]]:
        """Draws one page in each worker at a time, so that those which are never asked for cost nothing."""
        step = self._workers.count
        with ThreadPoolExecutor(step) as pool:
            for first in range(1, wanted + 1, step):
                yield from pool.map(partial(self._picture, id_), range(first, min(first + step, wanted + 1)))

    def _document(self, id_: str, pages: _Pages) -> dict[str, Any]:
        sides = [
            {
                "name": side.name,
                "label": side.label,
                "reference": side.is_reference,
                "part": _output_name(id_, side) if side.sha256 else None,
                "note": side.note,
            }
            for side in self._sides.of(id_)
        ]
        return {"sides": sides, "pages": pages.total, "note": pages.note}

    def _outputs(self, id_: str) -> dict[str, Side]:
        """By the name of its part, a side for each distinct text."""
        return {_output_name(id_, side): side for side in self._sides.of(id_) if side.sha256}

    def _output(self, id_: str, side: Side) -> dict[str, str]:
        try:
            text, format_ = self._sides.text(id_, side)
        except ParsefleetError as error:
            return {"note": f"It could not be read. {error}"}
        note = f"Only the first {_LONGEST_OUTPUT:,} of its {len(text):,} characters are shown and compared."
        return {"text": text[:_LONGEST_OUTPUT], "format": format_, "note": note if len(text) > _LONGEST_OUTPUT else ""}

    def _drawable(self, id_: str) -> tuple[Document, str] | None:
        """The file that has a document's pages, and its type: the source, or else such as a Word file's print."""
        for file in sorted(self._files[id_].values(), key=lambda file: file.role != SOURCE):
            file_type = file.file_type or (filetypes.PDF if file.role == SOURCE else filetypes.file_type_of(file.path))
            if file_type in filetypes.PAGED:
                return file, file_type
        return None

    def _pages(self, id_: str) -> _Pages:
        if id_ not in self._counted:
            try:
                self._counted[id_] = self._count_pages(id_)
            except ParsefleetError as error:  # It may pass, so it is not kept.
                return _Pages(note=f"The pages could not be drawn. {error}")
        return self._counted[id_]

    def _count_pages(self, id_: str) -> _Pages:
        source, drawable = self._files[id_].get(SOURCE), self._drawable(id_)
        if not source:
            return _Pages(note="The pages cannot be shown: the dataset lacked the file.")
        if not drawable:
            return _Pages(note="This type of file has no pages to draw.")
        file, file_type = drawable
        counter = partial(page_pictures.count_pages, file_type)
        total = self._workers.run(counter, self._records.document(file.sha256)).result
        note = "The parsers had the Word file. This is its print." if source.file_type == filetypes.WORD else ""
        return _Pages(file.sha256, file_type, total, note)

    def _picture(self, id_: str, number: int) -> dict[str, str]:
        pages = self._pages(id_)
        try:
            draw = partial(page_pictures.draw_page, pages.file_type, number)
            picture = self._workers.run(draw, self._records.document(pages.sha256)).result
        except ParsefleetError as error:
            return {"note": f"The page could not be drawn. {error}"}
        return {"picture": data_url(page_pictures.MEDIA_TYPE, picture)}

    def _lines(self, id_: str) -> _Lines:
        """Takes a page's lines from its text layer or its twin's. A scan with neither has them from an arm's blocks."""
        pages, twin = self._pages(id_), self._files[id_].get(TEXT_TWIN)
        lines: _Lines = [[] for _ in range(pages.total)]
        layers = [pages.sha256 if pages.file_type == filetypes.PDF else "", twin.sha256 if twin else ""]
        for sha256 in dict.fromkeys(filter(None, layers)):
            if not all(lines) and len(found := self._text_layer(sha256)) == pages.total:
                lines = [own or other for own, other in zip(lines, found, strict=True)]
        named = next((side.blocks_sha256 for side in self._sides.of(id_) if side.blocks_sha256), "")
        if named and not all(lines):
            texts = defaultdict(list)
            for block in self._records.blocks(named).blocks:
                texts[block.page].append(block.markdown)
            for number, own in enumerate(lines, 1):
                own += [] if own else [(at / len(texts[number]), text) for at, text in enumerate(texts[number])]
        return lines

    def _text_layer(self, sha256: str) -> _Lines:
        try:
            pages = self._workers.run(placed_lines, self._records.document(sha256)).result
        except DocumentError:
            return []
        return [[(round(line.top, 3), line.text) for line in lines] for lines in pages]


def _output_name(id_: str, side: Side) -> str:
    return f"output-{key_of(id_)}-{side.sha256[:_HASH_CHARS]}"


def _add_whole(parts: dict[str, str], added: dict[str, str], budget: Budget) -> bool:
    """Adds all of these packed parts if they fit, and says whether they did."""
    fits = budget.take(sum(size_in_file(name, part) for name, part in added.items()))
    if fits:
        parts |= added
    return fits


def _size_notice(total: int, held: int, unpictured: int) -> str | None:
    if held == total and not unpictured:
        return None
    outputs = f"the outputs of {held:,} of the {count(total, 'document')}" if held < total else "all outputs"
    pages = f", and all the pages of {held - unpictured:,}" if unpictured else ""
    order = " Those on which the parsers differ most went in first." if held else ""
    return f"To stay small, this file holds {outputs}{pages}.{order} `parsefleet ui` shows everything."
