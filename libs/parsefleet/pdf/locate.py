"""Finds on a page the words that a parser read there, also if it read them wrongly or out of order.

All is compared by letters and digits alone. The words around them in the parser's output choose among repeats.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise, product
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix, Prefix

from parsefleet.pdf.geometry import Box
from parsefleet.text.letters import letters
from parsefleet.text.words import RIGHT_TO_LEFT, joins

_CONTEXT = 30  # Letters on each side that are compared.
_MOST_OCCURRENCES = 400
_MOST_PAIRED = 30
_MOST_CLUSTERED, _FARTHEST_CLUSTERED = 3, 16  # Words, and lines' heights between them.
_MOST_WORDS = 80
_MOST_NEAR = 8  # Words that have been placed, with which the next one's place is compared.
_CONVINCING = 9  # Bytes in a row that agree. In bytes, since an ideograph says more than a letter.
_ANCHOR = 12  # Letters that say where on the page an output is.
_LEAST_LIKENESS = 70  # Of 100.
_LEAST_LIKENESS_IN_PLACE = 55  # For a misread word that stands where it should.
_OWN_LINE, _IN_LINE_WITH = 6, 30  # What a line's edge, and a cell's right place, count in letters of context.


class Character(NamedTuple):
    """One of a page's text layer. The space after each line has no box."""

    text: str
    line: int
    box: Box | None


class Quote(NamedTuple):
    """Some words of an output, and the letters before and after them there."""

    before: str
    words: Sequence[str]
    after: str


class Placed(NamedTuple):
    """The ranges of a page's letters that some words were found at."""

    pieces: list[range]
    score: float
    is_whole: bool = True
    """Whether every word was found."""


