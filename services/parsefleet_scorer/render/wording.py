"""Writes figures as reports show them to people. explorer/web/format.js does the same in the browser."""

from collections.abc import Mapping, Sequence
from typing import Any

from parsefleet.money.cost import CENTS, decimals_for, dollars
from parsefleet.text.phrases import count

UNKNOWN = "-"


def rate(value: float | None) -> str:
    """Writes a rate as a percentage. Only a perfect score reads as 100%."""
    if value is None:
        return UNKNOWN
    return "99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def rates(bounds: Sequence[float] | None) -> str:
    """Writes an interval of rates."""
    return " to ".join(map(rate, bounds)) if bounds else UNKNOWN


def change(value: float | None) -> str:
    """Writes a difference of rates in points, with its sign."""
    if value is None:
        return UNKNOWN
    return f"{100 * value:+.1f}" if value else "0.0"


def changes(bounds: Sequence[float] | None) -> str:
    """Writes an interval of differences."""
    return " to ".join(map(change, bounds)) if bounds else UNKNOWN


def gap(value: float) -> str:
    """Writes the size of a difference of rates in points, without its sign."""
    return f"{100 * abs(value):.1f}"


def points(value: float, unit: str = "point") -> str:
    return f"{100 * value:.3g} {unit}{'' if value == 0.01 else 's'}"


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:.3f} s" if value < 1 else f"{value:,.1f} s"


def cost_cells(rows: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """Writes each row's cost for 1,000 pages and for a month, with equal decimals down each column."""
    decimals = decimals_for([row["usd_per_1k_pages"] for row in rows])

    def cells(row: Mapping[str, Any]) -> list[str]:
        if row["usd_per_1k_pages"] is not None:
            return [dollars(row["usd_per_1k_pages"], decimals), dollars(row["monthly_usd"], CENTS)]
        was_run = row["cost_basis"] != "reference" and row["completion"] is not None
        return ["unknown" if was_run else UNKNOWN] * 2

    return list(map(cells, rows))


def cost_header(report: Mapping[str, Any]) -> list[str]:
    """The titles of `cost_cells`."""
    return ["Per 1k pages", f"{count(report['monthly_pages'], 'page')} a month"]


def to_type(command: str) -> str:
    return f"Next, type: {command}"


def grading(report: Mapping[str, object], *more: str) -> str:
    """The sentence that names a report's reader, judge and scoring mode."""
    models = [f"reader {report['reader']}", f"judge {report['judge']}"] if report["reader"] else []
    text = ", ".join([*models, f"{report['scoring']} scoring", *more])
    return f"{text[0].upper()}{text[1:]}."
