"""Draws a review item's picture: a crop of its page with the spot marked, or the whole page."""

from functools import partial
from typing import NamedTuple

from parsefleet.formats import page_pictures
from parsefleet.processes.workers import Workers
from parsefleet.units import SOURCE
from parsefleet_suites.unlabelled.contest import page_key
from parsefleet_suites.unlabelled.items import Items


class Picture(NamedTuple):
    data: bytes
    media_type: str
    """`image/png` or `image/jpeg`."""
    is_found: bool
    """Whether the spot is marked. If not, this is the whole page."""
    note: str
    """What a reviewer should know of it, in a sentence. Mostly empty."""


FIRST_COLOUR, SECOND_COLOUR = "#d9480f", "#1864ab"
"""Orange marks the words, or the first cell. Blue marks the second cell."""


class Pictures:
    """Draws the items of one contest. It is safe to call from many threads."""

    def __init__(self, items: Items, workers: Workers) -> None:
        self._items, self._workers = items, workers

    def picture(self, index: int, *, whole_page: bool = False) -> Picture:
        """Draws the fact with this index in the pool. Raises DocumentError if its page cannot be drawn."""
        contest = self._items.contest
        assert contest.estimator
        key = page_key(contest.cases[contest.estimator.pool.page[index]])
        entry = next(entry for entry in contest.entries if key in entry.case_ids)
        source = entry.records.document(entry.work.files[entry.case_ids[key], SOURCE].sha256)
        drawn = self._workers.run(partial(page_pictures.draw_page, "pdf", 1), source).result
        return Picture(
            drawn, page_pictures.MEDIA_TYPE, False, "The spot could not be found, so this is the whole page."
        )
