"""Tells the text of a chart from other text: its numbers, and the scale of an axis."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import Box, around, holds_middle
from parsefleet_strike.page import Line

_VALUE = re.compile(r"\s*[($€£¥]?([-−–+]?)[$€£¥]?(\d[\d,. ]*?) ?(?:%|[kKMB]|bn|m)?\)?(?: ?\([\d.,]+%\))?\s*")
_THOUSANDS = re.compile(r"[ ,](?=\d{3}(?!\d))")
_FEWEST_TICKS = 4
_FEWEST_BARS = 3
_LONGEST_STEP = 12  # In font sizes.
_YEARS = (1800, 2200)


def value_of(line: Line) -> float | None:
    """Returns the number that is all of a line, such as `1,200` or `35%`."""
    match = _VALUE.fullmatch(line.text)
    try:
        size = float(_THOUSANDS.sub("", match[2]).replace(",", ".")) if match else None
    except ValueError:
        return None
    return -size if size and match and match[1] not in "+" else size


def scales(lines: Sequence[Line]) -> Iterator[Box]:
    """Yields the box of each upright scale: a column of numbers that fall by even steps, evenly spaced."""
    numbers = [(line, value) for line in lines if (value := value_of(line)) is not None]
    columns: list[list[tuple[Line, float]]] = []
    for line, value in sorted(numbers, key=lambda number: number[0].end):
        if not columns or line.end - columns[-1][0][0].end > line.size:
            columns.append([])
        columns[-1].append((line, value))
    for column in columns:
        column.sort(key=lambda number: number[0].baseline)
        run: list[Line] = []
        last_drop = last_step = 0.0
        for (above, more), (below, less) in pairwise(column):
            drop, step = more - less, below.baseline - above.baseline
            is_tick = drop > 0 and step < _LONGEST_STEP * above.size and not _YEARS[0] < less == more - 1 < _YEARS[1]
            if run and is_tick and abs(drop - last_drop) < 0.02 * drop and abs(step - last_step) < 0.3 * above.size:
                run.append(below)
            else:
                if len(run) >= _FEWEST_TICKS:
                    yield around(line.box for line in run)
                run = [above, below] if is_tick else []
            last_drop, last_step = drop, step
        if len(run) >= _FEWEST_TICKS:
            yield around(line.box for line in run)


def has_rows_beside(scale: Box, lines: Sequence[Line], right: float) -> bool:
    """Whether most numbers of a scale have text level with them, as far as `right`, as in a table."""
    ticks = [line for line in lines if scale[0] <= line.start <= line.end <= scale[2]]
    ticks = [tick for tick in ticks if scale[1] < tick.baseline < scale[3]]
    levels = {round(line.baseline) + slack for line in lines if scale[2] < line.start < right for slack in (-1, 0, 1)}
    return sum(round(tick.baseline) in levels for tick in ticks) > 0.7 * len(ticks)


def row_names(chart: Box, lines: Sequence[Line]) -> list[Box]:
    """Returns the boxes of the names that stand in a column left of level bars, however far: one for each value."""
    levels = {round(line.baseline) for line in lines if holds_middle(chart, line.box) and value_of(line) is not None}
    named = {round(line.baseline) for line in lines if holds_middle(chart, line.box) and value_of(line) is None}
    before = sorted((line for line in lines if line.end < chart[0]), key=lambda line: line.end)
    nearest = {round(line.baseline) + slack: line for line in before for slack in (-1, 0, 1)}
    names = [nearest[level] for level in levels - named if level in nearest]
    if len(names) < max(_FEWEST_BARS, len(levels)):
        return []
    is_column = max(line.start for line in names) < min(line.end for line in names)
    return [line.box for line in names] if is_column else []
