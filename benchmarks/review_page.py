"""Measures the review page in Chromium: the time from a key to the next item, painted with its picture.

Usage: python -m benchmarks.review_page DPBENCH [--items 60] [--pause 1]

DPBENCH is a folder in DP-Bench's layout, with its saved predictions. It needs Debian's `chromium` and the `dev` extra.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from parsefleet.processes.chromium import find_chromium

PARSERS = ("docling", "marker", "markitdown", "opendataloader", "pymupdf4llm")
COMMAND = (sys.executable, "-m", "parsefleet_cli")
READY = '#review:has(#yes[aria-disabled="false"]), #end:not([hidden])'
# Presses a key. Gives the milliseconds until the first paint with another item, and until the answer is stored.
PRESS = """async (key) => {
    const { dataset } = document.getElementById("review");
    const [before, started] = [dataset.item, performance.now()];
    const until = async (isDone) => {
        do await new Promise(requestAnimationFrame); while (!isDone());
        await new Promise(setTimeout);
        return performance.now() - started;
    };
    dispatchEvent(new KeyboardEvent("keydown", { key }));
    return Promise.all([
        until(() => dataset.item && dataset.item !== before && document.querySelector("#picture img")),
        until(() => dataset.unsent === "0"),
    ]);
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", type=int, default=60)
    parser.add_argument("--pause", type=float, default=1, help="the seconds that the reviewer takes over an item")
    arguments = parser.parse_args()
    outputs = [f"{name}={arguments.data}/prediction/{name}/markdown" for name in PARSERS]
    with tempfile.TemporaryDirectory() as store:
        score = ["score", "--suite", "unlabelled", "--dataset", arguments.data / "pdfs", "--outputs", *outputs]
        subprocess.run([*COMMAND, *score, "--run-id", "timed", "--store", store], check=True, stdout=subprocess.DEVNULL)
        review = [*COMMAND, "review", "timed", "--store", store, "--port", "0", "--no-browser"]
        with subprocess.Popen(review, stdout=subprocess.PIPE, text=True) as app:
            try:
                link = next(line.split()[1] for line in app.stdout if line.startswith("Open "))
                measure(link, arguments.items, arguments.pause)
            finally:
                app.terminate()


def measure(link, items, pause):
    program, times = find_chromium() or sys.exit("chromium is not installed."), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        started = time.perf_counter()
        page.goto(link)
        page.locator("#picture img").wait_for(timeout=120_000)
        print(f"The first item: {time.perf_counter() - started:.1f} s")
        for number in range(items):
            time.sleep(pause)
            page.locator(READY).first.wait_for()
            if page.locator("#end").is_visible():
                page.keyboard.press("g")
                page.locator(READY).first.wait_for()
            times.append(page.evaluate(PRESS, "n" if number % 3 == 0 else "y"))
    for name, taken in zip(("The next item", "The answer is stored"), zip(*times, strict=True), strict=True):
        ninety_fifth = statistics.quantiles(taken, n=20, method="inclusive")[-1]
        print(f"{name}: median {statistics.median(taken):.0f} ms, 95% {ninety_fifth:.0f} ms, most {max(taken):.0f} ms")
    print(f"{items} items, {pause:g} s apart. Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
