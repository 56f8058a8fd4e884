"""Turns pages of lines into parts: headings, paragraphs, tables, notes and what stands in the margins."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from parsefleet.pdf.geometry import Box
from parsefleet.text.words import reads_right_to_left
from parsefleet_strike.layout.figures import take_figures
from parsefleet_strike.layout.margins import split_margins, without_line_numbers
from parsefleet_strike.layout.paragraphs import Paragraph, carries_over, paragraphs_of, usual_leading
from parsefleet_strike.layout.pieces import Piece, PieceRow, piece_of, with_drop_caps_joined
from parsefleet_strike.layout.reading_order import flows_of
from parsefleet_strike.layout.tables.ruled import with_tables
from parsefleet_strike.page import Page

_LONGEST_HEADING = 130
_LONGEST_TURNED_CELL = 20
_MUCH_LARGER, _LARGER, _SMALLER = 1.4, 1.14, 0.93  # Than the body's size.
_NOTES_FROM, _LOW = 0.55, 0.6  # Of the page's height.


@dataclass(eq=False)
class Part:
    """A paragraph or a table, within one column of one page."""

    kind: str
    """One of heading, paragraph, table, figure, note, header, footer, aside and watermark."""
    page: int
    box: Box
    paragraph: Paragraph
    is_low: bool
    """It ends far enough down its page to have been cut by the page's end."""
    continues: "Part | None" = None
    level: int = 0
    """Of a heading."""


@dataclass(frozen=True)
class Layout:
    """A document's parts, in reading order."""

    parts: list[Part]
    leading: float
    """The usual step between the lines of a paragraph, in font sizes."""


def lay_out(pages: Sequence[Page]) -> Layout:
    """Returns a document's parts in reading order. Margins, leading and the body's font are judged over all pages."""
    layouts = [_PageLayout(page, number) for number, page in enumerate(pages, 1)]
    all_margins = split_margins([layout.pieces for layout in layouts], [(page.width, page.height) for page in pages])
    bodies = [_split_comments(body) for body in without_line_numbers([margins.body for margins in all_margins])]
    all_flows = [flows_of(body) for body, _ in bodies]
    leading = usual_leading(flow for flows in all_flows for flow in flows)
    body_size, body_is_bold = _usual_font(piece for margins in all_margins for piece in margins.body)

    parts: list[Part] = []
    last = None  # The latest part that a new column or page may continue.
    for page, margins, flows, (_, comments) in zip(layouts, all_margins, all_flows, bodies, strict=True):
        parts += page.margin_parts("header", margins.header)
        for flow in flows:
            paragraphs = paragraphs_of(flow, leading)
            first_note = page.first_note(paragraphs, body_size) if flow is flows[-1] else len(paragraphs)
            for at, paragraph in enumerate(paragraphs):
                if at >= first_note:
                    part = page.part("note", paragraph)
                elif paragraph.lines[0].is_figure:
                    part = page.part("figure", paragraph)
                else:
                    part = page.part("table" if paragraph.table else "paragraph", paragraph)
                if at == 0 and last and part.kind == last.kind and _continues(last, part):
                    part.continues = last
                if part.kind != "note":
                    last = part
                parts.append(part)
        for flow in flows_of(comments):
            parts += [page.part("note", paragraph) for paragraph in paragraphs_of(flow, leading)]
        parts += page.margin_parts("footer", margins.footer)
        parts += [page.part(kind, Paragraph([piece], 0, 0)) for kind, piece in page.asides]
    _mark_headings(parts, body_size, body_is_bold)
    return Layout(parts, leading)


def _usual_font(pieces: Iterable[Piece]) -> tuple[float, bool]:
    """Returns the size of most of the text, to half a point, and whether that text is bold."""
    lengths: Counter[tuple[float, bool]] = Counter()
    for piece in pieces:
        lengths[round(piece.size * 2) / 2, piece.bold] += len(piece.text)
    return max(lengths, key=lengths.__getitem__, default=(0, False))


