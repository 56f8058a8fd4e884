"""Ranks our free parsers and the open-source ones on public documents, and writes the board into the docs.

Usage: public_board.py DPBENCH REDLINES, which are a folder in DP-Bench's layout and one of Word files with tracked
changes. It needs LibreOffice, Java and Tesseract, and installs the parsers that are missing.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import parsefleet
from parsefleet.text.phrases import listed
from parsefleet_scorer.board.ranking import UNSUPPORTED, is_supported
from parsefleet_scorer.render.wording import UNKNOWN, rate, rates

Row = Mapping[str, Any]

ROOT = Path(__file__).parents[1]
OURS = "strike"
OPEN_SOURCE = [
    "liteparse",
    "liteparse-ocr",
    "markitdown",
    "mineru-flash",
    "opendataloader",
    "pdfplumber",
    "pymupdf4llm",
    "pypdf",
]
DPBENCH_PARTS = {"reading_order": "Reading order", "tables": "Tables", "headings": "Headings"}
REDLINE_PARTS = {"stale_rate": "Stale", "fused_rate": "Fused", "strike_recall": "Strike recall"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpbench", type=Path)
    parser.add_argument("redlines", type=Path)
    parser.add_argument("--store", type=Path, help="Keeps the runs, with their explorers.")
    parser.add_argument("--arms", nargs="+", default=OPEN_SOURCE, help="The open-source parsers.")
    arguments = parser.parse_args()
    parsefleet.install(*arguments.arms)
    arms = [OURS, "pymupdf-text", *arguments.arms]
    with tempfile.TemporaryDirectory() as scratch:
        forged, store = Path(scratch, "redlines"), arguments.store or Path(scratch, "store")
        forge = ["forge", arguments.redlines, "--out", forged, "--no-scans"]
        subprocess.run([sys.executable, "-m", "parsefleet_cli", *forge], check=True, stdout=sys.stderr)
        pages = parsefleet.run(suite="dpbench", dataset=arguments.dpbench, arms=arms, store=store)
        published = parsefleet.load(pages.run_id, scoring="compatible", store=store)
        printed = parsefleet.run(dataset=forged, arms=arms, store=store)
        word = parsefleet.run(dataset=forged, split="word", arms=arms, store=store)
    fill(ROOT / "README.md", headline(pages, printed, word))
    fill(ROOT / "docs/board.md", "\n\n".join(sections(pages, published, printed, word)))


def fill(page: Path, text: str) -> None:
    """Replaces the part of a page that is generated."""
    before, _, after = re.split(r"(?s)(?<=<!-- board -->\n)(.*)(?=<!-- end of board -->)", page.read_text("utf-8"))
    page.write_text(f"{before}{text}\n{after}", "utf-8")


def headline(pages: parsefleet.Result, printed: parsefleet.Result, word: parsefleet.Result) -> str:
    """One table of all three runs, in the order of DP-Bench."""
    boards, versions = [by_arm(result) for result in (pages, printed, word)], versions_of(pages)
    rows = [
        [f"`{arm}`", versions[arm], *(with_interval(board[arm]) for board in boards), cpu(row)]
        for arm, row in boards[0].items()
    ]
    return table(["Parser", "Version", "DP-Bench", "Redlines as PDF", "Redlines as Word", "CPU s a page"], rows)


def sections(
    pages: parsefleet.Result, published: parsefleet.Result, printed: parsefleet.Result, word: parsefleet.Result
) -> Iterator[str]:
    machine = by_arm(pages)[OURS]["environment"]
    yield f"It was {machine}, on {date.today()}, by parsefleet {parsefleet.__version__}."
    yield f"## Where `{OURS}` loses"
    losses = [
        *losses_on("DP-Bench", pages, DPBENCH_PARTS),
        *losses_on("the redlines as PDF", printed, {"strike_recall": "Strike recall"}),
        f"It reads no Word files, which {names(row for row in word.ranking if is_supported(row))} do.",
    ]
    yield "\n".join(f"- {loss}" for loss in losses)
    yield f"## DP-Bench: {pages['dataset']['cases']} pages"
    yield full_table(pages, DPBENCH_PARTS, by_arm(published))
    size = f"{printed['dataset']['cases']} questions on {printed['dataset']['documents']} documents"
    yield f"## Redlines as PDF: {size}"
    yield full_table(printed, REDLINE_PARTS)
    yield "## The same redlines as Word files"
    yield full_table(word, REDLINE_PARTS)
    yield "\n".join(f"- {sentence}" for sentence in word["summary"] if "input format" in sentence)


def losses_on(title: str, result: parsefleet.Result, parts: Mapping[str, str]) -> Iterator[str]:
    """Names the parsers that score higher than ours, overall and in each part, and those that take less CPU."""
    ours = by_arm(result)[OURS]
    for key, name in {"score": "Score", **parts}.items():
        higher = [row for row in result.ranking if round(row[key] or 0, 3) > round(ours[key], 3)]  # As they are shown.
        higher.sort(key=lambda row: -row[key])
        if higher:
            figures = listed([f"`{row['arm']}` ({rate(row[key])})" for row in higher])
            tested = shown(result) if key == "score" else ""
            yield f"{name} on {title}: its {rate(ours[key])} is below {figures}.{tested}"
    if faster := [row for row in result.ranking if row["cpu_seconds_per_page"] < ours["cpu_seconds_per_page"]]:
        yield f"CPU time on {title}: it takes more than {names(faster)}."


def shown(result: parsefleet.Result) -> str:
    """Says which of the higher scores the paired tests bear out."""
    if better := [row for row in result.ranking if OURS in row["better_than"]]:
        return f" The lead is shown to be real for {names(better)}."
    return " The data cannot show that any of them is better."


def full_table(result: parsefleet.Result, parts: Mapping[str, str], published: Mapping[str, Row] | None = None) -> str:
    versions = versions_of(result)
    header = ["Tier", "Parser", "Version", "Score", "95% interval", *parts.values(), "Completion", "CPU s a page"]
    rows = [
        [
            str(row["tier"] or UNKNOWN),
            f"`{row['arm']}`",
            versions[row["arm"]],
            rate(row["score"]),
            rates(row["ci95"]),
            *(rate(row[key]) for key in parts),
            rate(row["completion"]),
            cpu(row),
            *([rate(published[row["arm"]]["score"])] if published else []),
        ]
        for row in result.ranking
        if is_supported(row)
    ]
    return table([*header, "By the published scorer"] if published else header, rows)


def by_arm(result: parsefleet.Result) -> dict[str, Row]:
    return {row["arm"]: row for row in result.ranking}


def versions_of(result: parsefleet.Result) -> dict[str, str]:
    arms = {arm["name"]: arm for arm in result["arms"]}
    versions = {name: arm["open_source"]["version"] for name, arm in arms.items() if "open_source" in arm}
    return versions | {OURS: parsefleet.__version__, "pymupdf-text": arms["pymupdf-text"]["settings"]["pymupdf"]}


def with_interval(row: Row) -> str:
    if not is_supported(row):
        return UNSUPPORTED
    return "**{}** ({:.0f} to {:.0f})".format(rate(row["score"]), *(100 * bound for bound in row["ci95"]))


def cpu(row: Row) -> str:
    return f"{row['cpu_seconds_per_page']:.3f}"


def names(rows: Iterable[Row]) -> str:
    return listed([f"`{row['arm']}`" for row in rows])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    main()
