"""Takes a run's figures from its board, at today's prices. A gauge has no arithmetic of its own, so they agree."""

import gzip
import io
import zlib
from dataclasses import dataclass

from parsefleet.errors import InputError, NotFoundError
from parsefleet.money.cost import is_paid
from parsefleet.money.prices import operators_prices
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.lanes import NO_LANE
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.board.scored import is_reviewed
from parsefleet_scorer.render.data import without_cases

COLUMNS = {
    "score": ("score", "The headline score"),
    "completion": ("completion", "The share of documents parsed"),
    "median_seconds": ("parse_seconds", "The median time of a parse"),
    "usd_per_1k_pages": ("usd_per_1k_pages", "The board's cost of 1,000 pages"),
}
"""The columns of a board that are exported, each with the name and the description of its gauges."""

Lanes = dict[str, Row]
"""An arm's row in each lane."""


@dataclass(frozen=True)
class Figures:
    """What is exported of a complete run's board."""

    rows: dict[str, Lanes]
    """By arm."""
    spend: dict[str, float]
    """The report's field of that name."""


def saved_figures(store: Store, manifest: Manifest) -> Figures | None:
    """Those of a complete run's saved report. None if it has none that still holds."""
    try:
        report = _saved_report(store, manifest)
    except InputError:
        return None
    return _figures_of(report) if report else None


def scored_figures(store: Store, run_id: str) -> Figures:
    """Those of a complete run's records. They are empty if it can never be scored."""
    try:
        return _figures_of(build_board(store, run_id).report)
    except InputError:
        return Figures({}, {})


def _figures_of(report: Row) -> Figures:
    rows: dict[str, Lanes] = {}
    for whole in report["ranking"]:
        row = {column: whole.get(column) for column in COLUMNS}
        if review := report.get("review"):  # A provisional score would be read as a result.
            row |= {"is_estimate": True, "score": None if review["provisional"] else row["score"]}
        rows.setdefault(whole["arm"], {})[whole.get("lane", NO_LANE)] = row
    return Figures(rows, report["spend"])


def _saved_report(store: Store, manifest: Manifest) -> Row | None:
    """Reads the saved report, which is much quicker than the records. None if it is missing or out of date.

    A driver saves it just after its run completes, and a purge removes it.
    """
    if is_reviewed(manifest):
        return None
    try:
        report = without_cases(gzip.GzipFile(fileobj=io.BytesIO(store.get(layout.report(manifest.run_id)))))
    except (NotFoundError, ValueError, OSError, EOFError, zlib.error):
        return None
    is_final = (report.get("status"), report.get("scoring")) == ("complete", manifest.scoring)
    return report if is_final and _has_todays_prices(report, manifest) else None


def _has_todays_prices(report: Row, manifest: Manifest) -> bool:
    """Whether its costs still hold. The operator's prices apply to old runs too, and a report does not list them."""
    if report.get("core_hour_usd") != Assumptions.of_operator().core_hour_usd:
        return False
    unbilled = {step.name for arm in manifest.arms for step in arm.steps or [arm] if not is_paid(step)}
    was_priced = any(
        row["cost_basis"] in ("compute_price", "cpu_time") and row["base_usd_per_1k_pages"] for row in report["ranking"]
    )
    return not was_priced and unbilled.isdisjoint(operators_prices())
