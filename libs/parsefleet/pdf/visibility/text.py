"""Finds the glyphs that nobody can see, by drawing their place with and without them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parsefleet.pdf.geometry import Box, around, common, gap, grown, holds
from parsefleet.pdf.visibility.canvas import FAINTEST, Canvas, Glyph, Picture, as_seen, difference
from parsefleet.pdf.visibility.paints import CLEAR_CONTRAST, PAPER, Colour, PaintLog, may_match
from parsefleet.pdf.visibility.plain import BLOCK, SMALLEST_SIZE

_LEGIBLE = 0.4  # Of a glyph. A tail that sticks out from under a box is less.
_CLEARLY_LEGIBLE = 0.8
_ROUNDING = 1  # Of a channel.
_PIXELS_PER_EM, _LOWEST_ZOOM, _HIGHEST_ZOOM = 16, 2, 6
_GROUND_ZOOM = 1
_CLIP_SLACK = 0.5  # In points.
_MOST_AREAS = 16  # At one text. With more, all of it is suspect.
_MOST_BATCHES = 12  # Bounds the drawing for a heap of glyphs.
_LARGEST_DRAWN = 2000  # In pixels. Of a larger glyph, any part counts.
_CELLS_ACROSS = 1500


class _Suspect(NamedTuple):
    """A place where text may not show."""

    box: Box
    colour: Colour | None = None
    """The text's, if the only doubt is whether it stands out from its ground."""


def remove_hidden(canvas: Canvas, log: PaintLog, spans: Sequence[Any]) -> list[Box]:
    """Takes the glyphs that do not show off the canvas, and returns their boxes. `spans` are as PyMuPDF gives them."""
    small = [span["bbox"] for span in spans if span["size"] < SMALLEST_SIZE and not span["text"].isspace()]
    suspects = [*_suspects(log), *(_Suspect(span["bbox"]) for span in spans if BLOCK in span["text"])]
    if on_ground := [suspect.box for suspect in suspects if suspect.colour]:
        ground = canvas.draw(on_ground, _GROUND_ZOOM, with_text=False)
        suspects = [suspect for suspect in suspects if not _stands_out(suspect.colour, suspect.box, ground)]
    if not (suspects or small or any(paint.kind == "ignore-text" for paint in log.paints)):
        return []

    places = np.array([suspect.box for suspect in suspects] + list(small)).reshape(-1, 4).T
    texts: list[list[Glyph]] = []
    hidden: set[Glyph] = set()
    doubted: list[Glyph] = []
    for text in canvas.texts:
        x0, y0, x1, y1 = text.box
        (near,) = ((places[0] < x1) & (x0 < places[2]) & (places[1] < y1) & (y0 < places[3])).nonzero()
        if not (text.is_invisible or len(near)):
            continue
        texts.append(glyphs := text.glyphs)
        if text.is_invisible:
            hidden.update(glyphs)
            continue
        here = [suspects[at] for at in near if at < len(suspects)]
        if len(here) > _MOST_AREAS:
            here = [_Suspect(text.box)]
        doubted += [
            glyph
            for glyph in glyphs
            if (box := glyph.box)
            and glyph.item.ucs != ord(BLOCK)
            and any(gap(box, place) < 0 and not (colour and _stands_out(colour, box, ground)) for place, colour in here)
        ]
    hidden.update(_microscopic([glyph for glyphs in texts for glyph in glyphs]))
    hidden.update(_unseen(canvas, [glyph for glyph in doubted if glyph not in hidden]))
    removed = [glyph for glyphs in texts for glyph in _with_blanks(glyphs, hidden)]
    _put(removed, on_page=False)
    return [
        glyph.box or (*glyph.place(), *glyph.place()) for glyph in removed if glyph.box or glyph.item.ucs > ord(" ")
    ]


