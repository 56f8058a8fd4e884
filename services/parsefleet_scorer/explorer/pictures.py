"""Draws the pictures in the explorer: crops of the spots that cases name, and whole pages with their boxes."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from parsefleet.errors import DocumentError, ParsefleetError
from parsefleet.formats.filetypes import PICTURES, picture_as_pdf
from parsefleet.pdf.crops import Crop, Place, cut_pictures, find_passages, page_sizes, places_on_scan
from parsefleet.pdf.geometry import Box
from parsefleet.pdf.previews import MEDIA_TYPE, Drawing, draw_preview
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import RunRecords
from parsefleet.text.passages import Passage
from parsefleet_scorer.explorer.parts import data_url, packed
from parsefleet_suites.evidence import Mark, Overlay, Spot

PageCases = Mapping[str, Overlay]
"""All the cases that share one page, by their ids."""

_GRID = 2_000  # Boxes are stored in whole steps, of which a side of the page has this many.
_PAGES_PER_WORKER = 4

_NOT_FOUND = "This passage could not be placed on a page: no text layer of these pages has it, and no arm gave its box."

Picture = Crop | str
"""A string says why there is none."""


class Painter:
    """Draws from one run's documents, in workers. A file that cannot be drawn loses only its own pictures."""

    def __init__(self, records: RunRecords, workers: Workers) -> None:
        self._records = records
        self._workers = workers
        self.threads = workers.count + 1  # One fetches and packs, while the others wait for their workers.
        self.has_failed = False
        """Whether a picture is missing that another try might give."""

    def crops(self, spots: Sequence[Spot]) -> list[Picture]:
        """Cuts the picture of each spot. Each file is opened once for all its spots."""
        by_file = defaultdict(list)
        for spot in spots:
            by_file[spot.sha256].append(spot)
        cut = {file: iter(self._cut(its_spots)) for file, its_spots in by_file.items()}
        return [next(cut[spot.sha256]) for spot in spots]

    def packed_pages(self, pages: Sequence[PageCases]) -> Generator[str, None, None]:
        """Draws and packs whole pages, a few at a time, so that those which are never asked for cost nothing."""
        with ThreadPoolExecutor(self.threads) as pool:
            step = _PAGES_PER_WORKER * self._workers.count
            for start in range(0, len(pages), step):
                yield from list(pool.map(lambda cases: packed(self.page(cases)), pages[start : start + step]))

    def page(self, cases: PageCases) -> dict[str, Any]:
        """A whole page as a part, with the arms' boxes and the places where these cases look."""
        page = next(iter(cases.values())).sheet
        if page.sha256 is None:
            return {"note": "The page cannot be shown: the dataset lacked its file."}
        texts = sorted({mark.text for overlay in cases.values() for mark in overlay.marks if not mark.box})
        try:
            drawing = self._workers.run(partial(draw_preview, texts), self._pdf(page.sha256, page.file_type)).result
        except ParsefleetError as error:
            return {"note": self._failure(error)}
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

    def _cut(self, spots: Sequence[Spot]) -> list[Picture]:
        """Cuts the pictures of spots in one file."""
        try:
            source = self._pdf(spots[0].sha256, spots[0].file_type)
            found = self._find([spot.passage for spot in spots if spot.passage], source, spots[0].text_sha256)
            places = [(found.get(spot.passage) if spot.passage else None) or spot.places for spot in spots]
            return [crop or _NOT_FOUND for crop in self._workers.run(partial(cut_pictures, places), source).result]
        except ParsefleetError as error:
            return [self._failure(error)] * len(spots)

    def _find(self, passages: Sequence[Passage], source: bytes, text_sha256: str) -> dict[Passage, list[Place]]:
        """Places passages by the file's text layer or, for a scan, by that of the PDF with this hash."""
        if not passages:
            return {}
        run = self._workers.run
        try:
            text = self._records.document(text_sha256) if text_sha256 else source
            located = run(partial(find_passages, passages), text).result
            if text_sha256:
                sizes, scan_sizes = run(page_sizes, text).result, run(page_sizes, source).result
                located = [places_on_scan(places, sizes, scan_sizes) for places in located]
        except ParsefleetError as error:
            self._failure(error)
            return {}
        return dict(zip(passages, located, strict=True))

    def _pdf(self, sha256: str, file_type: str) -> bytes:
        source = self._records.document(sha256)
        return self._workers.run(picture_as_pdf, source).result if file_type in PICTURES else source

    def _failure(self, error: ParsefleetError) -> str:
        """Notes a failure, and returns what to show in place of the picture."""
        if not isinstance(error, DocumentError) or error.reason == "timeout":
            self.has_failed = True
        return f"The page could not be drawn. {error}"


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
