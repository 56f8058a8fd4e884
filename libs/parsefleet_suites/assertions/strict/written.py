"""A table as it was written, before its spans are expanded. `start` and `end` are offsets in the Markdown."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class WrittenCell:
    text: str
    is_heading: bool
    row_span: int = 1
    """0 runs to the last row."""
    column_span: int = 1


@dataclass(slots=True)
class WrittenRow:
    start: int
    end: int
    cells: list[WrittenCell] = field(default_factory=list)


@dataclass(slots=True)
class WrittenTable:
    start: int
    end: int
    rows: list[WrittenRow] = field(default_factory=list)
