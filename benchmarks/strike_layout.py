"""Scores `strike` on DP-Bench, with the pages that are kept out of its tuning apart, and on the olmOCR sample.

Usage: strike_layout.py DATA, where DATA holds dpbench/ and olmocr-sample/. It needs the extras `ocr` and `math`.
Every third page of DP-Bench, from the first, is kept out. Do not look at those while you change the parser.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import parsefleet

FIGURES = {
    "compatible": ("score", "nid", "teds", "mhs"),
    "strict": ("score", "reading_order", "tables", "headings"),
}


def print_dpbench(result: parsefleet.Result, figures: Sequence[str]) -> None:
    """Prints each figure's mean, with the number of pages that have it."""
    cases = sorted(result.cases, key=lambda case: case["id"])
    kept_out = cases[::3]
    groups = {"all": cases, "tuning": [case for case in cases if case not in kept_out], "kept out": kept_out}
    for group, members in groups.items():
        scores = {name: [case[name] for case in members if case[name] is not None] for name in figures}
        print(f"  {group:<9}", *(f"{name} {mean(found):.3f} ({len(found)})" for name, found in scores.items()))


def main(data: Path, store: str) -> None:
    pages = parsefleet.run(suite="dpbench", dataset=data / "dpbench", arms=["strike"], store=store)
    checks = parsefleet.run(suite="olmocr", dataset=data / "olmocr-sample", arms=["strike"], store=store)
    for mode, figures in FIGURES.items():
        print(f"DP-Bench, {mode}:")
        print_dpbench(parsefleet.load(pages.run_id, scoring=mode, store=store), figures)
        [row] = parsefleet.load(checks.run_id, scoring=mode, store=store).ranking
        print(f"The olmOCR sample, {mode}: {row['score']:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), scratch)
