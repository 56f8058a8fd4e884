"""How strict scoring compares texts and reads tables."""

from collections import defaultdict
from dataclasses import dataclass

from fuzzysearch import find_near_matches
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from parsefleet_suites.assertions.checks import Transcript
from parsefleet_suites.assertions.olmocr.text import per_page
from parsefleet_suites.assertions.strict.tables import Cell, read_tables
from parsefleet_suites.assertions.strict.text import fold, occurrences

_STEPS = {
    "up": (-1, 0),
    "down": (1, 0),
    "left": (0, -1),
    "right": (0, 1),
    "top_heading": (-1, 0),
    "left_heading": (0, -1),
}


@dataclass(frozen=True, eq=False)
class _GridCell:
    text: str
    row_source: str
    slots: list[tuple[int, int]]
    grid: dict[tuple[int, int], "_GridCell"]

    def related(self, relation: str) -> list["_GridCell"]:
        """Any cell straight above or to the left may be a heading, since a pipe table can mark only one row as such."""
        down, right = _STEPS[relation]
        reached: dict[_GridCell, None] = {}
        for row, column in self.slots:
            while (cell := self.grid.get((row := row + down, column := column + right))) and cell is not self:
                reached[cell] = None
                if not relation.endswith("_heading"):
                    break
        return list(reached)


@per_page
def _cells(transcript: Transcript) -> list[_GridCell]:
    cells = []
    for table in read_tables(transcript.markdown):
        places: dict[Cell, list[tuple[int, int]]] = defaultdict(list)
        for row, line in enumerate(table.grid):
            for column, cell in enumerate(line):
                places[cell].append((row, column))
        grid: dict[tuple[int, int], _GridCell] = {}
        for cell, slots in places.items():
            cells.append(_GridCell(fold(cell.text, case_sensitive=True), cell.row_source, slots, grid))
            grid.update(dict.fromkeys(slots, cells[-1]))
    return cells


@per_page
def _folded_page(transcript: Transcript, case_sensitive: bool) -> str:
    return fold(transcript.markdown, case_sensitive)


class Strict:
    def fold(self, text: str, case_sensitive: bool = True) -> str:
        return fold(text, case_sensitive)

    def page(self, transcript: Transcript, case_sensitive: bool = True) -> str:
        return _folded_page(transcript, case_sensitive)

    def contains(self, within: str, text: str, max_diffs: int) -> bool:
        if not max_diffs:
            return bool(occurrences(text, within))
        # With the padding every window is as long as the text, so the ratio counts the text's characters in it.
        padding = "\0" * len(text)
        matched = round(fuzz.partial_ratio(text, padding + within + padding) / 100 * len(text))
        return matched >= max(len(text) - max_diffs, 1)

    def starts(self, within: str, text: str, max_diffs: int) -> list[int]:
        if not max_diffs:
            return occurrences(text, within)
        return [match.start for match in find_near_matches(text, within, max_l_dist=min(max_diffs, len(text) // 2))]

    def cells(self, transcript: Transcript, html_only: bool) -> list[_GridCell]:
        """Pipe tables count even where a test asks for HTML."""
        return _cells(transcript)

    def is_cell(self, cell: str, text: str, max_diffs: int) -> bool:
        return Levenshtein.distance(text, cell) <= min(max_diffs, len(text) // 2)
