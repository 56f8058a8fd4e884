"""Finds a page's check boxes and entries: in its fields, its shapes and its text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from parsefleet.pdf.contents import PageContents
from parsefleet.pdf.geometry import Box, Direction, bounds, corners
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.page import Line
from parsefleet_strike.text_layer.forms.frames import Drawing, Drawn, Frame, centre_of, holds, is_a_mark, size_of
from parsefleet_strike.text_layer.forms.labels import MIDDLE, REACH, CheckBox, Entry, with_labels
from parsefleet_strike.text_layer.forms.squares import with_squares_as_boxes
from parsefleet_strike.text_layer.glyphs import Glyph
from parsefleet_strike.text_layer.lines import TextLine, extent

_MARKS = frozenset("xX×✓✔✕✖✗✘√●•■▪◆★☑☒")
_EMPTY_BOXES = "☐□❏❐❑❒◻▢○◯❍"
_EMPTY_BOX = re.compile(f"[{_EMPTY_BOXES}]")
_BLANK = re.compile(r"_{3,}|\.{6,}|…{3,}")
_SAME_SIZE = 0.4  # In points.
_ON_THE_EDGE = 2  # In points.
_MOST_LOOKED_AT = 2000  # Lines near the boxes and blanks of one row. It bounds the time.
_MOST_FLATTENED = 300  # Lines.
# In font sizes.
_LEAST_EMPTY_BOX = 0.62  # A hollow bullet is smaller.
_ABOVE_A_BLANK, _BELOW_A_BLANK = 0.7, 0.35


@dataclass(slots=True)
class _Placed:
    """A line that runs with the page's text."""

    baseline: float
    start: float
    end: float
    line: TextLine


@dataclass(slots=True)
class _Candidate:
    """A drawn frame that may be a check box."""

    frame: Frame
    is_ticked: bool
    marks: list[tuple[TextLine, Glyph]]
    label_size: float
    """0 if no text is near enough to be its label."""
    has_row: bool
    """Some text is level with it."""


