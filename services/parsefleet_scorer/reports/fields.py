"""Lays out an extraction run's accuracy by field."""

from collections import defaultdict

from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.fields import rows_by_field
from parsefleet_scorer.board.ranking import Row, is_supported
from parsefleet_scorer.render.page import Grid
from parsefleet_scorer.render.wording import UNKNOWN, rate
from parsefleet_suites.suite import WHOLLY_RIGHT

_WEAKEST_SHOWN = 8
_MOST_SHOWN = 40

_Fields = dict[tuple[str | None, str], dict[str, Row]]


def leads_with_fields(board: Board) -> bool:
    """Whether the table of fields comes before the board. A private report has no such table."""
    return "by_field" in board.report and any(column.key == WHOLLY_RIGHT for column in board.scores.columns)


def all_fields(board: Board) -> Grid:
    """The table of each arm's share of wholly right documents, and its accuracy on each field, the weakest first."""
    fields = rows_by_field(board.report["by_field"])
    shown = dict(list(fields.items())[:_MOST_SHOWN])
    part = f", the weakest {len(shown)} of {len(fields):,}" if len(fields) > len(shown) else ""
    grid = _grid(board, f"Accuracy by field{part}", shown)
    whole = [_wholly_right(board, arm) for arm in grid.header[1:]]
    return Grid(grid.title, grid.header, [["Documents wholly right", *whole], *grid.rows])


def weakest_fields(board: Board) -> Grid:
    """The table of each arm's accuracy on the fields that fare worst. It is empty if no value was lost."""
    fields = rows_by_field(board.report.get("by_field", []))
    weak = [key for key, by_arm in fields.items() if any(row["right"] < row["values"] for row in by_arm.values())]
    shown = {key: fields[key] for key in weak[:_WEAKEST_SHOWN]}
    part = f", {len(shown)} of the {len(weak):,} that lost a value" if len(weak) > len(shown) else ""
    return _grid(board, f"Values right in the weakest fields{part}", shown)


def field_columns(board: Board) -> dict[str, Row]:
    """Each arm's accuracy on each field, as further columns of its row in a CSV."""
    columns: dict[str, Row] = defaultdict(dict)
    for row in sorted(board.report["by_field"], key=lambda row: row["field"]):
        columns[row["arm"]][f"{row['field']} accuracy"] = row["accuracy"]
    return columns


def _grid(board: Board, title: str, fields: _Fields) -> Grid:
    arms = [row["arm"] for row in board.report["ranking"] if is_supported(row)]
    header = ["Field", "Schema"] if any(schema is not None for schema, _ in fields) else ["Field"]
    rows = [
        [*[field, schema or ""][: len(header)], *(_accuracy(by_arm.get(arm)) for arm in arms)]
        for (schema, field), by_arm in fields.items()
    ]
    return Grid(title, [*header, *arms], rows, labels=len(header))


def _accuracy(row: Row | None) -> str:
    return f"{rate(row['accuracy'])} of {row['values']:,}" if row else UNKNOWN


def _wholly_right(board: Board, arm: str) -> str:
    documents = sum(case.fields[WHOLLY_RIGHT] is not None for case in board.arm(arm).cases)
    return f"{rate(board.rows[arm][WHOLLY_RIGHT])} of {documents:,}" if documents else UNKNOWN
