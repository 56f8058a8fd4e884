"""Reads the text of a Word file's printable copy, with the revision that each piece belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, groupby

from parsefleet.errors import DocumentError
from parsefleet.formats.office_package import Element, Package, attribute, child, column_count, name_of
from parsefleet.printing.printable import NOTES
from parsefleet.printing.styles import Styles
from parsefleet.text.normalise import visible
from parsefleet_suites.redline.forge.redline import Block, Mark, Paragraph, Piece, Redline, Role, Table, paragraphs

_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}


@dataclass(frozen=True)
class _Within:
    """What the enclosing elements say about a run."""

    inserted: bool = False
    removed: Mark | None = None
    table: bool = False
    story: int = 0

    def entering(self, name: str) -> "_Within":
        if name in ("ins", "moveTo"):
            return replace(self, inserted=True)
        if name in ("del", "moveFrom"):
            return replace(self, removed=Mark.DELETED if name == "del" else Mark.MOVED_AWAY)
        return self

    def as_marked(self, properties: Element | None, inserted: str, deleted: str) -> "_Within":
        """Enters the revisions of a row or a cell, which its properties hold under these names."""
        within = self.entering("ins") if child(properties, inserted) is not None else self
        return within.entering("del") if child(properties, deleted) is not None else within

    def mark(self, formatted: bool) -> Mark:
        if self.removed:
            return Mark.WITHDRAWN if self.inserted else self.removed
        if formatted:
            return Mark.FORMATTED
        return Mark.INSERTED if self.inserted else Mark.KEPT


def read_redline(package: Package) -> Redline:
    """Reads the body, the notes that it refers to, and the header and footer lines that hold a strike."""
    body = child(package.xml(package.main), "body")
    if body is None:
        raise DocumentError("corrupt", "It is an Office file, but not a Word document. Give .docx files from Word.")
    reader = _Reader(Styles(package))
    blocks = reader.blocks(body, _Within())
    notes = {
        (name_of(note), attribute(note, "id")): note
        for kind in NOTES
        for part in package.related(f"{kind}s")
        for note in package.xml(part)
    }
    for reference, within in list(reader.note_references.items()):
        if reference in notes:
            note = reader.blocks(notes[reference], within)
            if within.removed and (first := next(paragraphs(note), None)):
                first.role = Role.REMOVED_NOTE
            blocks += note
    headers, footers = (reader.running_lines(package, role) for role in (Role.HEADER, Role.FOOTER))
    return Redline([*headers, *blocks, *footers])


class _Reader:
    def __init__(self, styles: Styles) -> None:
        self.note_references: dict[tuple[str, str | None], _Within] = {}
        self._styles = styles
        self._stories = count(1)

    def running_lines(self, package: Package, role: Role) -> list[Paragraph]:
        """Each line that holds a strike, once. The others say nothing about a parser."""
        parts = (self.blocks(package.xml(part), _Within()) for part in package.related(role.value))
        lines = {tuple(line.spans()): line for blocks in parts for line in paragraphs(blocks)}
        return [
            Paragraph(line.pieces, role=role, story=next(self._stories))
            for spans, line in lines.items()
            if any(span.struck and span.text.strip() for span in spans)
        ]

    def blocks(self, container: Element, within: _Within) -> list[Block]:
        blocks: list[Block] = []
        for element, inner in _unwrapped(container, within, ("p", "tbl")):
            blocks += self._paragraph(element, inner) if name_of(element) == "p" else [self._table(element, inner)]
        return blocks

    def _table(self, table: Element, within: _Within) -> Table:
        rows = []
        for row, in_row in _unwrapped(table, replace(within, table=True), ("tr",)):
            in_row = in_row.as_marked(child(row, "trPr"), "ins", "del")
            cells: list[list[Block]] = [[] for _ in range(column_count(child(row, "trPr", "gridBefore")))]
            for cell, in_cell in _unwrapped(row, in_row, ("tc",)):
                cells.append(self.blocks(cell, in_cell.as_marked(child(cell, "tcPr"), "cellIns", "cellDel")))
                cells += [[] for _ in range(column_count(child(cell, "tcPr", "gridSpan")) - 1)]
            rows.append(cells + [[] for _ in range(column_count(child(row, "trPr", "gridAfter")))])
        return Table(rows)

    def _paragraph(self, element: Element, within: _Within) -> list[Block]:
        """The paragraph, and then the text boxes that are anchored in it."""
        paragraph = Paragraph(
            heading_level=self._styles.heading_level(element), in_table=within.table, story=within.story
        )
        boxes: list[Block] = []
        underlined: list[bool] = []
        for run, in_run in _runs(element, within):
            mark = in_run.mark(any(self._styles.is_on(name, run, element) for name in ("strike", "dstrike")))
            for part in run:
                name = name_of(part)
                if name in ("t", "delText"):
                    paragraph.pieces.append(Piece(visible(part.text or ""), mark))
                elif name in _CHARACTERS:
                    paragraph.pieces.append(Piece(_CHARACTERS[name], mark))
                elif name.removesuffix("Reference") in NOTES:
                    note = (name.removesuffix("Reference"), attribute(part, "id"))
                    self.note_references.setdefault(note, self._new_story(in_run))
                elif name in ("drawing", "pict", "object", "AlternateContent"):
                    for box, _ in _unwrapped(part, in_run, ("txbxContent",)):
                        boxes += self.blocks(box, self._new_story(in_run))
            underlined += [self._styles.is_on("u", run, element)] * (len(paragraph.pieces) - len(underlined))
        paragraph.pieces = _with_insertions_by_hand(paragraph.pieces, underlined)
        return [paragraph, *boxes]

    def _new_story(self, anchor: _Within) -> _Within:
        return _Within(anchor.inserted, anchor.removed, story=next(self._stories))


def _runs(parent: Element, within: _Within) -> Iterator[tuple[Element, _Within]]:
    """Yields each run, and after it the runs that stand under its phonetic guides, with their own revisions."""
    for run, in_run in _unwrapped(parent, within, ("r",)):
        yield run, in_run
        for base in run.iterfind("{*}ruby/{*}rubyBase"):
            yield from _runs(base, in_run)


def _with_insertions_by_hand(pieces: list[Piece], underlined: list[bool]) -> list[Piece]:
    """Marks as inserted the underlined words beside struck ones, as in a redline that was made with formatting."""
    marked: list[Piece] = []
    pairs = zip(pieces, underlined, strict=True)
    for _, run in groupby(pairs, lambda pair: pair[1] or pair[0].mark is Mark.FORMATTED or pair[0].text.isspace()):
        stretch = list(run)
        replaces = any(piece.mark is Mark.FORMATTED for piece, _ in stretch)
        marked += [
            piece._replace(mark=Mark.INSERTED) if replaces and is_underlined and piece.mark is Mark.KEPT else piece
            for piece, is_underlined in stretch
        ]
    return marked


def _unwrapped(parent: Element, within: _Within, names: tuple[str, ...]) -> Iterator[tuple[Element, _Within]]:
    """The nearest elements of these names, through revisions, content controls, links and other wrappers."""
    for element in parent:
        name = name_of(element)
        if name in names:
            yield element, within
        elif not name.endswith("Pr"):  # Properties hold no text.
            yield from _unwrapped(element, within.entering(name), names)
