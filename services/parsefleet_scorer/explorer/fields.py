"""The explorer's table of fields, and the parts that list each field's lost values. Types: web/fields-data.d.ts."""

from collections import defaultdict
from typing import Any

from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.fields import rows_by_field
from parsefleet_scorer.explorer.parts import Budget, key_of, packed, size_in_file
from parsefleet_suites.suite import LostValue

_FIGURES = ("right", "wrong", "missing", "invented", "points_lost")


def fields_data(board: Board) -> list[dict[str, Any]]:
    """The fields, the weakest first. Each has a cell for each of the board's arms."""
    return [
        {
            "schema": schema,
            "field": field,
            "in_schema": next(iter(rows.values()))["in_schema"],
            "part": _part_name(schema, field),
            "cells": [[rows[arm][name] for name in _FIGURES] if arm in rows else None for arm in board.rows],
        }
        for (schema, field), rows in rows_by_field(board.report.get("by_field", [])).items()
    ]


class FieldParts:
    """Makes the part of each field in which some value was lost."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._lost: dict[str, list[tuple[str, list[LostValue]]]] = defaultdict(list)
        for score in board.scores.by_field:
            if score.lost:
                self._lost[_part_name(score.schema, score.field)].append((score.arm, score.lost))

    def part(self, name: str) -> list[tuple[str, list[LostValue]]] | None:
        return self._lost.get(name)

    def that_fit(self, budget: Budget) -> dict[str, str]:
        """Packs parts for a file, the weakest fields first, until the room is used."""
        parts = {}
        for schema, field in rows_by_field(self._board.report.get("by_field", [])):
            name = _part_name(schema, field)
            if name in self._lost:
                part = packed(self._lost[name])
                if not budget.take(size_in_file(name, part)):
                    break
                parts[name] = part
        return parts


def _part_name(schema: str | None, field: str) -> str:
    return f"field-{key_of(schema or '', field)}"
