"""Decides which pictures of a document are read: each once, however many pages show it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from parsefleet.pdf.geometry import Box, Matrix
from parsefleet_strike.page import Page, Picture
from parsefleet_strike.pictures.placing import PictureText, with_pictures


class Request(NamedTuple):
    """The pictures to read on one page."""

    number: int
    """From 1."""
    to_shown: Matrix
    boxes: list[Box]
    all_boxes: list[Box]
    """Of all its pictures. One may lie over another."""


class Plan:
    """The requests for a document's pictures, and where their answers go."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages
        self._keys = [[_key(at, page, picture) for picture in page.pictures] for at, page in enumerate(pages)]
        self._asked: dict[Hashable, int] = {}
        """Each picture that is asked for, in order, and the number of its page."""
        self.requests: list[Request] = []
        for number, (page, keys) in enumerate(zip(pages, self._keys, strict=True), 1):
            boxes = {key: picture.box for key, picture in zip(keys, page.pictures, strict=True)}
            if new := {key: box for key, box in boxes.items() if key not in self._asked}:
                self._asked |= dict.fromkeys(new, number)
                self.requests.append(Request(number, page.to_shown, list(new.values()), list(boxes.values())))

    def pages_with(self, answers: Sequence[Sequence[PictureText]]) -> list[Page]:
        """Returns the pages with their pictures' text. Stationery, which most pages have, is only on the first."""
        texts = dict(zip(self._asked, (text for answer in answers for text in answer), strict=True))
        counts = Counter(key for keys in self._keys for key in keys)
        stationery = {key for key, count in counts.items() if count > max(2, len(self._pages) / 2)}
        pages = []
        for number, (page, keys) in enumerate(zip(self._pages, self._keys, strict=True), 1):
            own = [texts[key] for key in keys if key not in stationery or self._asked[key] == number]
            pages.append(with_pictures(page, own) if keys else page)
        return pages


def _key(at: int, page: Page, picture: Picture) -> Hashable:
    return picture.identity or at, page.to_shown, picture.box