class Form:
    """What a page has of a form. Most pages have nothing."""

    def __init__(
        self,
        page: PageContents,
        lines: Sequence[TextLine],
        shapes: Sequence[Shape],
        frame: Direction,
        glyphs_of: Callable[[TextLine], list[Glyph]],
    ) -> None:
        self._glyphs_of = glyphs_of
        level = (line for line in lines if line.direction == frame and not line.is_watermark)
        placed = [_Placed(line.baseline(line.main), *extent(line.raw["bbox"], frame), line) for line in level]
        self._lines = sorted(placed, key=lambda one: one.baseline)
        self._baselines = [one.baseline for one in self._lines]
        self._drawing = Drawing(shapes, frame)
        self._pictures = [bounds(corners(box), frame) for box in page.picture_boxes]
        self._boxes: list[CheckBox] = []
        self._entries: list[Entry] = []
        self._glyphs: dict[int, list[Glyph]] = {}
        self._erased: dict[int, set[Glyph]] = {}
        self._cuts: dict[int, list[float]] = {}
        self._used: set[int] = set()

        for field in page.fields:
            box = bounds(corners(field.box), frame)
            if field.kind in ("ticked", "unticked"):
                self._add_widget(box, field.kind == "ticked")
            else:
                self._entries.append(Entry(box, field.kind, field.value, field.whole_value))
                self._take_border(box, whole=bool(field.value), has_border=field.has_border)
        self._add_drawn_boxes()
        if not page.fields:
            self._add_flattened_entries(placed)
        text = "".join([one.line.text for one in self._lines])
        if _EMPTY_BOX.search(text):
            self._add_marked_characters()
        if "___" in text or "......" in text or "………" in text:
            self._add_blanks()
        self.shapes = [shape for shape in shapes if id(shape) not in self._used] if self._used else shapes
        """The page's other shapes. A box's sides are no table's rules."""

    def cuts(self, line: TextLine) -> list[float]:
        """Returns where a box or a filled blank parts a line."""
        return self._cuts.get(id(line), [])

    def without_marks(self, line: TextLine, glyphs: list[Glyph]) -> list[Glyph]:
        """Returns a line's glyphs, with spaces for those that are a box's mark or a filled blank."""
        if erased := self._erased.get(id(line)):
            places = {(glyph.text, glyph.start) for glyph in erased}
            return [one._replace(text=" ") if (one.text, one.start) in places else one for one in glyphs]
        return glyphs

    def filled_in(self, lines: list[Line], rules: Sequence[Box]) -> list[Line]:
        """Returns the page's lines with each box and entry beside its label."""
        lines = with_squares_as_boxes(lines, has_boxes=any(box.is_ticked for box in self._boxes))
        return with_labels(lines, self._boxes, self._entries, rules)

    def _add_widget(self, box: Box, is_ticked: bool) -> None:
        """Adds a widget's box. The page may print one beneath it."""
        under = [(line, glyph) for line, glyph in self._text_in(box) if glyph.text in _MARKS or _is_empty_box(glyph)]
        is_ticked = is_ticked or any(glyph.text in _MARKS for _, glyph in under)
        self._used |= {id(one.shape) for one in self._drawing.within(box)}
        self._add_box(box, is_ticked, under)

    def _add_box(self, box: Box, is_ticked: bool, marks: Sequence[tuple[TextLine, Glyph]]) -> None:
        self._boxes.append(CheckBox(box, is_ticked))
        for line, glyph in marks:
            self._erase(line, [glyph])
        for one in self._level_with(box):
            if one.start < box[0] and box[2] < one.end:
                self._cuts.setdefault(id(one.line), []).append(centre_of(box)[0])

    def _take_border(self, box: Box, whole: bool, has_border: bool) -> None:
        """Sets a field's own outline aside, or all that is drawn in it: a comb's teeth."""
        if whole or has_border:
            inside = self._drawing.inside((box[0] - 1, box[1] - 1, box[2] + 1, box[3] + 1))
            outline = [one for one in inside if size_of(one.box) > size_of(box) - 2 * _ON_THE_EDGE][-1:]
            teeth = [one for one in inside if box[0] + _ON_THE_EDGE < one.box[0] < box[2] - _ON_THE_EDGE]
            self._used |= {id(one.shape) for one in (teeth if whole else outline)}

    def _add_flattened_entries(self, drawn: Sequence[_Placed]) -> None:
        """Adds the entries of a flattened form: the page's last texts, each hard against the side of its own box."""
        found: dict[Box, Drawn] = {}
        for one in reversed(drawn[-_MOST_FLATTENED:]):
            if id(one.line) not in self._erased:
                outline = self._drawing.outline_from((one.start, one.baseline - MIDDLE * one.line.size))
                if outline is None:
                    break
                found[outline.box] = outline
        if len(found) > 1:
            self._entries += [Entry(box, "entry") for box in found]
            self._used |= {id(outline.shape) for outline in found.values()}

    def _add_drawn_boxes(self) -> None:
        """Adds the frames that are check boxes. A form's are alike, so those of one size are judged together."""
        frames = [frame for frame in self._drawing.frames() if not self._is_taken(frame)]
        candidates = [one for frame in frames if (one := self._candidate(frame))]
        groups: list[list[_Candidate]] = []
        for one in sorted(candidates, key=lambda one: (one.frame.is_round, one.frame.size)):
            last = groups[-1][-1].frame if groups else None
            if not last or last.is_round != one.frame.is_round or one.frame.size - last.size > _SAME_SIZE:
                groups.append([])
            groups[-1].append(one)
        for group in groups:
            for one in self._check_boxes(group):
                self._used |= {id(drawn.shape) for drawn in one.frame.rim + one.frame.contents}
                self._add_box(one.frame.box, one.is_ticked, one.marks)

    def _is_taken(self, frame: Frame) -> bool:
        """Whether a field lies over it."""
        if any(holds(frame.box, centre_of(box.box)) for box in self._boxes):
            self._used |= {id(drawn.shape) for drawn in frame.rim}
        return any(id(drawn.shape) in self._used for drawn in frame.rim)

    def _candidate(self, frame: Frame) -> _Candidate | None:
        """Returns None if it holds anything but a mark. To call that empty would be a guess."""
        if frame.contents and not is_a_mark(frame.contents, frame.box):
            return None
        if any(holds(frame.box, centre_of(box)) and size_of(box) < 3 * frame.size for box in self._pictures):
            return None
        marks = self._text_in(frame.box)
        if len(marks) > 1 or any(glyph.text not in _MARKS for _, glyph in marks):
            return None
        row = [one for one in self._level_with(frame.box) if len(one.line.text.strip()) > 1]
        near = (one for one in row if max(one.start - frame.box[2], frame.box[0] - one.end) < REACH * one.line.size)
        label_size = min((one.line.size for one in near if any(map(str.isalnum, one.line.text))), default=0)
        return _Candidate(frame, bool(marks or frame.contents), marks, label_size, bool(row))

    def _check_boxes(self, group: list[_Candidate]) -> list[_Candidate]:
        """Returns those of a group that are check boxes, and not bullets, swatches, cells or parts of a drawing."""
        if 3 * sum(one.has_row for one in group) < 2 * len(group):
            return []
        ticked = [one for one in group if one.is_ticked]
        is_tinted = any(one.frame.is_outlined and not one.frame.is_hollow for one in ticked)
        empty = [one for one in group if not one.is_ticked and (one.frame.is_hollow or is_tinted)]
        if not ticked:
            is_large = all(one.frame.size > _LEAST_EMPTY_BOX * one.label_size for one in group)
            if len(empty) < len(group) or group[0].frame.is_round or not is_large:
                return []
        elif group[0].frame.is_round and not empty:  # Icons, since a choice leaves others unchosen.
            return []
        boxes = ticked + empty
        attached = self._drawing.attached([one.frame for one in boxes])
        boxes = [one for one, is_attached in zip(boxes, attached, strict=True) if not is_attached]
        columns = [round(one.frame.box[0]) for one in boxes]
        placed = [one for one in boxes if one.label_size or columns.count(round(one.frame.box[0])) > 1]
        return boxes if 2 * len(placed) > len(ticked + empty) else []

    def _add_marked_characters(self) -> None:
        """Adds the boxes that are characters, with a mark typed or drawn over them."""
        for one in self._lines:
            if not _EMPTY_BOX.search(one.line.text):
                continue
            for glyph in filter(_is_empty_box, self._cached_glyphs(one.line)):
                box = glyph.start, one.baseline - 0.85 * one.line.size, glyph.end, one.baseline + 0.15 * one.line.size
                marks = [(line, mark) for line, mark in self._text_in(box) if mark.text in _MARKS]
                drawn = self._drawing.within(box)
                if glyph not in self._erased.get(id(one.line), ()) and (marks or is_a_mark(drawn, box)):
                    self._used |= {id(mark.shape) for mark in drawn}
                    self._add_box(box, True, [(one.line, glyph), *marks])

    def _add_blanks(self) -> None:
        """Adds an entry for each typed blank that has text on it."""
        for one in self._lines:
            size = one.line.size
            if not _BLANK.search(one.line.text):
                continue
            row = self._between(one.baseline - _ABOVE_A_BLANK * size, one.baseline + _BELOW_A_BLANK * size)
            over = [(other.start, other.end) for other in row if not _BLANK.search(other.line.text)]
            filled = (entry.box for entry in self._entries if entry.value)
            over += [(box[0], box[2]) for box in filled if box[1] < one.baseline - MIDDLE * size < box[3]]
            if not any(start < one.end and one.start < end for start, end in over):
                continue
            glyphs = self._cached_glyphs(one.line)
            for run in _BLANK.finditer("".join(glyph.text[:1] or " " for glyph in glyphs)):
                blank = glyphs[run.start() : run.end()]
                x0, x1 = blank[0].start, blank[-1].end
                if any(x0 - size < start < x1 - size / 2 and x0 + size / 3 < end for start, end in over):
                    self._erase(one.line, blank)
                    box = x0, one.baseline - (_ABOVE_A_BLANK + MIDDLE) * size, x1, one.baseline + 0.1 * size
                    self._entries.append(Entry(box, "blank"))

    def _erase(self, line: TextLine, glyphs: Sequence[Glyph]) -> None:
        self._erased.setdefault(id(line), set()).update(glyphs)
        self._cuts.setdefault(id(line), []).append((glyphs[0].start + glyphs[-1].end) / 2)

    def _between(self, top: float, bottom: float) -> list[_Placed]:
        """Returns the lines whose baseline lies between two levels."""
        first = bisect_left(self._baselines, top)
        return self._lines[first : min(bisect_right(self._baselines, bottom), first + _MOST_LOOKED_AT)]

    def _level_with(self, box: Box) -> Iterator[_Placed]:
        near = self._between(box[1], box[3] + size_of(box))
        return (one for one in near if box[1] - 1 < one.baseline - MIDDLE * one.line.size < box[3] + 1)

    def _text_in(self, box: Box) -> list[tuple[TextLine, Glyph]]:
        """Returns the characters whose middle is in a box."""
        lines = [one.line for one in self._level_with(box) if one.start < box[2] and box[0] < one.end]
        glyphs = ((line, glyph) for line in lines for glyph in self._cached_glyphs(line) if not glyph.text.isspace())
        return [(line, glyph) for line, glyph in glyphs if box[0] < (glyph.start + glyph.end) / 2 < box[2]]

    def _cached_glyphs(self, line: TextLine) -> list[Glyph]:
        if id(line) not in self._glyphs:
            self._glyphs[id(line)] = self._glyphs_of(line)
        return self._glyphs[id(line)]


def _is_empty_box(glyph: Glyph) -> bool:
    return bool(_EMPTY_BOX.fullmatch(glyph.text))
