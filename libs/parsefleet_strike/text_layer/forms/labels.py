"""Joins each check box and each entry to its label, so that no reading of columns can part them.

A filled form draws its answers last, or beside the page's own text.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet.text.markup import Span, merged
from parsefleet.text.words import reads_right_to_left
from parsefleet_strike.page import CHECK_BOXES, TICKED, UNTICKED, Line

# In font sizes.
MIDDLE = 0.33
"""How far above its baseline the middle of a line is."""
REACH = 4
"""The furthest that a label stands from its box."""
_NEAR = 2
_FURTHEST_BLANK = 12
_FURTHEST_ABOVE_OR_BELOW = 1.2
# In points.
_USUAL_SIZE = 10
_BORDER = 2.5
_LONGEST_CAPTION = 60  # Characters.
_PROMPTS = (":", "?", "：", "？")
_PUNCTUATION = tuple(".,;:)%")


class CheckBox(NamedTuple):
    box: Box
    is_ticked: bool


class Entry(NamedTuple):
    """A place for an answer."""

    box: Box
    kind: Literal["entry", "typed", "blank"]
    value: str = ""
    """Its text, if that is not among the page's lines."""
    whole_value: str = ""
    """Its text, of which the page's lines may hold only the start."""


def with_labels(
    lines: list[Line], boxes: Sequence[CheckBox], entries: Sequence[Entry], rules: Sequence[Box]
) -> list[Line]:
    """Returns the lines with the boxes and entries among them."""
    texts = [_text(line) for line in lines]
    prompts = [line for line, text in zip(lines, texts, strict=True) if rules and text.endswith(_PROMPTS)]
    characters = [line for line, text in zip(lines, texts, strict=True) if len(text) == 1 and text in CHECK_BOXES]
    if not (boxes or entries or prompts or characters):
        return lines
    sheet = _Sheet(lines, rules)
    sheet.add_boxes(boxes, characters)
    # A blank knows its place in the sentence, so it comes before a field that lies over it.
    sheet.add_entries([*sorted(entries, key=lambda entry: entry.kind != "blank"), *sheet.drawn_blanks(prompts)])
    return sheet.lines()


