"""Reads a PDF's text layer with each character's strike state. PyMuPDF's own flag spills onto the next character."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from parsefleet.pdf.contents import PageContents, contents_of
from parsefleet.pdf.document import opened
from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, bounds, corners, turned
from parsefleet.pdf.pictures import grey_rows_of
from parsefleet.pdf.shapes import THICKEST_LINE, Shape
from parsefleet.text.markup import Span, merged
from parsefleet.text.words import RIGHT_TO_LEFT, reads_right_to_left
from parsefleet_strike.figures.charts import find_figures
from parsefleet_strike.page import WIDE, Line, Page, Shade, Space
from parsefleet_strike.pictures.logos import without_logos
from parsefleet_strike.text_layer import glyphs, right_to_left, scripts
from parsefleet_strike.text_layer.bullets import add_drawn_bullets
from parsefleet_strike.text_layer.cut_words import mark_cut_words
from parsefleet_strike.text_layer.fonts import font_of
from parsefleet_strike.text_layer.forms.form import Form
from parsefleet_strike.text_layer.glyphs import Glyph
from parsefleet_strike.text_layer.lines import (
    TextLine,
    advance,
    extent,
    mark_outlined,
    mark_slanted_headings,
    mark_watermarks,
    rows_of,
    text_lines,
)
from parsefleet_strike.text_layer.overstrikes import find_overstrikes
from parsefleet_strike.text_layer.pictures import Pictures
from parsefleet_strike.text_layer.strikes import Candidates, Rule, Run
from parsefleet_strike.text_layer.table_signs import place_spaces, shades_of

_SLACK = 0.08  # Of the font size: less than half of the narrowest character.
_OUTLINED_SHAPES = 200  # With no text, so many may be letters that were turned into curves.

_Fix = Callable[[Sequence[Glyph]], list[Glyph]]


def read_pages(data: bytes) -> list[Page]:
    """Returns every page of a PDF. One that `is_scan` is still to be read from its pixels."""
    with opened(data) as document:  # Once, since MuPDF would load its fonts again.
        return without_logos(contents_of(document, _read_page), partial(grey_rows_of, document))


def _read_page(contents: PageContents) -> Page:
    return replace(_PageReader(contents).read(), hidden_characters=contents.hidden_characters)


class _PageReader:
    """Turns what one page holds into a `Page`. Its *frame* is the direction in which most of its text runs."""

    def __init__(self, page: PageContents) -> None:
        self._page = page
        overstrikes = list(find_overstrikes(page.text))
        if overstrikes:
            page.erase({mark for overstrike in overstrikes for mark in overstrike.marks})
        self._struck_areas = page.struck_areas + [overstrike.area for overstrike in overstrikes]
        self._pictures = pictures = Pictures(page)
        self._shapes = page.shapes + pictures.lines

        lines = list(text_lines(page.text.lines))
        text = "".join(line.text for line in lines)
        # Letters that were turned into curves may have invisible text over them, which tells how many they are.
        is_outlined = not text and len(self._shapes) > min(_OUTLINED_SHAPES, len(page.hidden) or math.inf)
        unreadable = 2 * text.count("\ufffd") > len(text) or is_outlined
        self._is_scan = unreadable or pictures.make_a_scan(lines)
        self._has_unread_picture = not self._is_scan and pictures.may_hold_text(lines)
        self._is_unusual = bool(glyphs.UNUSUAL.search(text))
        self._pairs_quotes = "‘‘" in text
        self._mixes_directions = bool(RIGHT_TO_LEFT.search(text))
        self._lines: list[TextLine] = [] if unreadable else lines

        self._directions: Counter[Direction] = Counter()
        distinct = dict.fromkeys((line.direction, line.text) for line in self._lines)  # A watermark may be tiled.
        for direction, words in distinct:
            self._directions[direction] += len(words)
        self._frame = max(self._directions, key=self._directions.__getitem__, default=UPRIGHT)
        self._uprights: list[Box] = []
        middles = (turned(((x0 + x1) / 2, (y0 + y1) / 2), self._frame) for x0, y0, x1, y1 in page.hidden)
        self._hidden = sorted((y, x) for x, y in middles)

    def read(self) -> Page:
        mark_slanted_headings(self._lines, self._frame)
        mark_outlined(self._lines, self._page.outlined_text)
        mark_watermarks(self._lines, self._frame)
        # With a method of ours, the form would make a cycle, which keeps the page in memory.
        self._form = Form(self._page, self._lines, self._shapes, self._frame, partial(_all_glyphs, self._page))
        self._shapes = list(self._form.shapes)
        strikes = {direction: self._mark_strikes(direction) for direction in self._directions}
        struck_at = {_rounded(rule.level, rule.start) for rule in strikes.get(self._frame, ())}
        drawn = _ruling(self._shapes, self._frame)
        rules = [box for box in drawn if _rounded((box[1] + box[3]) / 2, box[0]) not in struck_at]
        self._uprights = sorted(box for box in rules if box[3] - box[1] > box[2] - box[0])
        if self._mixes_directions:
            lines = self._mixed_lines()
        else:
            lines = [part for line in self._lines for part in self._split(line)]
            add_drawn_bullets(lines, self._shapes, self._frame)
            place_spaces(lines, self._page.text.words, self._frame)
        mark_cut_words(lines, self._uprights)
        lines = self._form.filled_in(lines, rules)
        shades = list(shades_of(self._shapes, self._frame))

        x0, y0, x1, y1 = bounds(corners(self._page.box), self._frame)
        if x0 or y0:
            for line in lines:
                line.start, line.end, line.baseline = line.start - x0, line.end - x0, line.baseline - y0
                line.spaces = tuple(Space(at, start - x0, end - x0) for at, start, end in line.spaces)
            shades = [Shade((a - x0, b - y0, c - x0, d - y0), colour) for (a, b, c, d), colour in shades]
        rules = [(box[0] - x0, box[1] - y0, box[2] - x0, box[3] - y0) for box in rules]
        to_shown = self._page.to_shown(self._frame, x0, y0)
        figures = find_figures(lines, self._shapes, self._frame, (x0, y0))
        pictures = [] if self._is_scan else self._pictures.worth_reading(lines, self._frame, (x0, y0))
        return Page(
            lines,
            x1 - x0,
            y1 - y0,
            rules,
            to_shown,
            self._is_scan,
            self._has_unread_picture,
            figures=figures,
            headings=self._page.headings,
            shades=shades,
            pictures=pictures,
        )

    def _mark_strikes(self, direction: Direction) -> set[Rule]:
        """Fills in the `runs` of the lines that run this way, and returns the rules that strike them."""
        if not (self._shapes or self._struck_areas):
            return set()
        candidates = Candidates(self._shapes, self._struck_areas, direction, self._page.inks)
        lines = [line for line in self._lines if line.direction == direction and not line.is_watermark]
        for line in lines:
            baseline = line.baseline(line.main)
            if not candidates.any_between(baseline - line.size, baseline + line.size / 2):
                continue
            for at, span in enumerate(line.spans):
                start, end = extent(span["bbox"], direction)
                start, end = start + _SLACK * span["size"], end - _SLACK * span["size"]
                rules = candidates.crossing(start, end, line.baseline(span), span["size"])
                if span["size"] < line.size:  # A strike may go straight through a superscript, or under it.
                    rules = list({*rules, *candidates.crossing(start, end, baseline, line.size)})
                if rules:
                    line.runs[at] = self._run(line, at, rules)
        return candidates.mark([run for line in lines for run in line.runs.values()])

    def _run(self, line: TextLine, at: int, rules: list[Rule]) -> Run:
        """Returns a span as a run of its characters, or of one piece if the rules cover all of it.

        That is usual and fast: a tracked change mostly has its own colour, and so its own span.
        """
        span = line.spans[at]
        start, end = extent(span["bbox"], line.direction)
        slack = _SLACK * span["size"]
        ends_the_line = at == len(line.spans) - 1 and span["text"].endswith(" ") and not self._mixes_directions
        last = end - (0.3 * span["size"] if ends_the_line else slack)
        baseline, size = line.baseline(span), span["size"]
        is_prose = not (font_of(span).is_maths or span["font"].startswith(("Type3", "T3")))
        if line.direction == UPRIGHT and all(rule.start <= start + slack and last <= rule.end for rule in rules):
            return Run([(start, end)], [span["text"]], baseline, size, rules, is_prose)
        characters = self._page.text.characters(line.raw)[at]
        if not line.raw["wmode"]:  # A span goes on into a numerator that is set in the same font.
            levels = (turned(character["origin"], line.direction)[1] for character in characters)
            is_prose = is_prose and all(abs(level - baseline) < size / 4 for level in levels)
        extents = [advance(character, line.direction) for character in characters]
        texts = ["" if character["synthetic"] else character["c"] for character in characters]
        return Run(extents, texts, baseline, size, rules, is_prose)

    def _split(self, line: TextLine) -> Iterator[Line]:
        """Yields one of MuPDF's lines as ours: cut at upright rules and wide gaps, with its strikes."""
        in_frame, text = line.direction == self._frame, line.text
        start, end, baseline = self._position(line)
        cuts = self._cuts(start, end, baseline, line.size) if in_frame else []
        holes = self._holes(start, end, baseline, line.size) if in_frame else []
        cuts += holes + self._form.cuts(line)
        fixes = self._fixes(line)
        if cuts or fixes or "   " in text.rstrip() or any(len(run.extents) > 1 for run in line.runs.values()):
            characters = self._glyphs(line)
            for fix in fixes:
                characters = fix(characters)
            widest_gap = line.size if in_frame and "  " in text else math.inf
            for piece in glyphs.split(characters, cuts, widest_gap):
                if holes and piece[-1].is_guessed:  # Other text may fill the hole, within a word.
                    piece = piece[:-1]
                piece_start, piece_end = _inked_extent(piece) if in_frame else (start, end)
                yield from self._line(line, glyphs.spans_of(piece), piece_start, piece_end, baseline)
        elif len(line.spans) == 1 and not line.runs:
            yield from self._line(line, [Span(text, False)], start, max(start, end), baseline)
        else:
            yield from self._line(line, _whole_spans(line), start, max(start, end), baseline)

    def _position(self, line: TextLine) -> tuple[float, float, float]:
        """Returns a line's start, end and baseline in the frame."""
        box = line.raw["bbox"]
        start, top, end, bottom = box if self._frame == UPRIGHT else bounds(corners(box), self._frame)
        if line.direction == self._frame:  # Less the spaces at its ends, roughly.
            start += (len(line.text) - len(line.text.lstrip())) * line.size / 4
            end -= (len(line.text) - len(line.text.rstrip())) * line.size / 4
            return start, end, line.baseline(line.main)
        if line.heads_a_column:  # It leans over the next column, and belongs to the one at its foot.
            x, baseline = line.foot(self._frame)
            return x - line.size / 2, x + line.size / 2, baseline
        return start, end, (top + bottom) / 2

    def _fixes(self, line: TextLine) -> list[_Fix]:
        """Returns only the fixes that its text may need, since they take each character's place, which is slow."""
        text = line.text
        fixes: list[_Fix] = []
        if glyphs.MAYBE_LETTER_SPACED.search(text):
            has_own_spaces = self._page.text.has_own_spaces
            fixes.append(partial(glyphs.without_letter_spacing, size=line.size, has_own_spaces=has_own_spaces))
        if glyphs.SOFT_HYPHEN in text.rstrip()[:-1]:
            fixes.append(partial(glyphs.with_soft_hyphens_resolved, size=line.size))
        if glyphs.LOOSE_ACCENT.search(text):
            fixes.append(glyphs.with_accents_placed)
        if glyphs.MAYBE_RUN_TOGETHER.search(text):
            fixes.append(partial(glyphs.with_narrow_spaces, size=line.size))
        if not text.isascii() and " " in text and WIDE.search(text):
            fixes.append(partial(glyphs.without_padding, size=line.size))
        return fixes

    def _mixed_lines(self) -> list[Line]:
        """Returns the lines of a page with right-to-left text. Each row is taken apart, and put together again."""
        lines = self._lines
        untouched = [at for at, line in enumerate(lines) if line.direction != self._frame or line.is_watermark]
        numbered = [(at, part) for at in untouched for part in self._split(lines[at])]
        page_reads_leftward = reads_right_to_left("".join(line.text for line in lines))
        margin = max((self._position(line)[1] for line in lines if RIGHT_TO_LEFT.search(line.text)), default=0)
        pieces = []
        for row in rows_of(lines, (at for at in range(len(lines)) if at not in untouched)):
            main = max((lines[at] for at in row), key=lambda line: len(line.text))
            characters = (glyph._replace(line=at) for at in row for glyph in self._glyphs(lines[at]))
            cuts = self._cuts(-math.inf, math.inf, main.baseline(main.main), main.size)
            parted = glyphs.split(right_to_left.as_seen(characters, main.size), cuts, main.size)
            if page_reads_leftward and not cuts:
                parted = right_to_left.with_tab_read_leftward(parted, main.size, margin)
            pieces += parted
        for piece in right_to_left.in_reading_order(pieces, page_reads_leftward):
            at = min(glyph.line for glyph in piece if not glyph.text.isspace())
            source = lines[at]
            parts = self._line(source, glyphs.spans_of(piece), *_inked_extent(piece), source.baseline(source.main))
            numbered += [(at, part) for part in parts]
        return [line for _, line in sorted(numbered, key=lambda pair: pair[0])]

    def _line(self, source: TextLine, spans: list[Span], start: float, end: float, baseline: float) -> Iterator[Line]:
        """Yields one line, or none if nothing of it is visible."""
        if self._pairs_quotes:
            spans = glyphs.with_double_quotes(spans)
        if self._is_unusual:
            spans = glyphs.plain(spans)
            if not any(span.text.strip() for span in spans):
                return
        is_turned, fonts = source.direction != self._frame, source.fonts()
        is_bold = all(font.bold for font in fonts)
        yield Line(spans, start, end, baseline, source.size, is_bold, is_turned, source.is_watermark, fonts)

    def _glyphs(self, line: TextLine) -> list[Glyph]:
        """Returns a line's text as glyphs, without what only draws a form's boxes and blanks."""
        return self._form.without_marks(line, _all_glyphs(self._page, line))

    def _holes(self, start: float, end: float, baseline: float, size: float) -> list[float]:
        """Returns where hidden text was taken out of a line. A correction may be typed there, as a line of its own."""
        first, last = (bisect_left(self._hidden, (level,)) for level in (baseline - 0.7 * size, baseline))
        return [x for _, x in self._hidden[first:last] if start < x < end]

    def _cuts(self, start: float, end: float, baseline: float, size: float) -> list[float]:
        """Returns where upright rules cross a line."""
        near = self._uprights[bisect_right(self._uprights, (start + 1,)) : bisect_left(self._uprights, (end - 1,))]
        return [box[0] for box in near if box[1] < baseline - size / 2 and baseline < box[3]]


