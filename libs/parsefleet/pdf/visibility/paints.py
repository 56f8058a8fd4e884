"""Logs all that a page paints, in order, with what may keep each paint from showing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from pymupdf import mupdf

from parsefleet.pdf.geometry import Box, Point, common, holds
from parsefleet.pdf.shapes import THICKEST_LINE

Colour = tuple[int, int, int]
"""Red, green and blue, from 0 to 255."""

PAPER: Colour = (255, 255, 255)
DARKEST = 40
"""Darker values count as this one. The black of CMYK is drawn as a very dark grey, and cannot be read on black."""
CLEAR_CONTRAST = 32
"""Colours that differ by this much in some channel are surely told apart."""
_PAIRS_AT_ONCE = 1_000_000
_SPECK = 0.01  # In points.
_OPAQUE = 0.5  # Fainter paint may be lost on a ground that its colour would stand out from.


class Paint(NamedTuple):
    """One painting operation."""

    kind: str
    """MuPDF's name for it, such as `fill-text` or `fill-image`."""
    box: Box
    """Of its ink, before any clip."""
    clip: Box
    colour: Colour | None
    """None for a picture, a gradient or a pattern."""
    is_veiled: bool
    """It is translucent, blended, masked, or clipped by more than a box."""
    is_area: bool
    """It is broad enough to cover text, or to be its ground."""

    @property
    def has_letters(self) -> bool:
        """Whether it is text, and more than spaces."""
        return self.kind.endswith("text") and self.box[2] - self.box[0] > _SPECK < self.box[3] - self.box[1]


class _State(NamedTuple):
    clip: Box
    is_veiled: bool = False
    is_pattern: bool = False


class PaintLog:
    """A page's paints. Their indexes are the `order` of its shapes."""

    def __init__(self, page: pymupdf.Page, box: Box) -> None:
        device = _Recorder(box)
        run_page(page, device)
        self.paints = device.paints
        self.stencils = device.stencils
        """The boxes of text that only clips other paint, as for letters that are filled with a gradient."""
        self._orders = np.array([at for at, paint in enumerate(self.paints) if paint.is_area], int)

    @cached_property
    def has_clipped_text(self) -> bool:
        return any(not holds(paint.clip, paint.box) for paint in self.paints if paint.has_letters)

    def areas_at(self, boxes: Sequence[Box]) -> Iterator[list[int]]:
        """Yields, for each box, the orders of the areas that overlap it."""
        areas = np.array([common(self.paints[at].box, self.paints[at].clip) for at in self._orders]).reshape(-1, 4)
        left, top, right, bottom = areas.T
        step = _PAIRS_AT_ONCE // (len(areas) + 1) + 1
        for first in range(0, len(boxes), step):
            x0, y0, x1, y1 = np.array(boxes[first : first + step]).T[:, :, None]
            touching = (left < x1) & (x0 < right) & (top < y1) & (y0 < bottom)
            for row, is_any in zip(touching, touching.any(axis=1).tolist(), strict=True):
                yield self._orders[row].tolist() if is_any else []


@lru_cache(maxsize=1024)
def may_match(first: Colour | None, second: Colour | None) -> bool:
    """Whether one colour may be lost on the other."""
    if first is None or second is None:
        return True
    return all(abs(max(a, DARKEST) - max(b, DARKEST)) < CLEAR_CONTRAST for a, b in zip(first, second, strict=True))


