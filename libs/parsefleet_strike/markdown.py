"""Writes a document's parts as Markdown, and as blocks with their places."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet.text.markup import Span, write_paragraph, write_spans
from parsefleet_strike.layout.figures import write_figure
from parsefleet_strike.layout.joiner import Joiner
from parsefleet_strike.layout.margins import is_page_number, without_page_number
from parsefleet_strike.layout.parts import Layout, Part
from parsefleet_strike.layout.pieces import BULLETS, WRITTEN_BOX, begins_with_box, begins_with_note_mark
from parsefleet_strike.layout.tables.writing import write_table

_TICKS = "✓✔"
_BULLET = re.compile(f"[{BULLETS}]|[-–*o] ")
_WIDEST_INDENT = 5  # In font sizes. A bullet that is further in is in the next column.
_REPEATED = ("header", "footer", "watermark", "aside")


class Block(NamedTuple):
    """One part of the document, and where it is."""

    kind: str
    markdown: str
    page: int
    """From 1."""
    box: Box
    """On the page as a viewer shows it."""


def write(layout: Layout) -> tuple[str, list[Block]]:
    """Returns the document's Markdown and its blocks.

    Footnotes follow the body. What repeats in the margins is written once, last, unless it heads the first page.
    """
    writer = _Writer(layout)
    texts = {part: writer.text([part]) for part in layout.parts}
    chains, notes = _body_and_footnotes(layout.parts)
    body = [
        "  " * depth + (texts[chain[0]] if len(chain) == 1 else writer.text(chain))
        for chain, depth in zip(chains, _list_depths(chains), strict=True)
    ]

    repeated: dict[str, Part] = {}
    for part in layout.parts:
        is_number = part.kind in ("header", "footer") and is_page_number(part.paragraph.lines[0])
        if part.kind in _REPEATED and not is_number:
            repeated.setdefault(without_page_number(texts[part]), part)
    before = [texts[part] for part in repeated.values() if (part.kind, part.page) == ("header", 1)]
    after = [texts[part] for part in repeated.values() if (part.kind, part.page) != ("header", 1)]
    blocks = [Block(part.kind, texts[part], part.page, part.box) for part in layout.parts if texts[part]]
    return "\n\n".join(text for text in [*before, *body, *map(texts.get, notes), *after] if text) + "\n", blocks


def _body_and_footnotes(parts: Sequence[Part]) -> tuple[list[list[Part]], list[Part]]:
    """Returns the body as chains, each a part with those that continue it, and then the footnotes."""
    chains: list[list[Part]] = []
    chain_of: dict[Part, list[Part]] = {}
    notes: list[Part] = []
    for part in parts:
        is_numbered = begins_with_note_mark(part.paragraph.lines[0]) or (notes and notes[-1].page == part.page)
        if part.kind == "note" and is_numbered:
            notes.append(part)
        elif part.kind not in _REPEATED:
            if part.continues is None:
                chains.append([])
            chain_of[part] = chain_of[part.continues] if part.continues else chains[-1]
            chain_of[part].append(part)
    return chains, notes


def _is_bulleted(part: Part) -> bool:
    line = part.paragraph.lines[0]
    if part.continues or len(line.text) < 2 or not _BULLET.match(line.text):
        return False
    return line.has_label or line.text[0] not in "*o"


def _list_depths(chains: Sequence[list[Part]]) -> Iterator[int]:
    """Yields how deeply each chain is nested in a bulleted list, by how far its bullet is indented."""
    starts: list[float] = []
    for first, *_ in chains:
        line = first.paragraph.lines[0]
        if not _is_bulleted(first) or (starts and line.start - starts[-1] > _WIDEST_INDENT * line.size):
            starts = []
        if _is_bulleted(first):
            starts = [*(start for start in starts if start < line.start - line.size / 2), line.start]
        yield max(len(starts) - 1, 0)


class _Writer:
    """Writes single parts, with what the whole document shows about leading and hyphens."""

    def __init__(self, layout: Layout) -> None:
        self._leading = layout.leading
        self._joiner = Joiner([line for part in layout.parts for line in part.paragraph.lines if not line.cells])

    def text(self, chain: Sequence[Part]) -> str:
        """Returns the Markdown of a part, with those that continue it."""
        first = chain[0]
        if first.kind == "figure":
            return write_figure(first.paragraph.lines[0])
        if first.kind == "table":
            return write_table([part.paragraph.table for part in chain], self._joiner, self._leading)
        lines = [line for part in chain for line in part.paragraph.lines]
        spans = self._joiner.spans(lines)
        if _is_bulleted(first) and lines[0].text[0] in _TICKS:  # It may be an answer, and not only a bullet.
            return f"- {write_spans(spans)}"
        if _is_bulleted(first):
            return f"- {write_spans([Span(spans[0].text[1:], spans[0].struck), *spans[1:]])}"
        if begins_with_box(lines[0]) and not first.continues:
            text = write_spans(spans)  # A task list has one box to an item, and then its label.
            return f"- {text}" if WRITTEN_BOX.findall(text) == [text[:3]] and len(text) > 3 else text
        level = first.paragraph.level
        return f"{'#' * level} {write_spans(spans)}" if level else write_paragraph(spans)
