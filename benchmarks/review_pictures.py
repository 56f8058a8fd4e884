"""Makes contact sheets of a review's next items with their pictures, to be looked at, and times the pictures."""

import argparse
import io
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import parsefleet
from parsefleet.pdf.marks import Marked, draw_marked
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import RunRecords, read_run
from parsefleet.store import open_store
from parsefleet_suites.unlabelled.contest import Contest
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.sample import Answers
from parsefleet_suites.unlabelled.items import Item, Items
from parsefleet_suites.unlabelled.sources import source_of
from parsefleet_suites.unlabelled.spots import Pictures

PARSERS = ("docling", "marker", "markitdown", "mineru", "pymupdf4llm")
_COLUMNS, _PER_SHEET, _WIDTH, _TALLEST, _CAPTION = 2, 17, 900, 420, 26


def draw_items(store: Path, run_id: str, count: int) -> list[tuple[Item, Marked]]:
    """Draws the items that a review of this run would start with, and prints what that took."""
    opened, workers = open_store(str(store)), Workers(1)
    contest = Contest([(read_run(opened, run_id), RunRecords(opened, run_id))])
    assert contest.estimator
    items = Items(contest, workers)
    pictures, drawn, seconds = Pictures(items, workers), [], []
    for index in islice(next_facts(contest.estimator, contest.estimator.estimate(Answers())), count):
        start = time.process_time()
        # In this process, so that its CPU time counts.
        marked = draw_marked(pictures.request(index), source_of(contest, items.case(index), workers))
        drawn.append((items.item(index), marked))
        seconds.append(time.process_time() - start)
    workers.close()
    print(f"Marked: {dict(Counter(marked.precision for _, marked in drawn))}")
    print(f"CPU ms a picture: median {statistics.median(seconds) * 1000:.0f}, most {max(seconds) * 1000:.0f}")
    return drawn


def sheet(drawn: Sequence[tuple[Item, Marked]], first_number: int) -> Image.Image:
    """Lays pictures out in columns, each under its item."""
    heights, placed = [0] * _COLUMNS, []
    for number, (item, marked) in enumerate(drawn, first_number):
        picture = Image.open(io.BytesIO(marked.data))
        picture.thumbnail((_WIDTH - 12, _TALLEST))
        column = heights.index(min(heights))
        words = item.text or f"{item.first[:40]}  [{item.direction}]  {item.second[:40]}"
        caption = f"{number}. {item.kind}, {marked.precision}: {words}"[:100]
        placed.append((column * _WIDTH, heights[column], caption, picture))
        heights[column] += picture.height + _CAPTION + 8
    whole = Image.new("RGB", (_COLUMNS * _WIDTH, max(heights)), "#333")
    for left, top, caption, picture in placed:
        ImageDraw.Draw(whole).text((left + 4, top + 2), caption, "yellow", ImageFont.load_default(19))
        whole.paste(picture, (left + 4, top + _CAPTION))
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="The folder for the sheets.")
    parser.add_argument("--dpbench", type=Path, default=Path("../shared/data/dpbench"))
    parser.add_argument("--parsers", nargs="+", default=PARSERS, help="Whose saved outputs of DP-Bench to take.")
    parser.add_argument("--run", nargs=2, metavar=("STORE", "RUN"), help="Take a stored run instead.")
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store, run_id = options.run or (folder, "sheets")
        if not options.run:
            outputs = {name: options.dpbench / "prediction" / name for name in options.parsers}
            dataset = options.dpbench / "pdfs"
            parsefleet.score(suite="unlabelled", dataset=dataset, outputs=outputs, store=store, run_id=run_id)
        drawn = draw_items(Path(store), run_id, options.count)
    options.out.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(drawn), _PER_SHEET):
        sheet(drawn[start : start + _PER_SHEET], start + 1).save(options.out / f"sheet-{start + 1:03}.png")


if __name__ == "__main__":
    main()
