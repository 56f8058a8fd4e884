"""Measures an explorer: its size, and how long Chromium takes to make it usable, to filter it and to open a case.

Usage: explorer.py RUN [--store STORE], or explorer.py FILE.html. It needs Debian's `chromium` and the `dev` extra.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from parsefleet.processes.chromium import find_chromium, offline_page

PASSES = 5
SEED = 1
# Clicks, if it is given something to click. Then waits for the first paint that has the selector in it.
UNTIL_PAINTED = """async ([target, selector]) => {
    const started = performance.now();
    target?.click();
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    await new Promise(setTimeout);
    return (performance.now() - started) / 1000;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a run's id, or an HTML report")
    parser.add_argument("--store")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(arguments.source)
        if not file.is_file():
            file = Path(folder) / "explorer.html"
            write_report(arguments.source, arguments.store, file)
        measure(file.resolve())


def write_report(run_id: str, store: str | None, file: Path) -> None:
    command = [sys.executable, "-m", "parsefleet_cli", "report", run_id, "--format", "html", "--out", str(file)]
    started = time.perf_counter()
    if code := subprocess.run([*command, *(["--store", store] if store else [])], check=False).returncode:
        sys.exit(code)
    print(f"Written in {time.perf_counter() - started:.1f} s")


def measure(file: Path) -> None:
    if not find_chromium():
        sys.exit("chromium is not installed.")
    chance = random.Random(SEED)
    timings: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(PASSES):
        with offline_page(1280, 800) as page:  # Each has its own cache.
            page.wait_for_timeout(1000)  # A new window is busy with itself at first.
            for step, seconds in use(page, file, chance):
                timings[step].append(seconds)
            contents = describe(page)
    print(f"{file.stat().st_size / 1e6:.2f} MB: {contents}. {PASSES} passes")
    for step, times in timings.items():
        print(f"{step:<12} median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def use(page: Page, file: Path, chance: random.Random) -> Iterator[tuple[str, float]]:
    started = time.perf_counter()
    page.goto(file.as_uri())
    if not page.query_selector("#app.explorer"):
        sys.exit(f"{file} did not open as the explorer of one run.")
    page.evaluate(UNTIL_PAINTED, [None, "#app"])
    yield "Usable", time.perf_counter() - started
    if values := page.query_selector_all(".menu:first-of-type [type=checkbox]"):
        yield "Filter", page.evaluate(UNTIL_PAINTED, [chance.choice(values), "#filters.active"])
    if cases := page.query_selector_all("#cases .link"):
        yield "Open a case", page.evaluate(UNTIL_PAINTED, [chance.choice(cases), "dialog article"])


def describe(page: Page) -> str:
    cases, explained, arms = page.evaluate("""() => {
        const { cases, arms } = JSON.parse(document.getElementById("data").textContent);
        return [cases.length, document.querySelectorAll("[id^=part-case-]").length, arms.length];
    }""")
    return f"{arms} arms and {cases:,} cases, {explained:,} with evidence"


if __name__ == "__main__":
    main()
