"""A report for programs and spreadsheets."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from parsefleet.spreadsheets import as_cell


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False, indent=2) + "\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    """Nested fields are left to the JSON."""
    flat = list(map(_flat, rows))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in flat for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: as_cell(value) for name, value in row.items()} for row in flat)
    return text.getvalue()


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if name.endswith(("ci95", "ci90")):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif not isinstance(value, dict | list | tuple):
            flat[name] = value
    return flat
