"""The straight lines of a page, however they are drawn: as strokes, thin fills, thin pictures or annotations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from parsefleet.pdf.geometry import UPRIGHT, Box, Point, bounds, corners, holds

if TYPE_CHECKING:
    import pymupdf

THICKEST_LINE = 3.1
"""In points. A thicker shape is an area."""
_FAINTEST = 0.2  # Opacity.


class Shape(NamedTuple):
    """One connected piece of a drawing."""

    points: Sequence[Point]
    stroke_width: float = 0
    is_white: bool = False
    is_dashed: bool = False
    is_filled: bool = True
    fill: tuple[float, ...] | None = None
    """The colour of its inside."""
    order: int = 0
    """How many things the page paints before it."""


def drawn_shapes(drawings: Iterable[Any]) -> list[Shape]:
    """Returns the shapes of PyMuPDF's extended drawings, which include those of form objects and annotations."""
    shapes: list[Shape] = []
    clips: list[tuple[int, Box]] = []
    for drawing in drawings:
        while clips and clips[-1][0] >= drawing["level"]:
            clips.pop()
        stroked = drawing.get("color") is not None and drawing.get("stroke_opacity", 1) >= _FAINTEST
        filled = drawing.get("fill") is not None and drawing.get("fill_opacity", 1) >= _FAINTEST
        if drawing["type"] == "clip":
            clips.append((drawing["level"], drawing["scissor"]))
        elif stroked or filled:
            width = (drawing.get("width") or 0.1) if stroked else 0
            white = min(drawing["fill" if filled else "color"], default=0) > 0.97
            dashed = stroked and not (drawing.get("dashes") or "[]").startswith("[]")
            pieces = _pieces(drawing["items"])
            for _, clip in clips:
                if not holds(clip, drawing["rect"]):
                    pieces = [inner for points in pieces if (inner := _clipped(points, clip))]
            fill = drawing["fill"] if filled else None
            shapes += [Shape(points, width, white, dashed, filled, fill, drawing["seqno"]) for points in pieces]
    return shapes


def struck_areas(page: "pymupdf.Page") -> Iterator[list[Point]]:
    """Yields the areas of StrikeOut annotations. Each names the whole box of its text, and need not draw anything."""
    import pymupdf

    if not page.first_annot:
        return
    unseen = pymupdf.mupdf.PDF_ANNOT_IS_HIDDEN | pymupdf.mupdf.PDF_ANNOT_IS_NO_VIEW
    for annotation in page.annots(types=[pymupdf.mupdf.PDF_ANNOT_STRIKE_OUT]):
        if not annotation.flags & unseen:
            points = annotation.vertices or corners(tuple(annotation.rect))
            yield from (points[first : first + 4] for first in range(0, len(points) - 3, 4))


def _clipped(points: list[Point], clip: Box) -> list[Point]:
    """Moves points into the clipping box. That is exact for level and upright lines, which is all that matters here."""
    x0, y0, x1, y1 = bounds(points, UPRIGHT)
    if x1 < clip[0] - 1 or clip[2] + 1 < x0 or y1 < clip[1] - 1 or clip[3] + 1 < y0:
        return []
    return [(min(max(x, clip[0]), clip[2]), min(max(y, clip[1]), clip[3])) for x, y in points]


def _pieces(items: Iterable[Any]) -> list[list[Point]]:
    """Splits a path's items into connected lists of points."""
    pieces: list[list[Point]] = []
    for kind, *parts in items:
        if kind == "re":
            pieces.append(corners(parts[0]))
        elif kind == "qu":
            pieces.append([parts[0][corner] for corner in (0, 1, 3, 2, 0)])
        elif pieces and pieces[-1][-1] == parts[0]:
            pieces[-1] += parts[1:]
        else:
            pieces.append(parts)
    return pieces
