"""Draws a review item's picture: a crop of its page with the spot marked, or the whole page."""

import math
from functools import partial
from typing import Literal, NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet.pdf.locate import Quote
from parsefleet.pdf.marks import Region, Request, draw_marked
from parsefleet.processes.workers import Workers
from parsefleet.text.letters import letters
from parsefleet.text.plain import fold
from parsefleet_suites.unlabelled.items import Items
from parsefleet_suites.unlabelled.sources import blocks_of, source_of
from parsefleet_suites.unlabelled.wording import Mention

_CONTEXT_WORDS = 300  # Enough to reach past the words of a chart, to some that the text layer has.
_MOST_OUTPUTS = 4
_NOTES = {
    "words": "",
    "some words": "Only some of these words were found in the page's text. A purple frame, if any, may hold the rest.",
    "area": "The exact place is not known. Look within what is framed in purple.",
    "hidden": "The file has these words beyond the page's edge, where no reader sees them. This is the whole page.",
    "none": "The spot could not be found, so this is the whole page.",
}
_PARTS = ("near the start", "before the middle", "about the middle", "after the middle", "near the end")
_SHAPES: dict[str, Literal["heading", "right", "below"]] = {"heading": "heading", "right": "right", "below": "below"}


class Picture(NamedTuple):
    data: bytes
    media_type: str
    """`image/png` or `image/jpeg`."""
    is_found: bool
    """Whether the spot is marked, or at least its area. If not, this is the whole page."""
    note: str
    """What a reviewer should know of it. Empty if all the words are marked."""
    spot: Box | None
    """Around the marks, as shares of the picture's width and height."""


class Pictures:
    """Draws the items of one contest. It is safe to call from many threads."""

    def __init__(self, items: Items, workers: Workers) -> None:
        self._items, self._workers = items, workers

    def picture(self, index: int, *, whole_page: bool = False) -> Picture:
        """Draws the fact with this index in the pool. Raises DocumentError if its page cannot be drawn."""
        items = self._items
        request = self.request(index)._replace(whole_page=whole_page)
        source = source_of(items.contest, items.case(index), self._workers)
        marked = self._workers.run(partial(draw_marked, request), source).result
        note = _NOTES[marked.precision]
        if marked.precision == "none" and items.case(index)["pages"] == 1:
            reading, start, _ = items.mentions(index)[0][0]
            note += f" Look {_PARTS[len(_PARTS) * start // (len(reading.words) + 1)]} of its text."
        elif marked.precision == "some words" and items.case(index)["pages"] > 1:
            note += " They may also go on across the page's start or end."
        return Picture(marked.data, marked.media_type, marked.spot is not None, note, marked.spot)

    def request(self, index: int) -> Request:
        """Returns all that the outputs say of where a fact is."""
        items = self._items
        (kind, key), page = items.fact(index), items.page_in_source(index)
        by_output = items.mentions(index)[:_MOST_OUTPUTS]
        quotes = [[_quote(mention) for mention in mentions] for mentions in zip(*by_output, strict=True)]
        if kind == "struck":  # A strike may cut a word in two.
            quotes = [[quote._replace(words=key) for quote in quotes[0]]]
        regions = [
            Region(text, (block.box[0], block.box[1], block.box[2], block.box[3]))
            for block in blocks_of(items.contest, items.case(index))
            if max(block.page, 1) == page or items.case(index)["pages"] == 1
            if _has_area(list(block.box)) and (text := letters(fold(block.markdown)))
        ]
        return Request(page, quotes, _SHAPES.get(key[0] if kind == "cells" else kind, "words"), regions)


def _quote(mention: Mention) -> Quote:
    words, start, stop = mention.reading.words, mention.start, mention.stop
    before, after = words[max(start - _CONTEXT_WORDS, 0) : start], words[stop : stop + _CONTEXT_WORDS]
    return Quote(letters("".join(before)), words[start:stop], letters("".join(after)))


def _has_area(box: list[float]) -> bool:
    return len(box) == 4 and all(map(math.isfinite, box)) and box[0] < box[2] and box[1] < box[3]