def _suspects(log: PaintLog) -> Iterator[_Suspect]:
    yield from map(_Suspect, log.stencils)
    texts = [(at, paint) for at, paint in enumerate(log.paints) if paint.has_letters and paint.kind != "ignore-text"]
    for (order, paint), areas in zip(texts, log.areas_at([paint.box for _, paint in texts]), strict=True):
        ink = paint.box
        if paint.is_veiled:
            yield _Suspect(ink)
            continue
        if not holds(paint.clip, ink):
            yield from map(_Suspect, _outside(ink, grown(paint.clip, _CLIP_SLACK)))
        if may_match(paint.colour, PAPER):
            yield _Suspect(ink, paint.colour)
        if not areas:
            continue
        over, under = [], []
        for at in areas:
            area = log.paints[at]
            if at > order:
                over.append(common(common(area.box, area.clip), ink))
            elif area.is_veiled or may_match(paint.colour, area.colour):
                under.append(common(common(area.box, area.clip), ink))
        for boxes, colour in ((over, None), (under, paint.colour)):
            yield from (_Suspect(box, colour) for box in (boxes if len(boxes) <= _MOST_AREAS else [around(boxes)]))


def _outside(box: Box, clip: Box) -> list[Box]:
    """Returns the parts of a box that lie beyond each side of a clip."""
    x0, y0, x1, y1 = box
    parts = (x0, y0, clip[0], y1), (clip[2], y0, x1, y1), (x0, y0, x1, clip[1]), (x0, clip[3], x1, y1)
    return [common(part, box) for part in parts if part[0] < part[2] and part[1] < part[3]]


def _stands_out(colour: Colour | None, box: Box, ground: Picture) -> bool:
    """Whether a colour clearly differs from all of the ground in a box."""
    if colour is None or not (pixels := ground.at(box)).size:
        return False
    return bool(difference(pixels, as_seen(np.array(colour, np.uint8))).min() >= CLEAR_CONTRAST)


def _microscopic(glyphs: Sequence[Glyph]) -> Iterator[Glyph]:
    """Yields the glyphs that are too small to read. A font that the PDF draws itself may be far larger than it says."""
    small = [
        ((glyph.span.m_internal.font.name, round(glyph.size, 2)), glyph)
        for glyph in glyphs
        if glyph.size < SMALLEST_SIZE
    ]
    larger = {
        font for font, glyph in small if (box := glyph.box) and min(box[2] - box[0], box[3] - box[1]) > SMALLEST_SIZE
    }
    return (glyph for font, glyph in small if font not in larger)


