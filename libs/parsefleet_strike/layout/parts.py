"""Turns pages of lines into parts: headings, paragraphs, tables, notes and what stands in the margins."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from parsefleet.pdf.geometry import Box, holds_middle
from parsefleet.text.words import reads_right_to_left
from parsefleet_strike.layout.captions import is_caption, with_captions_joined
from parsefleet_strike.layout.contents import with_contents_joined
from parsefleet_strike.layout.figures import take_figures
from parsefleet_strike.layout.formulas import with_formulas_joined
from parsefleet_strike.layout.headings.marking import mark_headings
from parsefleet_strike.layout.margins import split_margins, without_line_numbers
from parsefleet_strike.layout.paragraphs import Paragraph, carries_over, paragraphs_of, usual_leading
from parsefleet_strike.layout.pieces import (
    Piece,
    PieceRow,
    begins_with_note_mark,
    lines_in,
    piece_of,
    with_drop_caps_joined,
    with_labels_raised,
    with_marks_joined,
)
from parsefleet_strike.layout.reading_order import flows_of
from parsefleet_strike.layout.tables.drawn import with_tables
from parsefleet_strike.page import Page

_LONGEST_TURNED_CELL = 20
_SMALLER = 0.93  # Than the body's size.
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
    all_flows = [flows_of(with_contents_joined(body)) for body, _ in bodies]
    leading = usual_leading(flow for flows in all_flows for flow in flows)
    body_size = _usual_size(piece for margins in all_margins for piece in margins.body)
    all_columns = [[paragraphs_of(flow, leading) for flow in flows] for flows in all_flows]
    mark_headings(pages, all_columns, leading)

    parts: list[Part] = []
    cut = None  # The latest part that is no figure, table or caption. Those may stand in the middle of it.
    last = None  # The latest part that a new column or page may continue.
    for page, margins, columns, (_, comments) in zip(layouts, all_margins, all_columns, bodies, strict=True):
        parts += page.margin_parts("header", margins.header)
        for paragraphs in columns:
            first_note = page.first_note(paragraphs, columns, body_size)
            for at, paragraph in enumerate(paragraphs):
                if at >= first_note:
                    part = page.part("note", paragraph)
                elif paragraph.lines[0].is_figure:
                    part = page.part("figure", paragraph)
                elif paragraph.level:
                    part = page.part("heading", paragraph)
                else:
                    part = page.part("table" if paragraph.table else "paragraph", paragraph)
                if at == 0 and last and part.kind == last.kind != "heading" and _continues(last, part):
                    part.continues = last
                elif cut and cut is not last and _resumes(cut, part):
                    part.continues = cut
                if part.kind != "note":
                    last = part
                    if not _is_float(part):
                        cut = part
                parts.append(part)
        for flow in flows_of(comments):
            parts += [page.part("note", paragraph) for paragraph in paragraphs_of(flow, leading)]
        parts += page.margin_parts("footer", margins.footer)
        parts += [page.part(kind, Paragraph([piece], 0, 0)) for kind, piece in page.asides]
    return Layout(parts, leading)


def _usual_size(pieces: Iterable[Piece]) -> float:
    """Returns the size of most of the text, to half a point."""
    lengths: Counter[float] = Counter()
    for piece in pieces:
        lengths[round(piece.size * 2) / 2] += len(piece.text)
    return max(lengths, key=lengths.__getitem__, default=0)


class _PageLayout:
    """One page as pieces, with its ruled tables found, and its watermarks and stamps set aside."""

    def __init__(self, page: Page, number: int) -> None:
        self._page, self._number = page, number
        self._mirrored = reads_right_to_left("".join([span.text for line in page.lines for span in line.spans]))
        pieces = [
            (line, piece_of(line, self._mirrored, 0 if page.is_scan else at)) for at, line in enumerate(page.lines)
        ]
        figures, pieces, rules = take_figures(pieces, page.rules, page.figures)
        shades = [shade for shade in page.shades if not any(holds_middle(box, shade.box) for box in page.figures)]
        if self._mirrored:
            rules = list(map(_mirrored, rules))
            shades = [shade._replace(box=_mirrored(shade.box)) for shade in shades]
        # Short turned text heads a table's columns. Long turned text is a stamp in the margin.
        turned = {piece for line, piece in pieces if line.is_turned and len(piece.text) > _LONGEST_TURNED_CELL}
        placed = with_tables([piece for line, piece in pieces if not line.is_watermark], rules, shades) + figures
        self.pieces = [piece for piece in placed if piece not in turned]
        for join in (
            with_drop_caps_joined,
            with_labels_raised,
            with_marks_joined,
            with_formulas_joined,
            with_captions_joined,
        ):
            self.pieces = join(self.pieces)
        self.asides = [("aside", piece) for piece in placed if piece in turned]
        self.asides += [("watermark", piece) for line, piece in pieces if line.is_watermark]

    def part(self, kind: str, paragraph: Paragraph) -> Part:
        """Makes a part of a paragraph, with its box on the page as a viewer shows it."""
        lines = [line for piece in paragraph.lines for line in lines_in(piece)]
        x0, x1 = min(line.start for line in lines), max(line.end for line in lines)
        y0 = min(line.baseline - 0.85 * line.size for line in lines)
        y1 = max(line.baseline + 0.25 * line.size for line in lines)
        a, b, c, d, e, f = self._page.to_shown
        points = [(x, y) for x in ((-x0, -x1) if self._mirrored else (x0, x1)) for y in (y0, y1)]
        xs, ys = [a * x + c * y + e for x, y in points], [b * x + d * y + f for x, y in points]
        return Part(kind, self._number, (min(xs), min(ys), max(xs), max(ys)), paragraph, y1 > _LOW * self._page.height)

    def margin_parts(self, kind: str, rows: list[PieceRow]) -> list[Part]:
        return [self.part(kind, Paragraph([piece], 0, 0)) for row in rows for piece in row]

    def first_note(self, column: list[Paragraph], columns: list[list[Paragraph]], body_size: float) -> int:
        """Returns the index at which a column's footnotes begin. They are small, and nothing stands under them."""
        at, highest = len(column), int(column is columns[0])
        while at > highest and column[at - 1].size < _SMALLER * body_size and not column[at - 1].table:
            if column[at - 1].lines[0].baseline < _NOTES_FROM * self._page.height:
                return len(column)
            if column[at - 1].level or is_caption(column[at - 1].lines[0].text):
                break
            at -= 1
        if at == len(column) or (column is columns[-1] and at > 0):
            return at
        if at == 0 and not begins_with_note_mark(column[0].lines[0]):  # A sidebar in small print.
            return len(column)
        last = column[-1].lines[-1]
        others = (line for other in columns for paragraph in other for line in paragraph.lines)
        if any(line.baseline > last.baseline and line.start < last.end and last.start < line.end for line in others):
            return len(column)
        return next((at for at in range(at, len(column)) if begins_with_note_mark(column[at].lines[0])), len(column))


def _mirrored(box: Box) -> Box:
    return -box[2], box[1], -box[0], box[3]


def _split_comments(pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Returns the body, and apart from it the comments that Word prints small, beyond the margin."""
    long = [piece for piece in pieces if piece.end - piece.start > 25 * piece.size and not piece.cells]
    if len(long) < 2:
        return pieces, []
    small = 0.88 * max(long, key=lambda piece: piece.end - piece.start).size
    margin = max(piece.end for piece in pieces if piece.size > small or piece.cells)
    return [piece for piece in pieces if piece.start <= margin], [piece for piece in pieces if piece.start > margin]


def _is_float(part: Part) -> bool:
    return part.kind in ("figure", "table") or is_caption(part.paragraph.lines[0].text)


def _resumes(cut: Part, part: Part) -> bool:
    """Whether a paragraph goes on, in mid-sentence, after the figures that the page's end has put inside it."""
    line = part.paragraph.lines[0]
    is_cut = cut.kind == part.kind == "paragraph" and cut.page + 1 == part.page and line.text[0].islower()
    return is_cut and carries_over(cut.paragraph, line)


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
