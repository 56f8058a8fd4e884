"""Finds a fact's words in the outputs, as the parsers wrote them."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from parsefleet.markdown.reading import Block, Reading, Words
from parsefleet.text.normalise import normalise
from parsefleet.text.plain import CJK, as_written
from parsefleet_suites.unlabelled.facts import Fact

_LEFTOVER_MARKUP = re.compile(
    r"^[ \t]*+(?:[-*•●▪◦·]|#{1,6})[ \t]+(?![\d.]+\s*\Z)|[ \t]#+[ \t]*\Z|\||_{3,}", re.MULTILINE
)
_LEFTOVER_EMPHASIS = re.compile(r"\*\*+|~~+|(?<!\S)[*_](?=\w)|(?<=\S)[*_](?!\S)")
_RAISED = re.compile(r"[_^]\{|[{}]|\\(?= )")  # What is left of a formula.
_RAISED_BETWEEN_DIGITS = re.compile(r"(?<=\d)(?:[_^]?\{|\}){1,4}(?=[-−]?\d)")
_LEADERS = re.compile(r"(?: ?[.·…]){4,}")
_LINE_END_IN_WORD = re.compile(r"(?<=[^\W\d_][-\u2010])[ \t]*\n\s*(?=[^\W\d_])")
_HYPHEN = re.compile(r"(?<=[^\W\d_])[-\u2010] ?(?=[^\W\d_])")
_WIDE = rf"{CJK}\uff01-\uff9f"
_SPACE_IN_CJK = re.compile(rf"(?<=[{_WIDE}]) (?=[{_WIDE}])")
_UNSPACED = rf"{_WIDE}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_MOST_ATTACHED = 12  # Characters. More would be the rest of an address, which has errors of its own.
_ATTACHED = re.compile(rf"[^\s{_UNSPACED}]{{0,{_MOST_ATTACHED}}}+(?![^\s{_UNSPACED}])|[^\W_{_UNSPACED}]{{0,40}}")
_MINUS = re.compile(r"[-−–－‐‒—] ?\D{0,4}\Z")
_FARTHEST = 200  # Characters between two words.


class _Essence(dict[int, str]):
    """A table for str.translate, filled as characters come. It leaves what a word has in every way of writing it."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", normalise(chr(code)))
        self[code] = "".join(part for part in parts if not part.isspace() and part not in "-.,'()*_")
        return self[code]


_ESSENCE = _Essence()


class _Passage:
    """A text without its markup, and where in it each of its words is."""

    def __init__(self, markdown: str, words: Sequence[str]) -> None:
        self.text, self._words = _plain(markdown), words

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        essence = self.text.translate(_ESSENCE)
        offsets = [at for at, character in enumerate(self.text) for _ in _ESSENCE[ord(character)]]
        spans, done = [], 0
        for word in self._words:
            sought = word.translate(_ESSENCE)
            if sought and (start := essence.find(sought, done, done + len(sought) + _FARTHEST)) >= 0:
                done = start + len(sought)
                spans.append((offsets[start], offsets[done - 1] + 1))
            else:
                spans.append((0, 0))
        return spans

    def quote(self, first: int, stop: int) -> str:
        """Returns some of its words, with all that is attached to them, as the `CO` of `CO2` is."""
        spans, text = self._spans[first:stop], self.text
        if not all(end for _, end in spans):  # Junk from a font that was not decoded.
            return " ".join(self._words[first:stop])
        start, end = spans[0][0], spans[-1][1]
        before = "" if _IS_UNSPACED.match(text, start) else _attached(text[max(start - 41, 0) : start][::-1])[::-1]
        if "-" not in self._words[first][:2]:
            before = before.lstrip("-–—")  # It would read as a minus.
        elif not _MINUS.search(before + text[start : start + 2]) and (
            minus := _MINUS.search(text, max(start - 6, 0), start)
        ):
            before = minus[0]
        after = "" if _IS_UNSPACED.match(text, end - 1) else _attached(text[end : end + 41])
        return before + text[start:end] + after


class Mention(NamedTuple):
    """Where an output has a fact's words, or one of its two cells."""

    reading: Reading
    start: int
    stop: int


class _Struck(NamedTuple):
    passage: _Passage
    in_passage: int
    in_output: int