def _unseen(canvas: Canvas, glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Returns those of the glyphs that leave no legible mark."""
    if not glyphs:
        return []
    zoom = min(max(_PIXELS_PER_EM / (min(glyph.size for glyph in glyphs) or 1), _LOWEST_ZOOM), _HIGHEST_ZOOM)
    # Each is first tried without the others, since text that is drawn twice would show without either copy.
    unseen = _without_mark(canvas, glyphs, zoom)
    if unseen and len(unseen) < len(glyphs):  # One that shows may be the ground of another, as a disc is of its digit.
        inked = _Occupied(canvas.box)
        for glyph in set(glyphs).difference(unseen):
            inked.at(glyph).fill(1)
        on_others = [glyph for glyph in unseen if inked.at(glyph).any()]
        seen = set(on_others).difference(_without_mark(canvas, on_others, zoom))
        return [glyph for glyph in unseen if glyph not in seen]
    return unseen


def _without_mark(canvas: Canvas, glyphs: Sequence[Glyph], zoom: float) -> list[Glyph]:
    """Draws the page without these glyphs, then with a batch at a time, and returns those that change too little."""
    if not glyphs:
        return []
    area = [glyph.box for glyph in glyphs if glyph.box]
    _put(glyphs, on_page=False)
    bare, unseen = canvas.draw(area, zoom), []
    for batch in _batches(glyphs, bare.zoom, canvas.box):
        _put(batch, on_page=True)
        drawn = canvas.draw(area, zoom)
        _put(batch, on_page=False)
        unseen += [glyph for glyph in batch if not _is_legible(glyph, drawn, bare)]
    _put(glyphs, on_page=True)
    return unseen


def _batches(glyphs: Iterable[Glyph], zoom: float, page: Box) -> Iterable[list[Glyph]]:
    """Groups glyphs so that no two of a batch share a pixel, and each change is known to be one glyph's."""
    batches: dict[int, list[Glyph]] = defaultdict(list)
    occupied = _Occupied(page)
    for glyph in glyphs:
        cells = occupied.at(glyph, margin=0.5 / zoom)
        taken = int(np.bitwise_or.reduce(cells, axis=None))
        free = next((at for at in range(_MOST_BATCHES) if not taken >> at & 1), _MOST_BATCHES - 1)
        cells |= 1 << free
        batches[free].append(glyph)
    return batches.values()


class _Occupied:
    """A fine grid over the page. Each cell has a bit for each batch."""

    def __init__(self, page: Box) -> None:
        self._page = page
        self._scale = _CELLS_ACROSS / max(page[2] - page[0], page[3] - page[1], 1)
        self._cells = np.zeros((_CELLS_ACROSS + 1, _CELLS_ACROSS + 1), np.uint16)

    def at(self, glyph: Glyph, margin: float = 0) -> NDArray[np.uint16]:
        """Returns a view of the cells that a glyph's box touches."""
        assert glyph.box
        left, top, _, _ = self._page
        x0, y0, x1, y1 = grown(glyph.box, margin)
        x0, y0, x1, y1 = (max(int(side * self._scale), 0) for side in (x0 - left, y0 - top, x1 - left, y1 - top))
        return self._cells[y0 : y1 + 1, x0 : x1 + 1]


def _is_legible(glyph: Glyph, drawn: Picture, bare: Picture) -> bool:
    """Whether enough of a glyph differs between the pictures with it and without it."""
    assert glyph.box
    change = difference(drawn.at(glyph.box), bare.at(glyph.box))
    if change.max(initial=0) <= _ROUNDING:
        return False
    x0, y0, x1, y1 = glyph.box
    width, height = (x1 - x0) * bare.zoom, (y1 - y0) * bare.zoom
    if _spread(change > FAINTEST) >= _CLEARLY_LEGIBLE * width * height or max(width, height) > _LARGEST_DRAWN:
        return True
    # Its box may be mostly empty, as a colon's is, and its strokes may be too thin to fill any pixel.
    cover = glyph.ink(bare.zoom) / 255
    changed, ink = change > FAINTEST * cover.max(), cover > cover.max() / 3
    return bool(_spread(changed) >= _LEGIBLE * _spread(ink) or changed.sum() >= _LEGIBLE * ink.sum())


def _spread(marks: NDArray[np.bool_]) -> int:
    """Returns the rows that have a mark times the columns that do. An outline spreads as far as a filled letter."""
    return int(np.count_nonzero(marks.any(axis=0)) * np.count_nonzero(marks.any(axis=1)))


def _with_blanks(glyphs: Sequence[Glyph], hidden: set[Glyph]) -> Iterator[Glyph]:
    """Yields a text's hidden glyphs, with the rest of their ligatures and the spaces that touch none that shows."""
    runs = [list(run) for _, run in groupby(glyphs, key=lambda glyph: glyph.box is None)]
    for at, run in enumerate(runs):
        beside = [runs[at - 1][-1]] if at else []
        ends_hidden = bool(beside) and beside[0] in hidden
        beside += runs[at + 1][:1] if at + 1 < len(runs) else []
        is_inner = bool(beside) and hidden.issuperset(beside)
        for glyph in run:
            if glyph in hidden or (not glyph.box and (is_inner or (ends_hidden and glyph.item.gid < 0))):
                yield glyph


def _put(glyphs: Iterable[Glyph], on_page: bool) -> None:
    for glyph in glyphs:
        glyph.put(on_page)
