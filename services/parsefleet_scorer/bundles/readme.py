"""A bundle's README, which describes its runs and their method.

`verify` writes it again and requires the same bytes. So what this makes of a released bundle may never change.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from parsefleet.formats.json_values import Json
from parsefleet.money.cost import decimals_for, dollars
from parsefleet.v1.bundle_pb2 import Bundle
from parsefleet_scorer.bundles import contents
from parsefleet_scorer.render.page import Grid, Page
from parsefleet_scorer.render.text import as_markdown

_MAX_SETTING_CHARS = 80

_FULL = "This bundle holds the documents, the expected answers and every output. `parsefleet import` stores it."
_PRIVATE = (
    "This bundle is private: it holds each case's score under a salted id, and no document, answer or output. "
    "Those scores, and the times and costs, are the publisher's word."
)


def readme_page(bundle: Bundle, reports: Sequence[Json]) -> bytes:
    """Writes the README. `reports` are in the order of the bundle's runs."""
    template = Path(__file__).with_name("readme_template.md").read_text("utf-8")
    about = template.format(
        basis="scores" if bundle.private else "records",
        privacy=_PRIVATE if bundle.private else _FULL,
        signing=f"Its signature is in `{contents.SIGNATURE}`." if bundle.signed else "**It is unsigned.**",
    )
    return ("\n".join(as_markdown(_run(report).printable()) for report in reports) + about).encode()


def _run(report: Json) -> Page:
    dataset, run_id = report["dataset"], report["run_id"]
    name = "A private dataset" if report["private"] else f"Dataset {dataset['location']} (digest {dataset['digest']})"
    graders = ""
    if report["reader"]:
        graders = f" Reader {report['reader']}, judge {report['judge']}, asks: {report['asks']}."
    smoke = ", the smoke subset alone" if report["smoke"] else ""
    facts = [
        f"{name}, split {report['split']}{smoke}. Cases: {dataset['cases']:,}.",
        f"Scoring: {report['scoring']}. Repeats: {report['repeats']}.{graders}",
        f"Begun {report['created_at'][:10]} with parsefleet {report['parsefleet_version']}, "
        f"and spent {_prices(report, [report['spend']['total_usd']])[0]}.",
        f"Every case is in {contents.report(run_id, 'json')}, and {contents.report(run_id, 'html')} explores them.",
    ]
    grids = [_board(report), Grid("Arms", ["Arm", "Outputs", "Settings"], list(_arms(report)), labels=3)]
    title = f"Run {run_id}: {report['suite']}"
    return Page(title, report["summary"], facts, grids, report["notices"], report.get("scoring_warning"))


def _board(report: Json) -> Grid:
    ranking = report["ranking"]
    prices = _prices(report, [row["usd_per_1k_pages"] for row in ranking])
    rows = [
        [
            str(row["tier"] or "-"),
            row["arm"],
            "unsupported" if row.get("status") == "unsupported" else _formatted("{:.1%}", row["score"]),
            " to ".join(f"{bound:.1%}" for bound in row["ci95"] or ()) or "-",
            _formatted("{:.1%}", row["completion"]),
            _formatted("{:.3g} s", row["median_seconds"]),
            price,
        ]
        for row, price in zip(ranking, prices, strict=True)
    ]
    header = ["Tier", "Arm", "Score", "95% interval", "Completion", "Median time", "Per 1,000 pages"]
    if not any("lane" in row for row in ranking):
        return Grid("", header, rows, labels=2)
    with_lanes = [[row.get("lane", ""), *cells] for row, cells in zip(ranking, rows, strict=True)]
    return Grid("", ["Lane", *header], with_lanes, labels=3)


def _arms(report: Json) -> Iterator[list[str]]:
    for arm in report["arms"]:
        if arm["supplied"]:
            made = "made elsewhere"
        elif arm["reference"]:
            made = "a reference"
        else:
            made = "made by this run"
        settings = (
            f"{name}: {value if len(value) <= _MAX_SETTING_CHARS else 'see the manifest'}"
            for name, value in sorted(arm["settings"].items())
        )
        yield [arm["name"], made, "; ".join(settings) or "-"]


def _prices(report: Json, sums: Sequence[float | None]) -> list[str]:
    if "answer" not in report:  # It is of 0.1.0, which rounded to cents.
        return [_formatted("${:,.2f}", usd) for usd in sums]
    return ["-" if usd is None else dollars(usd, decimals_for(sums)) for usd in sums]


def _formatted(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)
