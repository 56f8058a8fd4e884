"""Draws parts of a page, with all its text, with none, or without chosen glyphs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from parsefleet.pdf.geometry import Box, Point, around, common, gap
from parsefleet.pdf.visibility.paints import DARKEST, Device, box_of, run_page

_MAX_PIXELS = 6_000_000
_FAR = 1e6  # In points: off any page.

FAINTEST = 6
"""The largest difference in a channel that nobody sees. The faintest grey print differs from paper by twice that."""


class Picture(NamedTuple):
    """Part of a page as it is drawn. `left` and `top` are in pixels."""

    pixels: NDArray[np.uint8]
    left: int
    top: int
    zoom: float

    def at(self, box: Box) -> NDArray[np.int16]:
        """Returns the pixels that a box touches."""
        x0, y0, x1, y1 = _pixel_box(box, self.zoom)
        rows = slice(max(y0 - self.top, 0), max(y1 - self.top, 0))
        return as_seen(self.pixels[rows, max(x0 - self.left, 0) : max(x1 - self.left, 0)])


@dataclass(slots=True, eq=False)
class Glyph:
    """A glyph in a canvas's display list."""

    item: Any
    """MuPDF's own record, which `put` changes."""
    origin: Point
    far: float
    """How far to move it, in the units of `origin`, to take it off the page."""
    box: Box | None
    """Of its ink on the page. None for a space."""
    size: float
    span: Any
    ctm: Any

    def put(self, on_page: bool) -> None:
        """Puts it in its place, or off the page, where it is neither drawn nor extracted."""
        self.item.x = self.origin[0] + (0 if on_page else self.far)

    def place(self) -> Point:
        """Returns its origin on the page."""
        point = mupdf.fz_transform_point(mupdf.FzPoint(*self.origin), self.ctm)
        return point.x, point.y

    def ink(self, zoom: float) -> NDArray[np.uint8]:
        """Draws it alone, and returns how much it covers each pixel of its box, up to 255."""
        assert self.box
        pixmap = mupdf.FzPixmap(
            mupdf.FzColorspace(), mupdf.FzIrect(*_pixel_box(self.box, zoom)), mupdf.FzSeparations(), 1
        )
        mupdf.fz_clear_pixmap(pixmap)
        trm, text = self.span.trm(), mupdf.FzText()
        place = mupdf.FzMatrix(trm.a, trm.b, trm.c, trm.d, *self.origin)
        mupdf.fz_show_glyph(text, self.span.font(), place, self.item.gid, 0, 0, 0, 0, 0)
        device = mupdf.FzDevice(mupdf.FzMatrix(zoom, 0, 0, zoom, 0, 0), pixmap)
        grey = mupdf.FzColorspace(mupdf.FzColorspace.Fixed_GRAY)
        mupdf.fz_fill_text(device, text, self.ctm, grey, (0,), 1, mupdf.FzColorParams())
        mupdf.fz_close_device(device)
        return _samples(pixmap)[:, :, 0].copy()


@dataclass
class Text:
    """The glyphs of one painting operation."""

    raw: Any
    ctm: Any
    is_invisible: bool
    """Its render mode paints nothing."""

    @cached_property
    def box(self) -> Box:
        return box_of(mupdf.ll_fz_bound_text(self.raw, None, self.ctm.internal()))

    @cached_property
    def glyphs(self) -> list[Glyph]:
        return list(self._glyphs())

    def _glyphs(self) -> Iterator[Glyph]:
        ctm, raw_span = self.ctm, self.raw.head
        a, b, c, d, e, f = ctm.a, ctm.b, ctm.c, ctm.d, ctm.e, ctm.f
        far = _FAR / (math.hypot(a, b) or 1)
        while raw_span:
            span = mupdf.FzTextSpan(raw_span)
            trm = span.trm()
            scale = mupdf.fz_concat(mupdf.FzMatrix(trm.a, trm.b, trm.c, trm.d, 0, 0), mupdf.FzMatrix(a, b, c, d, 0, 0))
            size, raw_scale = mupdf.fz_matrix_expansion(scale), scale.internal()
            inks: dict[int, Box] = {-1: (0, 0, 0, 0)}  # The further letters of a ligature have no glyph.
            for at in range(raw_span.len):
                item = span.items(at)
                x, y, gid = item.x, item.y, item.gid
                if gid not in inks:
                    inks[gid] = box_of(mupdf.ll_fz_bound_glyph(raw_span.font, gid, raw_scale))
                x0, y0, x1, y1 = inks[gid]
                across, down = x * a + y * c + e, x * b + y * d + f
                has_ink = min(x1 - x0, y1 - y0) > size / 1000 and item.ucs != ord(" ")
                box = (x0 + across, y0 + down, x1 + across, y1 + down) if has_ink else None
                yield Glyph(item, (x, y), far, box, size, span, ctm)
            raw_span = raw_span.next


