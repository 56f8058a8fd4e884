"""Knows the usual page, of dark text and thin lines on bare paper, on which all shows."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from parsefleet.pdf.geometry import UPRIGHT, Box, around, grown, holds
from parsefleet.pdf.shapes import THICKEST_LINE, Shape

if TYPE_CHECKING:
    import pymupdf

SMALLEST_SIZE = 1.5
"""In points. Smaller text is microscopic. The labels of a figure that has been scaled down are larger."""
BLOCK = "█"
"""It is typed over text to black it out."""

_LIGHT = 0xC0C0C0
_WIDEST_MARGIN = 2  # In points. A clip that takes no more of the page is only its edge.
_UNLISTED = {  # Each starts with a literal, which is quick to find. Letters before a ")" are text, as in "( sh)5(all)".
    b"Do": re.compile(rb"Do(?<=\sDo)\b(?!\))"),
    b"sh": re.compile(rb"sh(?<=\ssh)\b(?!\))"),
    b"BI": re.compile(rb"BI\s*/"),
    b"scn": re.compile(rb"/[^\s/]+\s+scn\b"),
    b"SCN": re.compile(rb"/[^\s/]+\s+SCN\b"),
}


def is_plain(
    page: "pymupdf.Page",
    stream: bytes,
    box: Box,
    lines: Sequence[Any],
    drawings: Sequence[Any],
    shapes: Sequence[Shape],
) -> bool:
    """Whether nothing on a page could hide text or a line. `lines` hold all its text, clipped or not."""
    if page.first_annot or page.first_widget or _has_unlisted_paint(stream) or has_layers(page):
        return False
    if lines and not holds(box, around(line["bbox"] for line in lines)):
        return False
    if any(_is_unusual(span) for line in lines for span in line["spans"]):
        return False
    paper = _paper(drawings)
    if any(shape.is_white and shape.order >= paper for shape in shapes):
        return False
    rest = [drawing for drawing in drawings if drawing.get("seqno", paper) >= paper]
    if not all(_is_harmless(drawing, box, at) for at, drawing in enumerate(rest)):
        return False
    clips = {drawing["scissor"] for drawing in rest if drawing["type"] == "clip"}
    narrow = [clip for clip in clips if not holds(grown(clip, _WIDEST_MARGIN), box)]
    return not (narrow and _cut_text(page, narrow, lines))


def _has_unlisted_paint(stream: bytes) -> bool:
    """Whether page content has a picture, a form object, a gradient or a pattern, which drawings do not tell of."""
    return any(word in stream and pattern.search(stream) for word, pattern in _UNLISTED.items())


def _is_unusual(span: Any) -> bool:
    is_faint = span["alpha"] < 255 or span["color"] & _LIGHT == _LIGHT or span["size"] < SMALLEST_SIZE
    return (is_faint and not span["text"].isspace()) or BLOCK in span["text"]


def _cut_text(page: "pymupdf.Page", clips: Sequence[Box], lines: Sequence[Any]) -> bool:
    """Whether clips may cut a line lengthwise, or take a character away. Most do neither."""
    import pymupdf

    edges = sorted((y, clip[0], clip[2]) for clip in clips for y in (clip[1], clip[3]))
    for line in lines:
        span, (x0, _, x1, _) = line["spans"][0], line["bbox"]
        baseline = span["origin"][1]
        through = edges[bisect_left(edges, (baseline - span["size"] / 2,)) : bisect_left(edges, (baseline,))]
        if line["dir"] != UPRIGHT or any(start < x1 and x0 < end for _, start, end in through):
            return True
    clipped = page.get_textpage(flags=pymupdf.mupdf.FZ_STEXT_CLIP).extractText()
    whole = "".join([span["text"] for line in lines for span in line["spans"]])
    return len("".join(clipped.split())) != len("".join(whole.split()))


def has_layers(page: "pymupdf.Page") -> bool:
    """Whether the document has optional content, which may be switched off."""
    from pymupdf import mupdf

    trailer = mupdf.pdf_trailer(mupdf.pdf_specifics(page.parent.this))
    return not mupdf.pdf_is_null(mupdf.pdf_dict_getp(trailer, "Root/OCProperties"))


def _paper(drawings: Sequence[Any]) -> int:
    """Returns how many white areas the page starts with, as a browser's pages do."""
    count = 0
    for drawing in (drawing for drawing in drawings if "seqno" in drawing):
        x0, y0, x1, y1 = drawing["rect"]
        is_white_area = (
            drawing["type"] == "f" and drawing["fill"] == (1, 1, 1) and min(x1 - x0, y1 - y0) > THICKEST_LINE
        )
        if drawing["seqno"] != count or not is_white_area:
            break
        count += 1
    return count


def _is_harmless(drawing: Any, page: Box, at: int) -> bool:
    """Whether a drawing is the page's own group, a clip that is a box, or a thin line."""
    if drawing["type"] == "group":
        return not at and holds(drawing["rect"], page) and drawing["opacity"] == 1 and drawing["blendmode"] == "Normal"
    if drawing["type"] == "clip":
        return len(drawing["items"]) == 1 and drawing["items"][0][0] == "re"
    x0, y0, x1, y1 = drawing["rect"]
    is_thin = drawing.get("fill") is None or min(x1 - x0, y1 - y0) <= THICKEST_LINE
    return is_thin and (drawing.get("width") or 0) <= THICKEST_LINE
