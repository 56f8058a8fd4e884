"""Finds the passage that a question is about, in a reading that has the document's strikes."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from parsefleet.text.letters import letters
from parsefleet.text.markup import Span
from parsefleet.text.normalise import normalise
from parsefleet.text.passages import Passage, Reading
from parsefleet.text.quotations import place_quotations
from parsefleet.text.quoted_questions import Quotes, read_passages, read_place, read_question
from parsefleet.text.words import WORD
from parsefleet_suites.redline.dataset import QuestionRow

_AROUND = ((300, 0.5), (120, 0.75), (50, 1.0))  # Characters from a strike, and the weight of a word within them.
_DISTINCTIVE_LETTERS = 20  # Letters that a strike and a key do not share by chance.
_KEY_WEIGHT = 8  # Of a phrase of the key, against about 5 for a rare word of the question.


class PassageFinder(Reading):
    """A text with its strikes, in which a question's passage is found by its quotations or by its words."""

    def __init__(self, spans: Sequence[Span]) -> None:
        super().__init__(spans)
        self._pieces = [letters(span.text) for span in spans]
        ends = accumulate(map(len, self._pieces))
        self._ranges = [(end - len(piece), end) for piece, end in zip(self._pieces, ends, strict=True)]
        self.strikes = [
            item for item, span in zip(self._ranges, spans, strict=True) if span.struck and item[0] < item[1]
        ]
        self._live = "".join(piece for piece, span in zip(self._pieces, spans, strict=True) if not span.struck)
        self._live_ends = list(
            accumulate(
                0 if span.struck else end - start for (start, end), span in zip(self._ranges, spans, strict=True)
            )
        )

    def passage_of(self, row: QuestionRow) -> tuple[Passage | None, bool]:
        """Returns the passage that a question is about, and whether the question itself names the place."""
        question = row.as_rule_made().question
        quotes = read_question(question)
        if quotes and (found := self._quoted(quotes, read_place(question))):
            return self.passage(*found), True
        for quoted in map(letters, read_passages(question) or ()):
            if quoted not in self._live and (start := self.letters.text.find(quoted)) >= 0:
                return self.passage(start, start + len(quoted)), True
        found = self._likeliest(row)
        return self.passage(*found) if found else None, False

    def _quoted(self, quotes: Quotes, place: str) -> tuple[int, int] | None:
        pair = place_quotations(self._live, letters(quotes.before), letters(quotes.after), letters(place))
        if not pair:
            return None
        start = self._from_live(pair[0][1] - 1) + 1
        if quotes.after:
            return start, self._from_live(pair[1][0])
        return start, next((end for _, end in self.strikes if end > start), start)

    def _from_live(self, index: int) -> int:
        span = min(bisect_right(self._live_ends, index), len(self._ranges) - 1)
        return self._ranges[span][1] - (self._live_ends[span] - index)

    def _likeliest(self, row: QuestionRow) -> tuple[int, int] | None:
        """The strike that holds the stale wording, beside the agreed wording and the question's rarer words."""
        words = set(WORD.findall(normalise(f"{row.question} {row.answer} {row.answer_detail or ''}")))
        phrases = (row.match_stale, row.match_correct or [row.answer])
        stale, correct = ([item for item in map(letters, found) if item] for found in phrases)
        text = self.letters.text

        def likelihood(place: tuple[int, int], near: dict[str, float]) -> float:
            struck, beside = text[place[0] : place[1]], text[max(place[0] - 60, 0) : place[1] + 60]
            # A strike that is one word of the stale wording, or a long one that holds a short key, may do so by chance.
            fits = (sorted((len(item), len(struck))) for item in stale if item in struck or struck in item)
            keys = max((2 * max(short / long, min(short / _DISTINCTIVE_LETTERS, 1)) for short, long in fits), default=0)
            if any(item in beside for item in correct):
                keys += 1
            rarities = (near[word] * math.log(len(self.strikes) / self._counts[word]) for word in words & near.keys())
            return _KEY_WEIGHT * keys + math.fsum(rarities)

        scored = [(likelihood(place, near), place) for place, near in zip(self.strikes, self._words, strict=True)]
        best = max(scored, key=lambda item: item[0], default=None)
        if best and best[0] > 0:
            return best[1]
        unique = (item for item in [*stale, *correct] if self.letters.holds_once(item))
        return next(((text.find(item), text.find(item) + len(item)) for item in unique), None)

    @cached_property
    def _words(self) -> list[dict[str, float]]:
        """The words around each strike. The nearer count for more, or else neighbouring strikes would tie."""
        source, offset = self.letters.source, self.letters.offset
        places = [(offset(start), offset(end)) for start, end in self.strikes]
        return [
            {
                word: weight
                for distance, weight in _AROUND
                for word in WORD.findall(normalise(source[max(start - distance, 0) : end + distance]))
            }
            for start, end in places
        ]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(word for words in self._words for word in words)