def _all_glyphs(page: PageContents, line: TextLine) -> list[Glyph]:
    """Returns a line's characters, each with its place and strike."""
    found: list[Glyph] = []
    translations = scripts.translations(line)
    for at, characters in enumerate(page.text.characters(line.raw)):
        states = line.runs[at].struck if at in line.runs else [False]
        if len(states) == 1:  # The span was taken whole.
            states = states * len(characters)
        for character, struck in zip(characters, states, strict=True):
            start, end = advance(character, line.direction)
            if found and end - start < 0.01:  # An accent, or the rest of a ligature, has no place of its own.
                struck = found[-1].struck
            text = character["c"].translate(translations[at]) if at in translations else character["c"]
            found.append(Glyph(text, start, end, struck, character["synthetic"]))
    return found


def _whole_spans(line: TextLine) -> list[Span]:
    """Returns the text of a line in which each span is all struck or all live."""
    spans = []
    translations = scripts.translations(line)
    for at, span in enumerate(line.spans):
        text = span["text"].translate(translations[at]) if at in translations else span["text"]
        spans.append((text, at in line.runs and line.runs[at].struck[0]))
    return merged(spans)


def _rounded(level: float, start: float) -> tuple[float, float]:
    return round(level, 1), round(start, 1)


def _inked_extent(piece: Sequence[Glyph]) -> tuple[float, float]:
    """Returns where the glyphs start and end, without their spaces."""
    inked = [glyph for glyph in piece if not glyph.text.isspace()]
    return min(glyph.start for glyph in inked), max(glyph.end for glyph in inked)


def _ruling(shapes: Iterable[Shape], direction: Direction) -> Iterator[Box]:
    """Yields the level and upright lines among the shapes, with the sides of outlined boxes."""
    for shape in shapes:
        segments = pairwise(shape.points) if shape.stroke_width else [shape.points]
        for points in segments:
            x0, y0, x1, y1 = bounds(points, direction)
            if min(x1 - x0, y1 - y0) <= THICKEST_LINE < max(x1 - x0, y1 - y0):
                yield x0, y0, x1, y1