class Canvas:
    """A page's display list, which is made when it is first needed."""

    def __init__(self, page: pymupdf.Page, box: Box) -> None:
        self._page = page
        self.box = box

    @cached_property
    def texts(self) -> Sequence[Text]:
        """In the order of painting. They point into the display list, and can be used only while the canvas lives."""
        device = _TextCollector()
        self._run(device, mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE))
        return list(device.texts.values())

    def glyphs_near(self, box: Box) -> Iterator[Glyph]:
        """Yields the glyphs of each text that touches a box, except those that were taken off the page."""
        texts = (text for text in self.texts if gap(text.box, box) <= 0)
        return (glyph for text in texts for glyph in text.glyphs if glyph.item.x == glyph.origin[0])

    def draw(self, boxes: Iterable[Box], zoom: float, with_text: bool = True) -> Picture:
        """Draws the part of the page that holds these boxes, on white. A very large part gets a lower zoom."""
        x0, y0, x1, y1 = area = common(around(boxes), self.box)
        if x1 <= x0 or y1 <= y0:  # They are all off the page.
            return Picture(np.full((1, 1, 3), 255, np.uint8), 0, 0, zoom)
        zoom = min(zoom, math.sqrt(_MAX_PIXELS / (max(x1 - x0, 1) * max(y1 - y0, 1))))
        left, top, right, bottom = _pixel_box(area, zoom)
        frame = mupdf.FzIrect(left, top, right, bottom)
        pixmap = mupdf.FzPixmap(mupdf.FzColorspace(mupdf.FzColorspace.Fixed_RGB), frame, mupdf.FzSeparations(), 0)
        mupdf.fz_clear_pixmap_with_value(pixmap, 255)
        device = mupdf.FzDevice(mupdf.FzMatrix(zoom, 0, 0, zoom, 0, 0), pixmap)
        scissor = mupdf.FzRect(x0 - 1, y0 - 1, x1 + 1, y1 + 1)
        if with_text:
            self._run(device, scissor)
        else:
            everywhere = mupdf.FzRect(-_FAR, -_FAR, _FAR, _FAR)
            self._run(mupdf.fz_new_culling_device_with_rects(device, 1, everywhere), scissor)
            mupdf.fz_close_device(device)
        return Picture(_samples(pixmap).copy(), left, top, zoom)

    def text_page(self) -> pymupdf.TextPage:
        """Extracts the text that is still on the page."""
        text = mupdf.FzStextPage(mupdf.FzRect(*self.box))
        self._run(
            mupdf.fz_new_stext_device(text, mupdf.FzStextOptions(mupdf.FZ_STEXT_CLIP)),
            mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE),
        )
        return pymupdf.TextPage(text)

    @cached_property
    def _list(self) -> Any:
        display_list = mupdf.FzDisplayList(mupdf.FzRect(*self.box))
        run_page(self._page, mupdf.fz_new_list_device(display_list))
        return display_list

    def _run(self, device: Any, scissor: Any) -> None:
        mupdf.fz_run_display_list(self._list, device, mupdf.FzMatrix(), scissor, mupdf.FzCookie())
        mupdf.fz_close_device(device)


class _TextCollector(Device):
    """Collects each text once, though it may be filled, stroked and clipped with. That of patterns is left out."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[int, Text] = {}
        self._open_tiles = 0

    def fill_text(self, _: Any, text: Any, ctm: Any, *rest: Any) -> None:
        self._add(text, ctm)

    def stroke_text(self, _: Any, text: Any, stroke: Any, ctm: Any, *rest: Any) -> None:
        self._add(text, ctm)

    clip_text, clip_stroke_text = fill_text, stroke_text

    def ignore_text(self, _: Any, text: Any, ctm: Any) -> None:
        self._add(text, ctm, is_invisible=True)

    def begin_tile(self, *_: Any) -> int:
        self._open_tiles += 1
        return 0  # The tile is not cached.

    def end_tile(self, _: Any) -> None:
        self._open_tiles -= 1

    def _add(self, text: Any, ctm: Any, is_invisible: bool = False) -> None:
        if not self._open_tiles:
            self.texts[int(text.this)] = Text(text, mupdf.FzMatrix(ctm), is_invisible)


def as_seen(pixels: NDArray[np.uint8]) -> NDArray[np.int16]:
    """Returns pixels as numbers that can be subtracted, with all blacks alike."""
    return np.maximum(pixels, DARKEST, dtype=np.int16)


def difference(one: NDArray[np.int16], other: NDArray[np.int16]) -> NDArray[np.int16]:
    """Returns how much each pixel differs, in the channel that differs most."""
    change = np.abs(one - other)
    largest: NDArray[np.int16] = np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2])
    return largest  # NumPy's `max` is many times slower along so short an axis.


def _pixel_box(box: Box, zoom: float) -> tuple[int, int, int, int]:
    return math.floor(box[0] * zoom), math.floor(box[1] * zoom), math.ceil(box[2] * zoom), math.ceil(box[3] * zoom)


def _samples(pixmap: Any) -> NDArray[np.uint8]:
    """Returns a pixmap's values by row, column and channel. They can be used only while it lives."""
    return np.frombuffer(mupdf.fz_pixmap_samples_memoryview(pixmap), np.uint8).reshape(
        pixmap.h(), pixmap.w(), pixmap.n()
    )
