"""Whether an element's box says where a text is. The element may be the text's own line, or a block around it."""

from parsefleet.pdf.page import Box
from parsefleet_suites.assertions.checks import Element
from parsefleet_suites.assertions.strict.tables import read_tables

_A4_AREA = 595 * 842
_MAX_BLOCK_AREA = 0.5 * _A4_AREA
_MAX_TABLE_AREA = 0.8 * _A4_AREA
_MIN_AREA_PER_CHARACTER = 16
# In squares as high as the target's line. A sparse table needs about 20.
_MAX_SQUARES_PER_CHARACTER = 25
# A short heading's block may be as wide as its column.
_LEAST_COUNTED_CHARACTERS = 10
_ALWAYS_FAIR_RATIO = 2
_CORNER_POINTS = 5


def locates(element: Element, text: str, target: Box) -> bool:
    if (box := element.box) is None:
        return False
    shared = max(box[0], target[0]), max(box[1], target[1]), min(box[2], target[2]), min(box[3], target[3])
    if _area(shared) < min(_area(box), _area(target)) / 2:
        return False
    if _area(box) < min(_area(target) / 2, _MIN_AREA_PER_CHARACTER * len(text)):
        return False
    return _area(box) <= _ALWAYS_FAIR_RATIO * _area(target) or _is_fair_block(element.text, box, target)


def _is_fair_block(text: str, box: Box, target: Box) -> bool:
    # The page's size is not known here, but whatever it is, the page's own box starts at the corner.
    if max(box[:2]) < _CORNER_POINTS:
        return False
    line_height = min(target[2] - target[0], target[3] - target[1])
    room = _MAX_SQUARES_PER_CHARACTER * line_height * line_height * max(len(text), _LEAST_COUNTED_CHARACTERS)
    is_table = any(table.source.strip() == text.strip() for table in read_tables(text))
    return _area(box) <= min(room, _MAX_TABLE_AREA if is_table else _MAX_BLOCK_AREA)


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