class Layer:
    """A page's text layer."""

    def __init__(self, characters: Sequence[Character]) -> None:
        self._characters = characters
        found = [letters(character.text) for character in characters]
        self.text = "".join(found)
        self._owners = [index for index, part in enumerate(found) for _ in part]

    def find(self, quotes: Sequence[Quote], is_block: bool) -> list[Placed]:
        """Returns the places where the same words of several outputs may be, the likeliest first.

        `is_block` is for a heading or a cell, which tends to have its lines to itself.
        """
        sought = "".join(map(letters, quotes[0].words))
        spans = [span for span in self._occurrences(sought) if self._is_whole(span) or _convinces(sought)]
        if not spans and RIGHT_TO_LEFT.search(sought):  # Some PDFs hold such text from the left.
            spans = list(self._occurrences(sought[::-1]))
        if not spans:
            return [tiled] if (tiled := self._by_neighbours(quotes)) else []
        scored = (Placed([span], self._score(span, quotes, is_block)) for span in spans)
        return sorted(scored, key=lambda placed: -placed.score)

    def find_cells(self, first: Sequence[Quote], second: Sequence[Quote], is_below: bool) -> list[Placed | None]:
        """Returns the places of two cells that are said to be neighbours."""
        options = [self.find(quotes, is_block=True)[:_MOST_PAIRED] for quotes in (first, second)]
        frames = {id(placed): around(self.boxes(placed.pieces)) for found in options for placed in found}

        def fit(pair: tuple[Placed, ...]) -> float:
            return _fit(frames[id(pair[0])], frames[id(pair[1])], is_below)

        pairs = [pair for pair in product(*options) if pair[0].pieces != pair[1].pieces]
        best = max(pairs, key=lambda pair: pair[0].score + pair[1].score + fit(pair), default=None)
        if best and fit(best) > _IN_LINE_WITH / 2:
            return list(best)
        # In a table that is a picture, a short cell would else be found somewhere in the text beside it.
        chosen = best or [found[0] if found else None for found in options]
        return [
            placed if placed and placed.score >= _CONVINCING + _OWN_LINE else self._by_neighbours(quotes)
            for placed, quotes in zip(chosen, (first, second), strict=True)
        ]

    def _by_neighbours(self, quotes: Sequence[Quote]) -> Placed | None:
        tiled = max((self._word_by_word(quote) for quote in quotes), key=lambda placed: placed.score)
        if not tiled.is_whole and (cluster := self._cluster(quotes[0].words)):
            return Placed(cluster, tiled.score)
        return tiled if tiled.pieces else None

    def _cluster(self, words: Sequence[str]) -> list[range]:
        """Returns where a few short words stand close together, as the numbers of a column or an axis do."""
        if not 1 < len(sought := list(filter(None, map(letters, words)))) <= _MOST_CLUSTERED:
            return []
        options = [list(islice(filter(self._is_whole, self._occurrences(word)), _MOST_PAIRED)) for word in sought]
        frames = {span: around(self.boxes([span])) for spans in options for span in spans}

        def lines_apart(spans: Sequence[range]) -> float:
            height = max(frames[spans[0]][3] - frames[spans[0]][1], 1)
            return sum(distance(frames[one], frames[other]) for one, other in pairwise(spans)) / height

        chains = [[span] for span in options[0]]
        for spans in options[1:]:
            longer = ([[*chain, span] for span in spans if span not in chain] for chain in chains)
            chains = [min(ways, key=lines_apart) for ways in longer if ways]
        best = min(chains, key=lines_apart, default=[])
        return best if best and lines_apart(best) <= _FARTHEST_CLUSTERED else []

    def neighbours(self, quote: Quote) -> list[Box | None]:
        """Returns the nearest text before some words, and after them, that the page has once."""
        found: list[Box | None] = []
        ends = range(len(quote.before) - _ANCHOR, -1, -3), range(0, len(quote.after) - _ANCHOR + 1, 3)
        for text, starts in zip((quote.before, quote.after), ends, strict=True):
            pieces = (text[start : start + _ANCHOR] for start in starts)
            at = next((self.text.find(piece) for piece in pieces if self.text.count(piece) == 1), None)
            found.append(None if at is None else around(self.boxes([range(at, at + _ANCHOR)])))
        return found

    def boxes(self, pieces: Iterable[range]) -> list[Box]:
        """Returns a box for each line of each piece, widened to whole words."""
        places = sorted({place for piece in pieces for place in piece})
        runs = ([place for _, place in run] for _, run in groupby(enumerate(places), lambda item: item[1] - item[0]))
        indexes = sorted({index for run in runs for index in self._widened(range(run[0], run[-1] + 1))})
        boxes = []
        for _, run in groupby(enumerate(indexes), lambda item: (item[1] - item[0], self._characters[item[1]].line)):
            characters = (self._characters[index] for _, index in run)
            if placed := [character.box for character in characters if character.box and not character.text.isspace()]:
                boxes.append(around(placed))
        return boxes

    def _widened(self, piece: range) -> range:
        start, stop = self._owners[piece.start], self._owners[piece.stop - 1] + 1
        while self._is_in_word(start) or (start and self._characters[start - 1].text in "-−–$€£"):
            start -= 1
        while self._is_in_word(stop) or (stop < len(self._characters) and self._characters[stop].text == "%"):
            stop += 1
        return range(start, stop)

    def _is_in_word(self, place: int) -> bool:
        return 0 < place < len(self._characters) and all(joins(self._characters[at].text) for at in (place - 1, place))

    def _occurrences(self, sought: str) -> Iterator[range]:
        def every() -> Iterator[range]:
            start = -1
            while sought and (start := self.text.find(sought, start + 1)) >= 0:
                yield range(start, start + len(sought))

        return islice(every(), _MOST_OCCURRENCES)

    def _is_whole(self, span: range) -> bool:
        return self._is_edge(span.start) and self._is_edge(span.stop)

    def _is_edge(self, place: int) -> bool:
        """Whether a word or a number starts or ends before this letter."""
        if not 0 < place < len(self.text):
            return True
        before, after = self._owners[place - 1 : place + 1]
        left, right = self.text[place - 1], self.text[place]
        if left.isdecimal() != right.isdecimal():
            return True
        if left.isdecimal() and after - before == 2:
            return self._characters[before + 1].text not in ".,"
        return after - before > 1 or not (joins(left) and joins(right))

    def _score(self, span: range, quotes: Sequence[Quote], is_block: bool) -> float:
        score = max(self._agreement(span, quote.before, quote.after) for quote in quotes)
        lines = (self._line(place - 1) != self._line(place) for place in (span.start, span.stop))
        return score + _OWN_LINE * (self._is_whole(span) + (sum(lines) / 2 if is_block else 0))

    def _line(self, place: int) -> int:
        return self._characters[self._owners[place]].line if 0 <= place < len(self.text) else -1

    def _agreement(self, span: range, before: str, after: str) -> float:
        """How many bytes in a row the page has as the output does, and a little for the likeness of the rest."""
        before, after = before[-_CONTEXT:], after[:_CONTEXT]
        left, right = self.text[max(span.start - _CONTEXT, 0) : span.start], self.text[span.stop : span.stop + _CONTEXT]
        start, stop = span.start - Postfix.similarity(left, before), span.stop + Prefix.similarity(right, after)
        likeness = sum(max(fuzz.ratio(*pair) - 50, 0) for pair in ((left, before), (right, after)) if all(pair))
        return len(self.text[start:stop].encode()) + likeness / 5

    def _word_by_word(self, quote: Quote) -> Placed:
        """Places words that the page does not have in a row: each by its own neighbours, the surest first."""
        words = [word for word in map(letters, quote.words[:_MOST_WORDS]) if word]
        before = [quote.before[-_CONTEXT:] + "".join(words[:at]) for at in range(len(words))]
        after = ["".join(words[at + 1 :]) + quote.after[:_CONTEXT] for at in range(len(words))]
        options = [
            {
                span: self._agreement(span, before[at], after[at]) + (0 if self._is_whole(span) else -_OWN_LINE)
                for span in self._occurrences(word)
            }
            for at, word in enumerate(words)
        ]
        found: dict[int, range] = {}
        placed: list[Box] = []
        score = 0.0
        for at in sorted(range(len(words)), key=lambda at: -max(options[at].values(), default=0)):
            scores = {span: value + self._nearness(span, placed) for span, value in options[at].items()}
            span = max((span for span in scores if span not in found.values()), key=scores.__getitem__, default=None)
            is_sure = span is not None and scores[span] >= _CONVINCING + 3 * (len(scores) > 1)
            if span := span if is_sure else self._misread(words[at], before[at], after[at]):
                found[at] = span
                placed = [*placed[-_MOST_NEAR:], *self.boxes([span])]
                score += scores.get(span, _CONVINCING)
        return Placed(list(found.values()), score, len(found) == len(words))

    def _nearness(self, span: range, others: Sequence[Box]) -> float:
        """What it counts for a whole word to stand within a few lines of those that have been placed."""
        own = self._characters[self._owners[span.start]].box
        if not (own and others and self._is_whole(span)):
            return 0
        lines = min(distance(own, other) for other in others) / max(own[3] - own[1], 1)
        return 1.5 * _CONVINCING / (1 + lines / 12)

    def _misread(self, word: str, before: str, after: str) -> range | None:
        """Returns what the page has in the place of a word that it lacks, if that is somewhat like it."""
        options = []
        for size in (_ANCHOR, _ANCHOR // 2):
            head, tail = before[-size:], after[:size]
            ends = [span.stop for span in self._occurrences(head)] if len(head) == size else []
            starts = [span.start for span in self._occurrences(tail)] if len(tail) == size else []
            for end, start in product(ends[:5], starts[:5]):
                if 0 < start - end <= 2 * len(word) + 3:  # Between both neighbours, it need not be alike at all.
                    return range(end, start)
            options += [range(end, min(end + len(word), len(self.text))) for end in ends if len(ends) == 1]
            options += [range(max(start - len(word), 0), start) for start in starts if len(starts) == 1]
        likeness = {span: fuzz.ratio(word, self.text[span.start : span.stop]) for span in options if span}
        if likeness and max(likeness.values()) >= _LEAST_LIKENESS_IN_PLACE:
            return max(likeness, key=likeness.__getitem__)
        head, tail = before[-_ANCHOR:], after[:_ANCHOR]
        sought = head + word[:_MOST_WORDS] + tail
        if not _convinces(sought) or len(sought) > len(self.text):
            return None
        best = fuzz.partial_ratio_alignment(sought, self.text, score_cutoff=_LEAST_LIKENESS + 10)
        return range(best.dest_start + len(head), best.dest_end - len(tail)) or None if best else None


def _convinces(sought: str) -> bool:
    return len(sought.encode()) >= _CONVINCING


def _fit(first: Box, second: Box, is_below: bool) -> float:
    """What it counts that the second cell is in line with the first, and near."""
    line = max(min(first[3] - first[1], second[3] - second[1], 14), 1)
    across = 0 if is_below else 1
    apart = max(first[across] - second[across + 2], second[across] - first[across + 2])
    # Text that runs from the right has its next cell on the left, so only a cell above is out of place.
    is_in_line = apart < (2 * line if is_below else 0) and (second[1] > first[1] or not is_below)
    is_backwards = not is_below and second[0] < first[0]
    return _IN_LINE_WITH * (is_in_line - is_backwards / 5) - distance(first, second) / line / (1 if is_below else 3)


def around(boxes: Iterable[Box]) -> Box:
    """Returns the box around some boxes."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def distance(one: Box, other: Box) -> float:
    """Returns the gap between two boxes."""
    return math.hypot(max(one[0] - other[2], other[0] - one[2], 0), max(one[1] - other[3], other[1] - one[3], 0))