class _PageLayout:
    """One page as pieces, with its ruled tables found, and its watermarks and stamps set aside."""

    def __init__(self, page: Page, number: int) -> None:
        self._page, self._number = page, number
        self._mirrored = reads_right_to_left("".join([span.text for line in page.lines for span in line.spans]))
        pieces = [
            (line, piece_of(line, self._mirrored, 0 if page.is_scan else at)) for at, line in enumerate(page.lines)
        ]
        figures, pieces, rules = take_figures(pieces, page.rules, page.figures)
        rules = [(-x1, y0, -x0, y1) for x0, y0, x1, y1 in rules] if self._mirrored else rules
        # Short turned text heads a table's columns. Long turned text is a stamp in the margin.
        turned = {piece for line, piece in pieces if line.is_turned and len(piece.text) > _LONGEST_TURNED_CELL}
        placed = with_tables([piece for line, piece in pieces if not line.is_watermark], rules) + figures
        self.pieces = with_drop_caps_joined([piece for piece in placed if piece not in turned])
        self.asides = [("aside", piece) for piece in placed if piece in turned]
        self.asides += [("watermark", piece) for line, piece in pieces if line.is_watermark]

    def part(self, kind: str, paragraph: Paragraph) -> Part:
        """Makes a part of a paragraph, with its box on the page as a viewer shows it."""
        lines = [piece for row in paragraph.table for cell in row for piece in cell] or paragraph.lines
        x0, x1 = min(line.start for line in lines), max(line.end for line in lines)
        y0 = min(line.baseline - 0.85 * line.size for line in lines)
        y1 = max(line.baseline + 0.25 * line.size for line in lines)
        a, b, c, d, e, f = self._page.to_shown
        points = [(x, y) for x in ((-x0, -x1) if self._mirrored else (x0, x1)) for y in (y0, y1)]
        xs, ys = [a * x + c * y + e for x, y in points], [b * x + d * y + f for x, y in points]
        return Part(kind, self._number, (min(xs), min(ys), max(xs), max(ys)), paragraph, y1 > _LOW * self._page.height)

    def margin_parts(self, kind: str, rows: list[PieceRow]) -> list[Part]:
        return [self.part(kind, Paragraph([piece], 0, 0)) for row in rows for piece in row]

    def first_note(self, paragraphs: list[Paragraph], body_size: float) -> int:
        """Returns the index at which the footnotes begin. Footnotes are small, and end the page."""
        at = len(paragraphs)
        while at > 1 and paragraphs[at - 1].size < _SMALLER * body_size and not paragraphs[at - 1].table:
            if paragraphs[at - 1].lines[0].baseline < _NOTES_FROM * self._page.height:
                return len(paragraphs)
            at -= 1
        return at


def _split_comments(pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Returns the body, and apart from it the comments that Word prints small, beyond the margin."""
    long = [piece for piece in pieces if piece.end - piece.start > 25 * piece.size and not piece.cells]
    if len(long) < 2:
        return pieces, []
    small = 0.88 * max(long, key=lambda piece: piece.end - piece.start).size
    margin = max(piece.end for piece in pieces if piece.size > small or piece.cells)
    return [piece for piece in pieces if piece.start <= margin], [piece for piece in pieces if piece.start > margin]


def _continues(last: Part, part: Part) -> bool:
    """Whether the first part of a column goes on with the last part of the one before."""
    above, below = last.paragraph, part.paragraph
    if part.page > last.page and not last.is_low:
        return False
    if part.kind == "table":
        return (
            part.page > last.page
            and len(above.table[0]) == len(below.table[0])
            and abs(above.lines[0].start - below.lines[0].start) < 6
        )
    return carries_over(above, below.lines[0])


def _mark_headings(parts: list[Part], body_size: float, body_is_bold: bool) -> None:
    """Turns short, prominent paragraphs into headings, with levels by their sizes and numbers."""
    continued = {part.continues for part in parts}
    whole = (part for part in parts if part.kind == "paragraph" and not part.continues and part not in continued)
    headings = [part for part in whole if _is_heading(part.paragraph.lines, body_size, body_is_bold)]
    steps: list[float] = []
    for size in sorted({part.paragraph.size for part in headings}, reverse=True):
        if not steps or size < _SMALLER * steps[-1]:
            steps.append(size)
    for part in headings:
        rank = sum(part.paragraph.size < _SMALLER * step for step in steps)
        number = part.paragraph.lines[0].text.split(maxsplit=1)[0].rstrip(".")
        depth = number.count(".") if number[:1].isdigit() and rank == len(steps) - 1 else 0
        part.kind, part.level = "heading", min(1 + rank + depth, 6)


def _is_heading(lines: list[Piece], body_size: float, body_is_bold: bool) -> bool:
    text = " ".join(line.text for line in lines) if len(lines) <= 3 else ""
    if (
        not 2 <= len(text) <= _LONGEST_HEADING
        or text[-1] in ",;，；、"
        or text[0].islower()
        or sum(map(str.isalpha, text)) < 2
    ):
        return False
    is_sentence = text[-1] in ".:" and len(text.split()) > 6
    if lines[0].size >= _LARGER * body_size:  # Where small print fills most of a page, the body itself is larger.
        return not is_sentence or lines[0].size >= _MUCH_LARGER * body_size
    is_marked = all(line.bold for line in lines) and not body_is_bold
    is_capitals = len(lines) == 1 and text.isupper() and lines[0].has_label
    return (is_marked or is_capitals) and not is_sentence and lines[0].size >= _SMALLER * body_size
