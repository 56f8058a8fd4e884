"""Finds two quotations that are close together in a text's letters, though OCR may have damaged them."""

from collections.abc import Iterator

from rapidfuzz import fuzz

_MIN_SIMILARITY = 80  # Per cent.
_MAX_GAP = 2_000  # Letters between the quotations.
_MAX_PLACES = 200
MAX_REACH = 5_000
"""Letters from the start of a named clause to a quotation in it."""

_Place = tuple[int, int]


def place_quotations(text: str, before: str, after: str, start: str = "") -> tuple[_Place, _Place] | None:
    """Returns the places of the two quotations, or None. All the texts are as `letters` gives them.

    With `start`, they are the first that follow those words. An empty `after` is placed right after `before`.
    """
    if not start and after:
        pair = min(_pairs(text, before, after), key=lambda pair: pair[0], default=None)
        return pair[1:] if pair else None
    first = place_quotation(text, start or before)
    if first and start:
        first = place_quotation(text, before, first[0], first[0] + MAX_REACH + len(before))
    second = first and place_quotation(text, after, first[1], first[1] + _MAX_GAP + len(after))
    return (first, second) if first and second else None


def place_quotation(text: str, quote: str, start: int = 0, end: int | None = None) -> _Place | None:
    """Returns the first place of a quotation within those bounds, or else of the nearest match, or None."""
    near = _nearest(text, quote, start, len(text) if end is None else end)
    return near[1] if near else None


def _pairs(text: str, before: str, after: str) -> Iterator[tuple[tuple[float, int], _Place, _Place]]:
    """Yields the ways to place both quotations, each with a cost: how far off the matches are, then the gap."""
    starts, ends = _exact(text, before), _exact(text, after)
    if not starts and not ends:
        if near := _nearest(text, before, 0, len(text)):
            starts = [near[1]]
        if near := _nearest(text, after, 0, len(text)):
            ends = [near[1]]
    # Either may occur many times, and the two that stand closest are meant.
    touching = [(text.rfind(before, max(end - _MAX_GAP - len(before), 0), end), end) for end, _ in ends]
    touching += [(start, text.find(after, end, end + _MAX_GAP + len(after))) for start, end in starts]
    if exact := [(start, end) for start, end in touching if min(start, end) >= 0]:
        for start, end in exact:
            yield (0, end - start - len(before)), (start, start + len(before)), (end, end + len(after))
        return
    for first in starts:
        if near := _nearest(text, after, first[1], first[1] + _MAX_GAP + len(after)):
            distance, second = near
            yield (distance + _distance(text, before, first), second[0] - first[1]), first, second
    for second in ends:
        if near := _nearest(text, before, max(second[0] - _MAX_GAP - len(before), 0), second[0]):
            distance, first = near
            yield (distance + _distance(text, after, second), second[0] - first[1]), first, second


def _exact(text: str, quote: str) -> list[_Place]:
    places: list[_Place] = []
    at = text.find(quote)
    while at >= 0 and len(places) < _MAX_PLACES:
        places.append((at, at + len(quote)))
        at = text.find(quote, at + max(len(quote), 1))
    return places


def _nearest(text: str, quote: str, start: int, end: int) -> tuple[float, _Place] | None:
    """Returns the best match within those bounds, with how far off it is."""
    if (at := text.find(quote, start, end)) >= 0:
        return 0, (at, at + len(quote))
    window = text[start:end]
    if len(window) < len(quote):
        window = window.ljust(len(quote), "\0")  # Else rapidfuzz would look for the window in the quotation.
    found = fuzz.partial_ratio_alignment(quote, window, score_cutoff=_MIN_SIMILARITY)
    if not found:
        return None
    # The window that it finds is as long as the quotation, though OCR may have added or lost letters.
    limit = min(end, len(text))
    shifts = (0, -1, 1, -2, 2)
    places = [
        (max(start + found.dest_start + left, start), min(start + found.dest_end + right, limit))
        for left in shifts
        for right in shifts
    ]
    return min(((_distance(text, quote, place), place) for place in places), key=lambda near: near[0])


def _distance(text: str, quote: str, place: _Place) -> float:
    return 100 - fuzz.ratio(quote, text[place[0] : place[1]])
