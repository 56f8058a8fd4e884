"""Which of an output's tables a `table_index` means, when a spurious table may have pushed it back."""

from collections.abc import Callable
from typing import NamedTuple

from parsefleet_suites.assertions.strict.tables import Table


class Row(NamedTuple):
    cells: list[str]
    source: str


class FoldedTable:
    def __init__(self, table: Table, fold: Callable[[str], str]) -> None:
        self.source = table.source
        self.column_count = len(table.grid[0])
        self.rows = [
            # The last cell that was written is the least likely to hang down from another row.
            Row([fold(cell.text) for cell in row], next((c.row_source for c in reversed(row) if c.row_source), ""))
            for row in table.grid
        ]
        self.texts = {text for row in self.rows for text in row.cells if text}
        self.header = {text for text in self.rows[0].cells if text}
        # Upstream drops blank rows from pipe tables alone, so a case may have counted them or not.
        self.readings = self.rows, [row for row in self.rows if any(text.strip("-:") for text in row.cells)]


def meant_by_text(tables: list[FoldedTable], index: int, text: str) -> FoldedTable:
    """The first from the index on that holds the text anywhere. So a second, rearranged copy gets no second chance."""
    holder = next((place for place in range(index, len(tables)) if text in tables[place].texts), index)
    return tables[holder if _could_be_pushed_back(tables, index, holder) else index]


def meant_by_place(tables: list[FoldedTable], index: int) -> list[FoldedTable]:
    """With no text to know it by: the table at the index, and the next unless that is much the same."""
    pair = tables[index : index + 2]
    if len(pair) == 2 and (
        _overlap(pair[0].texts, pair[1].texts) or not _could_be_pushed_back(tables, index, index + 1)
    ):
        return pair[:1]
    return pair


def _could_be_pushed_back(tables: list[FoldedTable], index: int, place: int) -> bool:
    """An earlier table with its header or its cells is a sibling, and is not spurious."""
    table = tables[place]
    return index >= sum(
        _overlap(earlier.header, table.header) or _overlap(earlier.texts, table.texts) for earlier in tables[:place]
    )


def _overlap(texts: set[str], others: set[str]) -> bool:
    return bool(shared := texts & others) and 2 * len(shared) >= min(len(texts), len(others))