def run_page(page: pymupdf.Page, device: Any) -> None:
    """Paints a page on one of MuPDF's devices, as it is before its own rotation."""
    with unturned(page):
        mupdf.fz_run_page(page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
    mupdf.fz_close_device(device)


@contextmanager
def unturned(page: pymupdf.Page) -> Iterator[None]:
    """Takes a page's rotation off for a while, as PyMuPDF does to extract its text and shapes."""
    if rotation := page.rotation:
        page.set_rotation(0)
    try:
        yield
    finally:
        if rotation:
            page.set_rotation(rotation)


def box_of(rect: Any) -> Box:
    return rect.x0, rect.y0, rect.x1, rect.y1


class Device(mupdf.FzDevice2):  # type: ignore[misc]
    """A device of MuPDF's that is written in Python. It is called for the operations that its class defines."""

    def __init__(self) -> None:
        super().__init__()
        for name in vars(type(self)):
            enable: Callable[[], None] | None = getattr(self, f"use_virtual_{name}", None)
            if enable:
                enable()


class _Recorder(Device):
    """Makes a `Paint` of each operation."""

    def __init__(self, box: Box) -> None:
        super().__init__()
        self.paints: list[Paint] = []
        self.stencils: list[Box] = []
        self._states = [_State(box)]
        self._colours: dict[tuple[float, ...], Colour] = {}
        self._spaces: dict[int, Any] = {}

    def fill_path(self, _: Any, path: Any, even_odd: int, ctm: Any, *ink: Any) -> None:
        x0, y0, x1, y1 = box = box_of(mupdf.ll_fz_bound_path(path, None, ctm))
        self._add("fill-path", box, *self._ink(*ink), is_area=min(x1 - x0, y1 - y0) > THICKEST_LINE)

    def stroke_path(self, _: Any, path: Any, stroke: Any, ctm: Any, *ink: Any) -> None:
        width = stroke.linewidth * mupdf.ll_fz_matrix_max_expansion(ctm)
        x0, y0, x1, y1 = box_of(mupdf.ll_fz_bound_path(path, None, ctm))
        box = x0 - width / 2, y0 - width / 2, x1 + width / 2, y1 + width / 2
        self._add("stroke-path", box, *self._ink(*ink), is_area=width > THICKEST_LINE)

    def fill_text(self, _: Any, text: Any, ctm: Any, *ink: Any) -> None:
        self._add("fill-text", _text_box(text, ctm), *self._ink(*ink))

    def stroke_text(self, _: Any, text: Any, stroke: Any, ctm: Any, *ink: Any) -> None:
        self._add("stroke-text", _text_box(text, ctm), *self._ink(*ink))

    def ignore_text(self, _: Any, text: Any, ctm: Any) -> None:
        self._add("ignore-text", _text_box(text, ctm), None, 0)

    def fill_shade(self, _: Any, shade: Any, ctm: Any, alpha: float, *rest: Any) -> None:
        self._add("fill-shade", box_of(mupdf.ll_fz_bound_shade(shade, ctm)), None, alpha, is_area=True)

    def fill_image(self, _: Any, image: Any, ctm: Any, alpha: float, *rest: Any) -> None:
        self._add("fill-image", _picture_box(ctm), None, alpha, is_area=True)  # Even a thin one: it may be a strip.

    def fill_image_mask(self, _: Any, image: Any, ctm: Any, *ink: Any) -> None:
        self._add("fill-imgmask", _picture_box(ctm), *self._ink(*ink), is_area=True)

    def clip_path(self, _: Any, path: Any, even_odd: int, ctm: Any, *rest: Any) -> None:
        self._push(box_of(mupdf.ll_fz_bound_path(path, None, ctm)), not _is_box(path, ctm))

    def clip_stroke_path(self, _: Any, path: Any, stroke: Any, ctm: Any, *rest: Any) -> None:
        self._push(box_of(mupdf.ll_fz_bound_path(path, stroke, ctm)))

    def clip_text(self, _: Any, text: Any, ctm: Any, *rest: Any) -> None:
        self.stencils.append(_text_box(text, ctm))
        self._push(self.stencils[-1])

    def clip_stroke_text(self, context: Any, text: Any, stroke: Any, ctm: Any, *rest: Any) -> None:
        self.clip_text(context, text, ctm)

    def clip_image_mask(self, _: Any, image: Any, ctm: Any, *rest: Any) -> None:
        self._push(_picture_box(ctm))

    def begin_mask(self, *_: Any) -> None:
        self._push(self._states[-1].clip)  # It ends as a clip does.

    def begin_group(
        self, _: Any, area: Any, space: Any, isolated: int, knockout: int, blend: int, alpha: float
    ) -> None:
        self._push(self._states[-1].clip, alpha < _OPAQUE or blend != mupdf.FZ_BLEND_NORMAL)

    def begin_tile(self, *_: Any) -> int:
        self._states.append(self._states[-1]._replace(is_pattern=True))
        return 0  # The tile is not cached.

    def pop_clip(self, _: Any) -> None:
        if len(self._states) > 1:
            self._states.pop()

    end_group = end_tile = pop_clip

    def _push(self, clip: Box, is_veiled: bool = True) -> None:
        state = self._states[-1]
        if not state.is_pattern:
            state = _State(common(state.clip, clip), state.is_veiled or is_veiled)
        self._states.append(state)

    def _add(self, kind: str, box: Box, colour: Colour | None, alpha: float, is_area: bool = False) -> None:
        clip, is_veiled, is_pattern = self._states[-1]
        if is_pattern:  # A tile is painted once, and repeated all over the clip.
            self.paints.append(Paint("fill-pattern", clip, clip, None, True, True))
        else:
            self.paints.append(Paint(kind, box, clip, colour, is_veiled or alpha < _OPAQUE, is_area))

    def _ink(self, space: Any, values: Any, alpha: float, parameters: Any) -> tuple[Colour | None, float]:
        """Returns a paint's colour and opacity."""
        if not space:
            return None, alpha
        address = int(space.this)
        key = address, *[mupdf.floats_getitem(values, at) for at in range(space.n)]
        if key not in self._colours:
            if address not in self._spaces:  # Held, so that no other space can take its address.
                self._spaces[address] = mupdf.FzColorspace(mupdf.ll_fz_keep_colorspace(space))
            rgb = mupdf.ll_fz_convert_color(space, values, mupdf.ll_fz_device_rgb(), None, parameters)
            self._colours[key] = round(255 * rgb[0]), round(255 * rgb[1]), round(255 * rgb[2])
        return self._colours[key], alpha


class _Outline(mupdf.FzPathWalker2):  # type: ignore[misc]
    """Collects the corners of a path, and counts its pieces and its curves."""

    def __init__(self, path: Any) -> None:
        super().__init__()
        self.corners: list[Point] = []
        self.pieces = self.curves = 0
        for name in ("moveto", "lineto", "curveto", "closepath"):
            getattr(self, f"use_virtual_{name}")()
        mupdf.ll_fz_walk_path(path, self.m_internal, self.m_internal)

    def moveto(self, _: Any, x: float, y: float) -> None:
        self.pieces += 1
        self.corners.append((x, y))

    def lineto(self, _: Any, x: float, y: float) -> None:
        self.corners.append((x, y))

    def curveto(self, *_: Any) -> None:
        self.curves += 1

    def closepath(self, _: Any) -> None:
        self.corners.append(self.corners[0])


def _is_box(path: Any, ctm: Any) -> bool:
    """Whether a path is an upright rectangle. MuPDF does not know one whose last side is drawn before it is closed."""
    if mupdf.ll_fz_path_is_rect(path, ctm):
        return True
    if ctm.b or ctm.c:
        return False
    outline = _Outline(path)
    if outline.curves or outline.pieces != 1:
        return False
    corners = outline.corners
    sides = [(start, end) for start, end in pairwise([*corners, corners[0]]) if start != end]
    return len(sides) == len(set(corners)) == 4 and all(x0 == x1 or y0 == y1 for (x0, y0), (x1, y1) in sides)


def _picture_box(ctm: Any) -> Box:
    return box_of(mupdf.ll_fz_transform_rect(mupdf.fz_unit_rect, ctm))


def _text_box(text: Any, ctm: Any) -> Box:
    rect = mupdf.ll_fz_bound_text(text, None, ctm)
    return rect.x0 + 1, rect.y0 + 1, rect.x1 - 1, rect.y1 - 1  # MuPDF adds a point all round.
