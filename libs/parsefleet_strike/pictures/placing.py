"""Puts what was read from pixels together with a page's own text, which is always kept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from parsefleet.pdf.geometry import Box, area, around, common, gap, holds_middle, inverse, moved
from parsefleet_strike.page import Line, Page

_SAME_PLACE = 0.4  # Of a line's box.
_MOST_TYPED_LABELS = 120  # In characters. With more over it, a picture is a background.
_TITLE = 1.5  # Times the size of a figure's own labels.


class PictureText(NamedTuple):
    """What one picture holds, in the frame of its page."""

    lines: Sequence[Line] = ()
    rules: Sequence[Box] = ()
    is_figure: bool = False
    """Its lines are labels, and neither running text nor a table."""
    is_doubtful: bool = False
    """Much of its text could not be read."""


def with_pictures(page: Page, texts: Sequence[PictureText]) -> Page:
    """Returns the page with its pictures' lines, rules and figures."""
    lines, rules, figures = list(page.lines), list(page.rules), list(page.figures)
    for text in texts:
        if not (new := _not_yet_read(text.lines, lines)):
            continue
        box = around(line.box for line in new)
        over = [line for line in lines if not line.is_watermark and holds_middle(box, line.box)]
        has_title = any(line.size > _TITLE * max(label.size for label in new) for line in over)
        if text.is_figure and not has_title and sum(len(line.text) for line in over) <= _MOST_TYPED_LABELS:
            joined = [figure for figure in figures if area(common(figure, box))]
            figures = [*(figure for figure in figures if figure not in joined), around([box, *joined])]
        # The stems and bars of letters that are drawn as curves were taken for rules.
        rules = [rule for rule in rules if not any(_is_stroke_of(rule, line) for line in new)] + list(text.rules)
        # Layout goes by the order of drawing too, so they come after the line that stands over them.
        above = [
            at for at, line in enumerate(lines) if line.baseline < box[1] and box[0] < line.end and line.start < box[2]
        ]
        at = max(above, key=lambda at: (lines[at].baseline, at), default=-1) + 1
        lines[at:at] = new
    is_doubtful = any(text.is_doubtful for text in texts)
    return replace(page, lines=lines, rules=rules, figures=figures, has_unread_picture=False, is_doubtful=is_doubtful)


def with_typed_text(scan: Page, typed: Page) -> Page:
    """Returns a scan with the visible text that lies over and around it, such as a stamp."""
    to_scan = inverse(scan.to_shown)
    lines = []
    for line in typed.lines:
        ends = ((line.start, line.baseline), (line.end, line.baseline))
        (x0, y0), (x1, y1) = (moved(moved(point, typed.to_shown), to_scan) for point in ends)
        is_turned = line.is_turned or abs(y1 - y0) > x1 - x0
        start, end = min(x0, x1), max(x0, x1)
        lines.append(replace(line, start=start, end=max(end, start + 1), baseline=(y0 + y1) / 2, is_turned=is_turned))
    # Text that repeats the scan's own is an OCR layer that shows, and has no strikes.
    lines = [line for line in lines if not any(_repeats(line, other) for other in scan.lines)]
    return replace(scan, lines=sorted([*scan.lines, *lines], key=lambda line: line.baseline)) if lines else scan


def _is_stroke_of(rule: Box, line: Line) -> bool:
    return max(rule[2] - rule[0], rule[3] - rule[1]) < 1.2 * line.size and gap(rule, line.box) < 0


def _repeats(line: Line, other: Line) -> bool:
    return area(common(line.box, other.box)) > 0 and line.text.strip() in other.text


def _not_yet_read(lines: Sequence[Line], known: Sequence[Line]) -> list[Line]:
    """Returns the lines that lie under no known one. A picture may be the shadow of a text, or a copy of it."""
    if not lines:
        return []
    whole = around(line.box for line in lines)
    boxes = [line.box for line in known if not line.is_watermark and area(common(whole, line.box))]
    return [line for line in lines if sum(area(common(line.box, box)) for box in boxes) < _SAME_PLACE * area(line.box)]
