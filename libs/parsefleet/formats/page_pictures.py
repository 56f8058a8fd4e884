"""Draws any page of a PDF or a picture for a browser, in colour. These run in a `Workers` process."""

import io

from PIL import Image

from parsefleet.formats import pictures
from parsefleet.formats.filetypes import PICTURES
from parsefleet.pdf import document, previews

MEDIA_TYPE = "image/webp"

_PIXELS = 2_000_000  # A letter page is then 1,243 across, and a thin strike shows.
_LONGEST_SIDE = 4_000
# Print on white takes half the bytes without loss, if each primary has few levels. Scans and photographs do not.
_LEVELS = [0] * 40 + [72] * 64 + [136] * 56 + [184] * 48 + [228] * 36 + [255] * 12
_LEAST_WHITE = 0.6
_LOSSY_QUALITY = 45


def count_pages(file_type: str, data: bytes) -> int:
    """Raises DocumentError if the file cannot be opened."""
    return pictures.listed_frames(data) if file_type in PICTURES else document.page_count(data)


def draw_page(file_type: str, number: int, data: bytes) -> bytes:
    """Returns the page with this number, from 1, as WebP. Raises DocumentError."""
    if file_type in PICTURES:
        page = pictures.frame_at(number, data)
        scale = min((_PIXELS / (page.width * page.height)) ** 0.5, _LONGEST_SIDE / max(page.size))
        page.thumbnail((max(page.width * scale, 1), max(page.height * scale, 1)))
    else:
        page = previews.page_in_colour(number, _PIXELS, data)
    return _encoded(page)


def _encoded(page: Image.Image) -> bytes:
    encoded = io.BytesIO()
    if page.convert("L").histogram()[255] >= _LEAST_WHITE * page.width * page.height:
        page.point(_LEVELS * len(page.getbands())).save(encoded, "WEBP", lossless=True, method=1, quality=20)
    else:
        page.save(encoded, "WEBP", quality=_LOSSY_QUALITY, method=2)
    return encoded.getvalue()