class _Output:
    """One output, with indexes of its words that are made when they are first needed."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._starts = [block.start for block in reading.blocks]
        self._passages: dict[Block, _Passage] = {}
        self._places: dict[int, dict[Words, int]] = {}
        self._headings = {" ".join(reading.words_in(block)): block for block in reversed(reading.headings)}

    def mentions(self, fact: Fact) -> list[Mention]:
        """Returns one for words, and two for cells. Empty if this output does not have the fact."""
        reading, (kind, key) = self.reading, fact
        if kind == "cells":
            return [Mention(reading, cell.start, cell.stop) for cell in reading.neighbours.get(key, ())]
        if kind == "heading":
            return [Mention(reading, block.start, block.stop)] if (block := self._headings.get(key[0])) else []
        if kind == "struck":
            struck = self._struck.get(key)
            return [Mention(reading, struck.in_output, struck.in_output + len(key))] if struck else []
        place = self._place(key)
        return [] if place is None else [Mention(reading, place, place + len(key))]

    def wording(self, fact: Fact) -> tuple[str, ...]:
        """Returns one text for words, and two for cells. Empty if this output does not have the fact."""
        if fact.kind == "struck":
            passage, place, _ = self._struck.get(fact.key, (None, 0, 0))
            return (_tidy(passage.quote(place, place + len(fact.key))),) if passage else ()
        mentions = self.mentions(fact)
        if fact.kind == "text":
            return tuple(self._quote(start, stop) for _, start, stop in mentions)
        return tuple(_tidy(self._passage(self._block_at(start)).text) for _, start, _ in mentions)

    def _quote(self, start: int, stop: int) -> str:
        pieces = []
        while start < stop:
            block = self._block_at(start)
            pieces.append(self._passage(block).quote(start - block.start, min(stop, block.stop) - block.start))
            start = block.stop
        return _tidy(" ".join(pieces))

    def _block_at(self, place: int) -> Block:
        return self.reading.blocks[bisect_right(self._starts, place) - 1]

    def _passage(self, block: Block) -> _Passage:
        if block not in self._passages:
            self._passages[block] = _Passage(block.source, self.reading.words_in(block))
        return self._passages[block]

    def _place(self, key: Words) -> int | None:
        if len(key) not in self._places:
            runs = zip(*(self.reading.words[shift:] for shift in range(len(key))), strict=False)
            self._places[len(key)] = {run: place for place, run in reversed(list(enumerate(runs)))}
        return self._places[len(key)].get(key)

    @cached_property
    def _struck(self) -> dict[Words, _Struck]:
        found: dict[Words, _Struck] = {}
        for strike in self.reading.strikes():
            passage = _Passage(strike.text, strike.words)
            for place, run in enumerate(strike.runs()):
                found.setdefault(run, _Struck(passage, place, strike.start + place))
        return found


class PageWording:
    """The distinct outputs of one page. Their order plays no part."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.readings = readings
        self._outputs = [_Output(reading) for reading in readings]

    def wording(self, fact: Fact) -> tuple[str, ...]:
        """Returns the words of a fact, or of its two cells: as most outputs have them, and unbroken if any does."""
        counts = Counter(filter(None, (output.wording(fact) for output in self._outputs)))
        if len(counts) < 2:
            return next(iter(counts), fact.key[1:] if fact.kind == "cells" else (" ".join(fact.key),))
        # A hyphen that another output does without stood at a line's end.
        hyphens = {texts: len(_HYPHEN.findall(" ".join(texts))) for texts in counts}
        if max(counts.values()) > 1:  # But one output alone may have lost it.
            hyphens = {texts: count + (counts[texts] == 1) for texts, count in hyphens.items()}
        return min(counts, key=lambda texts: (hyphens[texts], -counts[texts], len("".join(texts)), texts))

    def mentions(self, fact: Fact) -> list[list[Mention]]:
        """Returns those of each output that has the fact."""
        return list(filter(None, (output.mentions(fact) for output in self._outputs)))


def _plain(markdown: str) -> str:
    text = _LEFTOVER_EMPHASIS.sub("", _LEFTOVER_MARKUP.sub(" ", as_written(markdown)))
    text = _RAISED.sub("", _RAISED_BETWEEN_DIGITS.sub(" ", text))
    return _LEADERS.sub(" … ", _LINE_END_IN_WORD.sub("", text))


def _attached(text: str) -> str:
    found = _ATTACHED.match(text)
    return found[0] if found else ""


def _tidy(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() else _SPACE_IN_CJK.sub("", text)
