"""A table as cells that know their neighbours. A spanning cell is one cell in several slots."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

_HEADING_DIRECTIONS = {"top_heading": "up", "left_heading": "left"}


@dataclass(eq=False)
class Node:
    text: str
    is_heading: bool
    row_source: str
    """Its row in the raw Markdown."""
    links: dict[str, dict["Node", None]] = field(default_factory=lambda: defaultdict(dict), repr=False)
    """By direction. The inner dictionaries are sets that keep their order."""

    def related(self, relation: str) -> list["Node"]:
        if relation not in _HEADING_DIRECTIONS:
            return list(self.links[relation])
        direction = _HEADING_DIRECTIONS[relation]
        reached, seen = [self], {self}
        for node in reached:
            fresh = [other for other in node.links[direction] if other not in seen]
            seen.update(fresh)
            reached.extend(fresh)
        headings = [node for node in reached[1:] if node.is_heading]
        return headings or [node for node in reached[1:] if not node.links[direction]]


def link(slots: Mapping[tuple[int, int], Node]) -> list[Node]:
    """Takes cells by (row, column). A link passes over the slots that a short row leaves vacant."""
    rows, columns = defaultdict(list), defaultdict(list)
    for row, column in sorted(slots):
        rows[row].append(slots[row, column])
        columns[column].append(slots[row, column])
    _link_along(rows.values(), "left", "right")
    _link_along(columns.values(), "up", "down")
    return list(dict.fromkeys(slots.values()))


def _link_along(lines: Iterable[list[Node]], back: str, forth: str) -> None:
    for line in lines:
        for first, second in pairwise(line):
            if first is not second:
                first.links[forth][second] = None
                second.links[back][first] = None
