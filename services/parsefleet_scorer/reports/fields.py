"""Lays out the weakest fields of an extraction run."""

from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.fields import rows_by_field
from parsefleet_scorer.board.ranking import Row, is_supported
from parsefleet_scorer.render.page import Grid
from parsefleet_scorer.render.wording import UNKNOWN, rate

_FIELDS_SHOWN = 8


def weakest_fields(board: Board) -> Grid:
    """The table of each arm's accuracy on the fields that fare worst. It is empty if no value was lost."""
    fields = rows_by_field(board.report.get("by_field", []))
    weak = [key for key, by_arm in fields.items() if any(row["right"] < row["values"] for row in by_arm.values())]
    arms = [row["arm"] for row in board.report["ranking"] if is_supported(row)]
    header = ["Field", "Schema"] if any(schema is not None for schema, _ in fields) else ["Field"]
    rows = [
        [*[field, schema or ""][: len(header)], *(_accuracy(fields[schema, field].get(arm)) for arm in arms)]
        for schema, field in weak[:_FIELDS_SHOWN]
    ]
    part = f", {len(rows)} of the {len(weak):,} that lost a value" if len(weak) > len(rows) else ""
    return Grid(f"Values right in the weakest fields{part}", [*header, *arms], rows, labels=len(header))


def _accuracy(row: Row | None) -> str:
    return f"{rate(row['accuracy'])} of {row['values']:,}" if row else UNKNOWN
