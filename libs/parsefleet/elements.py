"""A parser's own list of elements, as DocFailBench's predictions have them, read as blocks."""

import math
from collections.abc import Mapping

from parsefleet.v1.records_pb2 import Block

_LARGEST_INT32 = 2**31 - 1


def read_elements(value: object) -> list[Block]:
    """Takes any JSON. The format declares no unit, so coordinates are kept exactly as they came."""
    return [_block(element) for element in value if isinstance(element, dict)] if isinstance(value, list) else []


def bounding_box(coordinates: object) -> list[float]:
    """Around a flat list of x and y. Empty unless they are all finite numbers, and enclose an area."""
    numbers = finite_numbers(coordinates)
    if not numbers or len(numbers) % 2:
        return []
    across, down = numbers[::2], numbers[1::2]
    return _with_area([min(across), min(down), max(across), max(down)])


def finite_numbers(value: object) -> list[float]:
    """All of the list, or none of it."""
    if not isinstance(value, list) or any(isinstance(one, bool) or not isinstance(one, int | float) for one in value):
        return []
    try:
        return [float(one) for one in value] if all(map(math.isfinite, value)) else []
    except OverflowError:
        return []


def storable(text: object) -> str:
    """JSON can hold half of a surrogate pair, and a record cannot."""
    return text.encode(errors="replace").decode() if isinstance(text, str) else ""


def _block(element: Mapping[str, object]) -> Block:
    text, polygon = element.get("text"), finite_numbers(element.get("poly"))
    return Block(
        kind=storable(element.get("type")),
        markdown=storable(str(text) if isinstance(text, int | float) else text),
        page=_page(element.get("page")),
        box=_with_area(finite_numbers(element.get("bbox"))) or (bounding_box(polygon) if len(polygon) >= 6 else []),
    )


def _page(value: object) -> int:
    (number,) = finite_numbers([value]) or [1.0]
    return int(number) if number.is_integer() and 1 <= number <= _LARGEST_INT32 else 1


def _with_area(box: list[float]) -> list[float]:
    return box if len(box) == 4 and box[2] > box[0] and box[3] > box[1] else []