class _Sheet:
    """A page's lines, while they are being joined."""

    def __init__(self, lines: list[Line], rules: Sequence[Box]) -> None:
        self._lines = lines
        self._by_level = sorted((line for line in lines if not (line.is_turned or line.is_watermark)), key=_middle)
        self._levels = [_middle(line) for line in self._by_level]
        self._uprights = sorted(rule for rule in rules if rule[3] - rule[1] > rule[2] - rule[0])
        self._level_rules = sorted((rule for rule in rules if rule[3] - rule[1] <= rule[2] - rule[0]), key=_top)
        self._gone: set[int] = set()
        self._answered: set[int] = set()
        self._following: dict[int, list[Line]] = {}
        """By a line's id: the answers without a label that come next after it."""
        self._hosts: dict[int, Line] = {}
        self._loose: list[Line] = []

    def lines(self) -> list[Line]:
        placed = (one for line in self._lines for one in (line, *self._following.get(id(line), ())))
        return [line for line in placed if id(line) not in self._gone] + self._loose

    def add_boxes(self, boxes: Sequence[CheckBox], characters: Sequence[Line]) -> None:
        """Joins boxes to their labels. `characters` are the lines that are a box and no more."""
        self._gone |= {id(line) for line in characters}
        places = [(_box_of(line), line.spans) for line in characters]
        places += [(box, [Span(TICKED if is_ticked else UNTICKED, False)]) for box, is_ticked in boxes]
        rows: list[list[tuple[Box, list[Span]]]] = []
        for place in sorted(places, key=lambda place: place[0][1] + place[0][3]):
            if not rows or (place[0][1] + place[0][3]) / 2 > rows[-1][0][0][3]:
                rows.append([])
            rows[-1].append(place)
        for row in rows:
            row.sort()
            outlines = [box for box, _ in row]
            labels = list(self._labels(outlines))
            if self._is_a_grid(outlines, labels):
                labels = [None] * len(row)
            for (box, spans), label in zip(row, labels, strict=True):
                mark = self._line_at(box, spans)
                if label is None:
                    self._place(mark, box)
                    continue
                if all(span.struck for span in label.spans if span.text.strip()):
                    mark.spans = [Span(span.text, True) for span in spans]
                self._join(label, mark)
                label.ends_a_field = mark.start > label.start

    def _labels(self, row: Sequence[Box]) -> Iterator[Line | None]:
        """Yields the label of each box of a row. Boxes with only a label between them have theirs on the same side."""
        chains: list[list[tuple[Box, Line | None, Line | None]]] = []
        for at, box in enumerate(row):
            left, right = self._beside(box, -1, REACH), self._beside(box, 1, REACH)
            left = None if left and at and left.end < row[at - 1][0] + 1 else left
            right = None if right and at + 1 < len(row) and right.start > row[at + 1][2] - 1 else right
            if not (chains and left and chains[-1][-1][2] is left):
                chains.append([])
            chains[-1].append((box, left, right))
        for chain in chains:
            first, last = chain[0][1], chain[-1][2]
            if first and last:
                lefts = sum(box[0] - left.end for box, left, _ in chain if left)
                rights = sum(right.start - box[2] for box, _, right in chain if right)
                is_left = lefts + len(chain) * first.size / 2 < rights and not _text(first).endswith(_PROMPTS)
            else:
                is_left = first is not None
            yield from (left if is_left else right for _, left, right in chain)

    def _is_a_grid(self, row: Sequence[Box], labels: Sequence[Line | None]) -> bool:
        """Whether a row's boxes stand under headings, such as Yes and No. Text beside them then labels them all."""
        texts = self._between(row[0][1], row[0][3])
        return any(
            None in labels[at : at + 2] and not any(left[0] < line.start < right[0] for line in texts)
            for at, (left, right) in enumerate(pairwise(row))
        )

    def drawn_blanks(self, prompts: Sequence[Line]) -> list[Entry]:
        """Returns an entry for each rule that begins after a prompt, at its foot, and has a text written on it.

        One alone may be chance: a rule in the next column.
        """
        entries = []
        for line in prompts:
            rules = self._rules_between(line.baseline - line.size / 4, line.baseline + line.size)
            after = [rule for rule in rules if line.end - 1 < rule[0] < line.end + _FURTHEST_BLANK * line.size]
            if after and not any(rule[0] < line.end - 1 and line.start < rule[2] for rule in rules):
                x0, y, x1, _ = min(after)
                box = x0, line.baseline - 1.2 * line.size, x1, y
                if len(written := self._within(box)) == 1 and written[0].end < x1 - line.size:  # No underline.
                    entries.append(Entry(box, "typed"))
        return entries if len(entries) > 1 else []

    def add_entries(self, entries: Sequence[Entry]) -> None:
        """Joins entries to their labels."""
        values = [self._line_at(entry.box, [Span(entry.value, False)]) for entry in entries if entry.value]
        self._by_level = sorted(self._by_level + values, key=_middle)
        self._levels = [_middle(line) for line in self._by_level]
        contents = []
        for entry in entries:
            found = [line for line in self._within(entry.box) if id(line) not in self._answered]
            self._answered |= {id(line) for line in found}
            contents.append(found)
        fields = [entry.box for entry in entries if entry.kind == "entry"]
        for entry, found in sorted(zip(entries, contents, strict=True), key=lambda pair: pair[0].box[0]):
            if not found:
                continue
            label = self._label_of(entry, found[0], fields)
            if label is None and entry.kind == "typed":
                continue
            self._gone |= {id(line) for line in found}
            answer = self._line_at(entry.box, _answer(found, entry.whole_value), like=found[0])
            if label is None:
                self._place(answer, entry.box)
                continue
            self._join(label, answer, is_beside=entry.box[0] > label.end - label.size or _is_level(label, entry.box))
            label.ends_a_field = True
            if entry.kind == "blank":
                label.end = max(label.end, entry.box[2])
                if rest := self._beside(entry.box, 1, 1):
                    self._go_on(label, rest)

    def _label_of(self, entry: Entry, answer: Line, fields: Sequence[Box]) -> Line | None:
        """Returns the text before an entry, or else the caption above or below it."""
        x0, y0, x1, y1 = entry.box
        first_row = x0, y0, x1, min(y1, max(answer.baseline, y0 + answer.size) + answer.size / 2)
        left = self._beside(first_row, -1, math.inf) or self._beside(entry.box, -1, math.inf)
        if left and any(_are_level(box, entry.box) and left.end <= box[0] + 1 < x0 - 1 for box in fields):
            left = None
        gap = (x0 - left.end) / left.size if left else math.inf
        if left and entry.kind == "blank" and gap < REACH:
            return left
        if left and not left.ends_a_field and _text(left).endswith(_PROMPTS):
            return left
        if entry.kind == "typed":
            return None
        if left and not left.ends_a_field and gap < _NEAR:
            return left
        is_alone = entry.kind == "entry" and not any(_are_level(box, entry.box) and box != entry.box for box in fields)
        return self._caption(entry.box, fields) or (left if is_alone else None)

    def _caption(self, box: Box, fields: Sequence[Box]) -> Line | None:
        """Returns the nearest short line just above or below a field. That of a column of fields is its heading."""
        x0, y0, x1, y1 = box
        found = []
        for line in self._between(y0 - 3 * _USUAL_SIZE, y1 + 3 * _USUAL_SIZE):
            gap = max(y0 - line.baseline - 0.2 * line.size, line.baseline - 0.75 * line.size - y1)
            is_aligned = x0 - line.size < line.start and line.end < x1 + line.size
            is_free = not line.ends_a_field and id(line) not in self._answered and len(_text(line)) <= _LONGEST_CAPTION
            if is_free and is_aligned and -line.size / 2 < gap < _FURTHEST_ABOVE_OR_BELOW * line.size:
                found.append((gap, line))
        if not found:
            return None
        caption = min(found, key=lambda pair: pair[0])[1]
        is_stacked = any(abs(other[0] - x0) < 1 and 0 < other[1] - y0 < y1 - y0 + caption.size for other in fields)
        is_heading = self._has_upright(x0 - caption.size, caption.start, _middle(caption)) and any(
            rule[0] < caption.end and caption.start < rule[2] for rule in self._rules_between(caption.baseline, y0 + 1)
        )
        return None if is_stacked or is_heading else caption

    def _join(self, label: Line, answer: Line, is_beside: bool = True) -> None:
        """Adds a box or an entry to its label, on the side on which it is read."""
        is_first = is_beside and (answer.start < label.start) != reads_right_to_left(_text(label))
        label.spans = _run_together([answer, label] if is_first else [label, answer])
        label.spaces = ()  # No table may part them.
        if is_beside:
            label.start, label.end = min(label.start, answer.start), max(label.end, answer.end)

    def _go_on(self, label: Line, rest: Line) -> None:
        """Adds the rest of a sentence to the part that ends in a filled blank."""
        self._join(label, rest)
        label.ends_a_field = False
        self._gone.add(id(rest))

    def _place(self, answer: Line, box: Box) -> None:
        """Puts an answer that has no label of its own after the text of its row, as a table's cell is."""
        row = [line for line in self._between(box[1], box[3]) if id(line) not in self._answered]
        before = max((line for line in row if line.end <= box[0] + 1), key=lambda line: line.end, default=None)
        if before and box[3] - box[1] < 3 * before.size:
            answer.baseline = before.baseline
        above = self._by_level[: bisect_right(self._levels, box[3])]
        anchor = before or next((line for line in reversed(above) if id(line) not in self._answered), None)
        (self._following.setdefault(id(anchor), []) if anchor else self._loose).append(answer)

    def _line_at(self, box: Box, spans: list[Span], like: Line | None = None) -> Line:
        """Makes a line for what a box holds."""
        if like:
            end = max(like.end, min(box[2], like.start + len(spans[0].text) * like.size / 2))
            return Line(spans, like.start, end, like.baseline, like.size, like.bold, fonts=like.fonts)
        size = min((line.size for line in self._between(box[1], box[3])), default=_USUAL_SIZE)
        end = min(box[2], box[0] + max(len(spans[0].text) / 2, 3) * size)
        return Line(spans, box[0], end, min((box[1] + box[3]) / 2, box[1] + size) + MIDDLE * size, size)

    def _beside(self, box: Box, side: int, reach: float) -> Line | None:
        """Returns the nearest line on the left (-1) or right (1) of a box, with no rule between them."""
        found = []
        for line in self._between(box[1] - _USUAL_SIZE / 3, box[3] + _USUAL_SIZE / 3):
            gap = box[0] - line.end if side < 0 else line.start - box[2]
            if -line.size / 2 < gap < reach * line.size and id(line) not in self._answered:
                is_off = not box[1] <= _middle(line) <= box[3]
                found.append(((is_off, round(gap / line.size), line.baseline), line))
        if not found:
            return None
        line = min(found, key=lambda pair: pair[0])[1]
        start, end = (line.end, box[0] - _BORDER) if side < 0 else (box[2] + _BORDER, line.start)
        # A rule at the very edge of a field may be its own, unless the text is in a cell too.
        floors = self._rules_between(line.baseline, max(box[3], line.baseline) + line.size)
        has_floor = any(rule[0] < (line.start + line.end) / 2 < rule[2] for rule in floors)
        is_in_a_cell = has_floor and self._has_upright(start, end + _BORDER + 1, _middle(line))
        return None if is_in_a_cell or self._has_upright(start, end, _middle(line)) else line

    def _within(self, box: Box) -> list[Line]:
        """Returns the lines that begin in a box, in order."""
        found = (line for line in self._between(box[1], box[3]) if box[0] - line.size < line.start < box[2] - 1)
        inside = (line for line in found if line.end > box[0] + 1)
        return sorted(inside, key=lambda line: (round(line.baseline), line.start))

    def _between(self, top: float, bottom: float) -> list[Line]:
        """Returns the lines whose middle lies between two levels."""
        near = self._by_level[bisect_left(self._levels, top) : bisect_right(self._levels, bottom)]
        return [line for line in near if id(line) not in self._gone]

    def _rules_between(self, top: float, bottom: float) -> list[Box]:
        rules = self._level_rules
        return rules[bisect_left(rules, top, key=_top) : bisect_right(rules, bottom, key=_top)]

    def _has_upright(self, start: float, end: float, level: float) -> bool:
        near = self._uprights[bisect_left(self._uprights, (start,)) : bisect_right(self._uprights, (end,))]
        return any(rule[1] < level < rule[3] for rule in near)


