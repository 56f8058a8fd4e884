"""A document's text with its revisions, free of Word's XML."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from parsefleet.text.markup import Span, merged


class Mark(Enum):
    KEPT = "kept"
    INSERTED = "inserted"
    DELETED = "deleted"
    MOVED_AWAY = "moved away"
    WITHDRAWN = "withdrawn"
    """Inserted by one author and deleted by another: in neither the old text nor the agreed one, yet printed."""
    FORMATTED = "formatted"
    """Struck as formatting. It is no revision, but it prints the same."""

    @property
    def struck(self) -> bool:
        return self not in (Mark.KEPT, Mark.INSERTED)


class Role(Enum):
    TEXT = "text"
    HEADER = "header"
    FOOTER = "footer"
    REMOVED_NOTE = "removed note"
    """The first paragraph of a deleted note, whose number is printed struck."""


class Piece(NamedTuple):
    text: str
    mark: Mark


@dataclass
class Paragraph:
    pieces: list[Piece] = field(default_factory=list)
    heading_level: int = 0
    in_table: bool = False
    role: Role = Role.TEXT
    story: int = 0
    """The body is 0. Each note, text box and running line has its own, since parsers may put them anywhere."""
    left_out: bool = False
    """The PDF misprints it, so no question may touch it, and its strikes are not counted."""

    @property
    def is_running(self) -> bool:
        return self.role in (Role.HEADER, Role.FOOTER)

    def spans(self) -> list[Span]:
        return merged(Span(piece.text, piece.mark.struck) for piece in self.pieces)


@dataclass
class Table:
    rows: list[list[list["Block"]]]


Block = Paragraph | Table


@dataclass
class Redline:
    blocks: list[Block]
    """Header lines that hold a strike, the body with its text boxes, the notes, and such footer lines."""
    stray_strikes: list[str] = field(default_factory=list)
    """Words that the PDF strikes, and that are no removed text of these blocks."""


def paragraphs(blocks: Iterable[Block]) -> Iterator[Paragraph]:
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
        else:
            yield from paragraphs(inner for row in block.rows for cell in row for inner in cell)
