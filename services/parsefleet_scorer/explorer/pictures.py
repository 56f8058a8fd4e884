"""Draws the pictures in the explorer: crops of the spots that cases name, and whole pages with their boxes."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from parsefleet.errors import ParsefleetError
from parsefleet.formats.filetypes import PICTURES, picture_as_pdf
from parsefleet.pdf.crops import Crop, cut_pictures, find_passages, page_sizes, places_on_scan
from parsefleet.pdf.geometry import Box
from parsefleet.pdf.previews import MEDIA_TYPE, Drawing, draw_preview
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import RunRecords
from parsefleet_scorer.explorer.parts import data_url, packed
from parsefleet_suites.evidence import Mark, Overlay, Spot

PageCases = Mapping[str, Overlay]
"""All the cases that share one page, by their ids."""

_GRID = 2_000  # Boxes are stored in whole steps, of which a side of the page has this many.
_PAGES_PER_WORKER = 4

_NOT_FOUND = "This passage could not be placed on a page: no text layer of these pages has it, and no arm gave its box."

Picture = Crop | str
"""A string says why there is none."""


def crops(spots: Sequence[Spot], records: RunRecords, workers: Workers) -> list[Picture]:
    """Cuts the picture of each spot. Each file is opened once for all its spots."""
    by_file = defaultdict(list)
    for spot in spots:
        by_file[spot.sha256].append(spot)
    cut = {file: iter(_cut(workers, records, its_spots)) for file, its_spots in by_file.items()}
    return [next(cut[spot.sha256]) for spot in spots]


def _cut(workers: Workers, records: RunRecords, spots: Sequence[Spot]) -> list[Picture]:
    """Cuts the pictures of spots in one file. A file that cannot be drawn loses only its own pictures."""
    try:
        source = records.document(spots[0].sha256)
        if spots[0].file_type in PICTURES:
            source = workers.run(picture_as_pdf, source).result
        passages = [spot.passage for spot in spots if spot.passage]
        found = {}
        with contextlib.suppress(ParsefleetError):
            text = records.document(spots[0].text_sha256) if spots[0].text_sha256 else source
            located = workers.run(partial(find_passages, passages), text).result
            if spots[0].text_sha256:
                sizes = workers.run(page_sizes, text).result
                scan_sizes = workers.run(page_sizes, source).result
                located = [places_on_scan(passage_places, sizes, scan_sizes) for passage_places in located]
            found = dict(zip(passages, located, strict=True))
        places = [(found.get(spot.passage) if spot.passage else None) or spot.places for spot in spots]
        return [picture or _NOT_FOUND for picture in workers.run(partial(cut_pictures, places), source).result]
    except ParsefleetError as error:
        return [f"The page could not be drawn. {error}"] * len(spots)


def packed_pages(pages: Sequence[PageCases], records: RunRecords, workers: Workers) -> Generator[str, None, None]:
    """Draws and packs whole pages, a few at a time, so that those which are never asked for cost nothing."""
    with ThreadPoolExecutor(workers.count) as pool:
        step = _PAGES_PER_WORKER * workers.count
        for start in range(0, len(pages), step):
            yield from list(
                pool.map(lambda cases: packed(page_part(cases, records, workers)), pages[start : start + step])
            )


def page_part(cases: PageCases, records: RunRecords, workers: Workers) -> dict[str, Any]:
    """A whole page, with the arms' boxes and the places where these cases look."""
    page = next(iter(cases.values())).sheet
    if page.sha256 is None:
        return {"note": "The page cannot be shown: the dataset lacked its file."}
    texts = list({mark.text for overlay in cases.values() for mark in overlay.marks if not mark.box})
    try:
        source = records.document(page.sha256)
        if page.file_type in PICTURES:
            source = workers.run(picture_as_pdf, source).result
        drawing = workers.run(partial(draw_preview, texts), source).result
    except ParsefleetError as error:
        return {"note": f"The page could not be drawn. {error}"}
    return {
        "picture": data_url(MEDIA_TYPE, drawing.picture),
        "aspect": drawing.size[0] / drawing.size[1],
        "grid": _GRID,
        "has_text": drawing.has_text,
        "boxes": [(arm, _on_grid(boxes, drawing)) for arm, boxes in page.boxes.items()],
        "cases": [
            {
                "id": id_,
                "marks": [_placed(mark, drawing) for mark in overlay.marks],
                "matching": list(overlay.telling.items()),
            }
            for id_, overlay in cases.items()
        ],
    }


def _placed(mark: Mark, drawing: Drawing) -> dict[str, Any]:
    places = [[mark.box]] if mark.box else drawing.found[mark.text]
    shown = [list(filter(None, _on_grid(lines, drawing))) for lines in places]
    return {"label": mark.label, "given": bool(mark.box), "places": list(filter(None, shown))}


def _on_grid(boxes: Iterable[Box], drawing: Drawing) -> list[list[int] | None]:
    """Converts boxes to steps of the grid, clipped to the page. None is a box that is empty or off the page."""

    def steps(box: Box) -> list[int] | None:
        if any(map(math.isnan, box)):
            return None
        shares = (min(max(at / side, 0), 1) for at, side in zip(box, drawing.size * 2, strict=True))
        left, top, right, bottom = (_GRID * share for share in shares)
        on_page = left < right and top < bottom
        return [math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)] if on_page else None

    return list(map(steps, boxes))