def _answer(lines: Sequence[Line], whole_value: str) -> list[Span]:
    """Returns an entry's text. A field that is too small for its words scrolls, and shows only the first."""
    spans = _run_together(lines)
    shown, whole = "".join("".join(span.text for span in spans).split()), "".join(whole_value.split())
    is_start = whole != shown and whole.startswith(shown) and any(map(str.isalpha, whole))  # A figure may be rounded.
    return [Span(whole_value, False)] if is_start and not any(span.struck for span in spans) else spans


def _run_together(lines: Sequence[Line]) -> list[Span]:
    """Joins the texts of lines with single spaces."""
    spans = list(lines[0].spans)
    for line in lines[1:]:
        spans[-1] = Span(spans[-1].text.rstrip(), spans[-1].struck)
        first = Span(line.spans[0].text.lstrip(), line.spans[0].struck)
        is_attached = first.text.startswith(_PUNCTUATION) and not first.text[1:2].isalnum()
        spans += [Span("" if is_attached else " ", spans[-1].struck and first.struck), first, *line.spans[1:]]
    return merged(spans)


def _text(line: Line) -> str:
    return line.text.strip()


def _middle(line: Line) -> float:
    return line.baseline - MIDDLE * line.size


def _top(box: Box) -> float:
    return box[1]


def _box_of(line: Line) -> Box:
    return line.start, _middle(line) - line.size / 2, line.end, _middle(line) + line.size / 2


def _is_level(line: Line, box: Box) -> bool:
    return box[1] <= _middle(line) <= box[3]


def _are_level(first: Box, second: Box) -> bool:
    return first[1] < (second[1] + second[3]) / 2 < first[3]
