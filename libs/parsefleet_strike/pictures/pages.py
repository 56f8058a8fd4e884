"""Reads the pixels of a PDF's page: its pictures, or all of it."""

import re

import numpy as np

from parsefleet.pdf.contents import grey_pixels
from parsefleet.pdf.geometry import area
from parsefleet.pdf.pictures import render_parts
from parsefleet_strike.page import Page
from parsefleet_strike.pictures.placing import PictureText, with_pictures
from parsefleet_strike.pictures.plan import Request
from parsefleet_strike.pictures.reader import read_part
from parsefleet_strike.scan.pixels import Pixels

_DARKEST_PAPER = 128
_LEAST_PAPER = 0.6  # Of the pixels within a sheet's print.
_MOST_JUNK, _MOST_DOUBTFUL_JUNK = 12, 100  # The letters that the reader of scans may find in a photograph.
_WORD = re.compile(r"[^\W\d]{4}")


def read_pictures(request: Request, data: bytes) -> list[PictureText]:
    """Returns the text of each picture that is asked for. A background is read without the pictures over it."""
    parts = render_parts(request.number, request.boxes, request.to_shown, data)
    return [
        read_part(part, [other for other in request.all_boxes if area(other) < area(box)])
        for box, part in zip(request.boxes, parts, strict=True)
    ]


def read_page(number: int, data: bytes) -> Page:
    """Reads a whole page as a scan, or as a picture if it proves to be a photograph or a cover."""
    from parsefleet_strike.scan.reader import read_picture  # Slow to import, and a photograph does not need it.

    grey, per_point = grey_pixels(number, data)
    scan = read_picture(grey, per_point)
    letters = sum(letter.isalpha() for line in scan.lines for letter in line.text)
    is_junk = scan.is_doubtful and not any(_WORD.search(line.text) for line in scan.lines)
    if letters > (_MOST_DOUBTFUL_JUNK if scan.is_doubtful else _MOST_JUNK) or (_is_paper(grey) and not is_junk):
        return scan
    page = Page([], grey.shape[1] / per_point, grey.shape[0] / per_point, is_scan=True)
    (part,) = render_parts(number, [(0, 0, page.width, page.height)], page.to_shown, data)
    text = read_part(part)
    is_doubtful = text.is_doubtful or (scan.is_doubtful and not text.lines and _is_paper(grey))
    return with_pictures(page, [text._replace(is_doubtful=is_doubtful)])


def _is_paper(grey: Pixels) -> bool:
    """Whether most of a page is light, within its margins."""
    rough = grey[::3, ::3]
    is_ink = rough < 0.8 * max(np.quantile(rough, 0.9), _DARKEST_PAPER)
    rows, columns = np.flatnonzero(is_ink.any(1)), np.flatnonzero(is_ink.any(0))
    return not len(rows) or bool(is_ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].mean() < 1 - _LEAST_PAPER)
