"""Knows the usual page, of dark text and thin lines on bare paper, on which all shows."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from parsefleet.pdf.geometry import Box, around, grown, holds
from parsefleet.pdf.shapes import THICKEST_LINE, Shape

if TYPE_CHECKING:
    import pymupdf

SMALLEST_SIZE = 1.5
"""In points. Smaller text is microscopic. The labels of a figure that has been scaled down are larger."""
BLOCK = "█"
"""It is typed over text to black it out."""

_LIGHT = 0xC0C0C0
_WIDEST_MARGIN = 2  # In points. A clip that takes no more of the page is only its edge.
_OPERATOR = re.compile(rb"\s(?:Do|sh)\b|BI\s*/|/[^\s/]+\s+(?:scn|SCN)\b")  # A picture, a form, a gradient or a pattern.


def is_plain(
    page: "pymupdf.Page", box: Box, lines: Sequence[Any], drawings: Sequence[Any], shapes: Sequence[Shape]
) -> bool:
    """Whether nothing on a page could hide text or a line. It is judged by what is extracted anyway."""
    if page.first_annot or page.first_widget or has_layers(page):
        return False
    stream = page.read_contents()
    if any(word in stream for word in (b"Do", b"BI", b"sh", b"scn", b"SCN")) and _OPERATOR.search(stream):
        return False
    if lines and not holds(box, around(line["bbox"] for line in lines)):
        return False
    for line in lines:
        for span in line["spans"]:
            is_faint = span["alpha"] < 255 or span["color"] & _LIGHT == _LIGHT or span["size"] < SMALLEST_SIZE
            if (is_faint and not span["text"].isspace()) or BLOCK in span["text"]:
                return False
    paper = _paper(drawings)
    if any(shape.is_white and shape.order >= paper for shape in shapes):
        return False
    rest = (drawing for drawing in drawings if drawing.get("seqno", paper) >= paper)
    return all(_hides_nothing(drawing, box, at) for at, drawing in enumerate(rest))


def has_layers(page: "pymupdf.Page") -> bool:
    """Whether the document has optional content, which may be switched off."""
    return bool(page.parent.xref_get_key(page.parent.pdf_catalog(), "OCProperties")[0] != "null")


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


def _hides_nothing(drawing: Any, page: Box, at: int) -> bool:
    if drawing["type"] == "group":
        return not at and holds(drawing["rect"], page) and drawing["opacity"] == 1 and drawing["blendmode"] == "Normal"
    if drawing["type"] == "clip":
        is_box = len(drawing["items"]) == 1 and drawing["items"][0][0] == "re"
        return is_box and holds(grown(drawing["scissor"], _WIDEST_MARGIN), page)
    x0, y0, x1, y1 = drawing["rect"]
    is_thin = drawing.get("fill") is None or min(x1 - x0, y1 - y0) <= THICKEST_LINE
    return is_thin and (drawing.get("width") or 0) <= THICKEST_LINE
