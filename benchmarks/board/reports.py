"""Reports of a whole board, beside an older release's: as text, as a file, and served to Chromium by the web app."""

import argparse
import contextlib
import os
import random
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import grpc
from playwright.sync_api import Page

from benchmarks.board.fleet import PUBLISHED, SERVICES, Fleet, fleet
from benchmarks.explorer import UNTIL_PAINTED
from parsefleet.store import Store, layout, open_store
from parsefleet.v1.scorer_pb2 import ReportRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from tests.support.needs import wait_for
from tests.support.web import loopback_browser

_PASSES = 3
_CASES_OPENED = 4


class Reports:
    """Times one release on a finished run. Each command gets a scorer that has just started, and so holds nothing."""

    def __init__(self, bench: Fleet, store: Store, run_id: str, python: str) -> None:
        self._bench, self._store, self._run_id, self._python = bench, store, run_id, python

    @contextlib.contextmanager
    def scorer(self) -> Iterator[list[float]]:
        """Yields a list, to which the scorer's peak memory is added when it has stopped."""
        (process,), peak_mb = self._bench.serve("scorer", python=self._python), []
        yield peak_mb
        peak_mb.append(process.wait(stop=True).peak_mb)

    def seconds(self, title: str, *flags: object, passes: int = 1) -> float:
        """Prints and returns the median time of `parsefleet report` with these flags."""
        times = []
        for _ in range(passes):
            with self.scorer() as peak_mb:
                times.append(self._bench.start("report", self._run_id, *flags, python=self._python).wait().seconds)
        print(f"  {title}: {statistics.median(times):.1f} s, {peak_mb[0]:.0f} MB at most", flush=True)
        return statistics.median(times)

    def end_run(self) -> None:
        """Asks for what a driver does when its run ends, so that the copies are those that this release leaves."""
        with self.scorer(), grpc.insecure_channel(self._bench.environment["PARSEFLEET_SCORER_ADDRESS"]) as channel:
            list(ScorerServiceStub(channel).Report(ReportRequest(run_id=self._run_id, format="table", save=True)))

    def delete_copies(self, name: str = "") -> None:
        folder = f"{layout.run(self._run_id)}{layout.CACHE}/"
        for key in self._store.keys(folder):
            if key.startswith(folder + name):
                self._store.delete(key)


@contextlib.contextmanager
def copies_put_back(store: Store, run_id: str) -> Iterator[None]:
    """Leaves the older release's copies as they were, so that a kept board is ready for the next measurement."""
    copies = {key: store.get(key) for key in store.keys(f"{layout.run(run_id)}{layout.CACHE}/")}
    try:
        yield
    finally:
        for key, content in copies.items():
            store.put(key, content)


def build(bench: Fleet, run_id: str, share: float, python: str) -> None:
    print("Running the board with the older release. The whole of it takes a quarter of an hour.", flush=True)
    bench.serve_model(0)
    dataset, services = bench.dataset(share), [bench.serve(name, python=python)[0] for name in SERVICES]
    bench.run(run_id, "--dataset", dataset, *PUBLISHED, python=python)
    for service in services:
        service.wait(stop=True)


def measure_served(bench: Fleet, reports: Reports, run_id: str, title: str) -> None:
    """Opens the run in `parsefleet ui`: once with a scorer that has just started, and again in the same scorer."""
    timings, chance = defaultdict(list), random.Random(1)
    for _ in range(_PASSES):
        with reports.scorer() as peak_mb, loopback_browser() as browser:
            app = bench.start("ui", "--no-browser", "--port", 0)
            link = wait_for(lambda app=app: re.search(r"(http://[^/\s]+)\S*", app.out.read_text()))
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(link[0])  # It signs in, and shows the list of runs.
            page.wait_for_timeout(1000)  # A new window is busy with itself at first.
            for visit in ("first visit", "later visit"):
                for step, seconds in _visit(page, f"{link[1]}/runs/{run_id}/", chance):
                    timings[f"{step}, {visit}"].append(seconds)
            app.wait(stop=True)
    print(f"  {title}, {peak_mb[0]:.0f} MB at most")
    for step, times in timings.items():
        print(f"    {step}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s", flush=True)


def _visit(page: Page, url: str, chance: random.Random) -> Iterator[tuple[str, float]]:
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.evaluate(UNTIL_PAINTED, [None, "#app.explorer"])
    yield "The answer", time.perf_counter() - started
    page.wait_for_timeout(1000)  # Nobody reads an answer faster.
    ids = page.evaluate("JSON.parse(document.getElementById('data').textContent).cases.map(({ id }) => id)")
    for number, id_ in enumerate(chance.sample(ids, _CASES_OPENED)):
        started = time.perf_counter()
        page.evaluate("(id) => { location.hash = new URLSearchParams({ case: id }); }", id_)
        page.evaluate(UNTIL_PAINTED, [None, "dialog[open] .spot img"])
        yield "Another case" if number else "The first case", time.perf_counter() - started
        page.keyboard.press("Escape")
        page.wait_for_selector("dialog[open]", state="detached")


def _contents(file: Path) -> str:
    html = file.read_text("utf-8")
    cases = len(re.findall(r'id="(?:evidence-\d|part-case-)', html))
    outputs, pages = (html.count(f'id="part-{kind}-') for kind in ("output", "picture"))
    return f"{len(html) / 1e6:.1f} MB, with {cases:,} cases, {outputs:,} whole outputs and {pages:,} whole pages"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", required=True, help="The Python of an older install of parsefleet.")
    parser.add_argument("--keep", type=Path, help="A folder in which the board is kept for the next time.")
    parser.add_argument("--share", type=float, default=1, help="Of the board.")
    parser.add_argument("--uncached", action="store_true", help="Also time the older release without its copies.")
    arguments = parser.parse_args()
    run_id = f"share-{arguments.share:g}"
    with fleet(folder=arguments.keep) as bench:
        os.environ.update(bench.environment)
        store = open_store(bench.environment["PARSEFLEET_STORE"])
        store.create()
        if not store.size(layout.explorer(run_id)):
            build(bench, run_id, arguments.share, arguments.old)
        old, new = (Reports(bench, store, run_id, python) for python in (arguments.old, sys.executable))
        old_file, new_file = bench.folder / "old.html", bench.folder / "new.html"
        print("The older release")
        old.end_run()
        old_report, old_out = old.seconds("report"), old.seconds("report --out", "--out", old_file)
        print(f"    {_contents(old_file)}")
        with copies_put_back(store, run_id):
            if arguments.uncached:
                old.delete_copies()
                old.seconds("report, with the run's copies deleted")
            print("This release")
            new.delete_copies()
            new.seconds("report, with the run's copies deleted")
            measure_served(bench, new, run_id, "Served, with no evidence kept")
            first_out = new.seconds("report --out, with no evidence kept", "--out", new_file)
            # The copies are now those that a run's end leaves, since that scores the run and writes its file.
            report = new.seconds("report", passes=_PASSES)
            out = new.seconds("report --out", "--out", new_file, passes=_PASSES)
            print(f"    {_contents(new_file)}")
            measure_served(bench, new, run_id, "Served")
    print(f"report takes {report / old_report:.2f} of the older release's time")
    print(f"report --out takes {out / old_out:.2f} of it, and {first_out / old_out:.2f} with no evidence kept")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
