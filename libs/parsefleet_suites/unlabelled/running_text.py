"""Finds the running headers, footers and page numbers in all outputs of a folder, so that no fact rests on them.

What any source shows to be running text on a page is sought in every output of that page. The sources are the PDF's
margins, an output's own lines (`parsefleet.markdown.running`), and words that some outputs have and others lack in the
same way on several pages.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from parsefleet.markdown.alignment import equal_pairs, gaps
from parsefleet.markdown.figures import states_a_value
from parsefleet.markdown.reading import MarginRows, Reading, Words, read_words
from parsefleet.markdown.running import is_page_number, shared_lines
from parsefleet.text.letters import letters

_LONGEST = 60  # Words.
_LEAST_PAGE = 20  # Words. With fewer, a line that recurs may be all that the page says.
_ANCHOR = 3  # The words by which one output's start is found in another.
_MOST_COMPARED = 3  # Outputs with which a whole document's is aligned.
_ANY_NUMBER = "#"
_NUMBER = re.compile(r"\d{1,3}")


class Page(NamedTuple):
    """A page, or a document of several."""

    readings: Sequence[Reading]
    """Of its distinct outputs."""
    margin_rows: MarginRows
    pages: int


class _Phrases:
    """Some runs of words, to be found in time that does not grow with their number."""

    def __init__(self, phrases: Iterable[Words] = ()) -> None:
        self.all = {phrase for phrase in phrases if 0 < len(phrase) <= _LONGEST}
        self._by_first, self._by_last = defaultdict(set), defaultdict(set)
        for phrase in self.all:
            self._by_first[phrase[0]].add(len(phrase))
            self._by_last[phrase[-1]].add(len(phrase))

    def anywhere(self, words: Sequence[str]) -> Iterator[range]:
        starts = (at for at, word in enumerate(words) if word in self._by_first) if self.all else ()
        return (found for at in starts for found in self.starting(words, at))

    def beside(self, words: Sequence[str], place: int) -> list[range]:
        """Returns the phrases that start or end at a place."""
        lengths = self._by_last.get(words[place - 1], ()) if place else ()
        ending = [range(place - length, place) for length in lengths if length <= place]
        return [*(one for one in ending if tuple(words[one.start : place]) in self.all), *self.starting(words, place)]

    def starting(self, words: Sequence[str], place: int) -> list[range]:
        lengths = self._by_first.get(words[place], ()) if place < len(words) else ()
        spans = (range(place, place + length) for length in lengths if place + length <= len(words))
        return [span for span in spans if tuple(words[place : span.stop]) in self.all]


class _Finder:
    """Finds one page's running text in its outputs."""

    def __init__(self, page: Page, phrases: set[Words], at_edges: _Phrases) -> None:
        self._is_long = page.pages > 1
        self._joined = {"".join(phrase) for phrase in phrases}
        # One word alone, such as the page's number, would be found all over the body.
        self._short = _Phrases(phrase for phrase in phrases if len(phrase) == 1)
        self._long = _Phrases(phrase for phrase in phrases if len(phrase) > 1)
        self._at_edges = at_edges

    def places(self, reading: Reading) -> set[int]:
        """Returns the indexes of the words that may be running text."""
        words = reading.words
        found = [*self._long.anywhere(words)]
        edges = {0, len(words), *reading.page_breaks}
        for block in reading.lone:
            if block.stop - block.start <= _LONGEST and self._is_running(reading.words_in(block)):
                found.append(range(block.start, block.stop))
            elif self._is_long:  # Where its pages end is not known.
                edges.update((block.start, block.stop))
        masked = _masked(words) if self._at_edges.all else words
        edges.update(end for span in found for end in (span.start, span.stop))
        seen: set[int] = set()
        while edges:
            place = edges.pop()
            seen.add(place)
            for span in (*self._short.beside(words, place), *self._at_edges.beside(masked, place)):
                found.append(span)
                edges.update({span.start, span.stop} - seen)
        return {at for span in found for at in span}

    def _is_running(self, words: Words) -> bool:
        """Whether a whole block is a known phrase, however it is spaced, or says which page this is."""
        return "".join(words) in self._joined or (len(words) > 1 and words[0].isalpha() and _names_a_page(words))


def running_words(pages: Sequence[Page]) -> list[list[set[int]]]:
    """Returns, by page and output, the indexes of the words that may be running text."""
    shared = shared_lines(_edge_labels(page) for page in pages)
    phrases = [_known_phrases(page, shared) for page in pages]
    found = [_find(page, known, _Phrases()) for page, known in zip(pages, phrases, strict=True)]

    # What is left may be glued to a paragraph, or look like the body. Then it shows by being dropped, page after page.
    dropped = [_dropped(page, places) for page, places in zip(pages, found, strict=True)]
    counts = Counter(pattern for spans in dropped for pattern in set(spans.values()))
    recurring = {pattern for pattern, count in counts.items() if count > 1}
    at_edges = _Phrases(pattern for pattern in recurring if set(pattern) != {_ANY_NUMBER})
    for number, (page, known) in enumerate(zip(pages, phrases, strict=True)):
        more = {phrase for phrase, pattern in dropped[number].items() if pattern in recurring}
        if page.pages > 1:
            more |= _dropped_within(page, found[number], dropped[number])
        if more or at_edges.all:
            found[number] = _find(page, known | more, at_edges)
    return found


def _find(page: Page, phrases: set[Words], at_edges: _Phrases) -> list[set[int]]:
    finder = _Finder(page, phrases, at_edges)
    return [finder.places(reading) for reading in page.readings]


def _edge_labels(page: Page) -> set[str]:
    """Returns the letters of the short lines that begin or end an output, but not a title that forms may share."""
    full = [reading for reading in page.readings if len(reading.words) >= _LEAST_PAGE]
    titles = {letters("".join(reading.words_in(heading))) for reading in full for heading in reading.headings}
    return {label for reading in full for label in reading.lines.at_edges()} - titles


def _known_phrases(page: Page, shared: Collection[str]) -> set[Words]:
    """Returns what the margins hold, and the lines that any output shows to be running."""
    texts = [text for row in page.margin_rows or () for text in (*row, " ".join(row), " ".join(row[::-1]))]
    phrases = set(map(read_words, texts))
    for reading in page.readings:
        indexes = (
            reading.lines.running(page.margin_rows or (), shared)
            if reading.lines.has_any(shared)
            else reading.running_lines
        )
        lines = [read_words(reading.document.lines[index]) for index in indexes]
        # An output that calls most of its page a header would else take that page out of the score.
        if sum(map(len, lines)) <= max(len(reading.words) / 2, _LONGEST):
            phrases.update(lines)
    return phrases - {()}


def _dropped(page: Page, running: Sequence[set[int]]) -> dict[Words, Words]:
    """Returns the words with which one output begins or ends and another does not, each with its pattern."""
    bodies = _bodies(page, running)
    found: set[Words] = set()
    for step in (1, -1):
        ends = {tuple(body[::step][: _LONGEST + _ANCHOR]): len(body) for body in bodies}
        starts = {end[:_ANCHOR] for end in ends}
        for end, length in ends.items():
            counts = range(1, min(len(end) - _ANCHOR, length // 2) + 1)
            found.update(end[:count][::step] for count in counts if end[count : count + _ANCHOR] in starts)
    titles = _titles(page)
    return {phrase: _pattern(phrase, page) for phrase in found if phrase not in titles}


def _dropped_within(page: Page, running: Sequence[set[int]], at_ends: dict[Words, Words]) -> set[Words]:
    """Returns the words that one output of a whole document has on many pages, and another lacks each time."""
    bodies = sorted(_bodies(page, running), key=lambda body: (len(body), body))
    usual = median(map(len, bodies)) if bodies else 0
    shortest = [body for body in bodies if len(body) >= usual / 2][:_MOST_COMPARED]
    patterns: set[Words] = set()
    titles = _titles(page)
    for body in bodies:
        for other in (other for other in shortest if other is not body):
            spans = (own for own, theirs in gaps(equal_pairs(body, other), len(body), len(other)) if not theirs)
            added = [tuple(body[span.start : span.stop]) for span in spans if len(span) <= _LONGEST]
            counts = Counter(tuple(_masked(phrase)) for phrase in added if phrase not in titles)
            # The first page's header and the last one's footer come apart, and between pages they come as one.
            ends = [pattern for pattern in at_ends.values() if pattern in counts]
            for pattern, count in counts.items():
                parts = [end for end in ends if end != pattern and end in (pattern[: len(end)], pattern[-len(end) :])]
                if max(page.pages / 3, 2) <= count + bool(parts) <= 2 * page.pages:
                    patterns.update([pattern, *parts])
    sought = _Phrases(patterns)
    pages = {(str(number),) for number in range(1, page.pages + 1)} if (_ANY_NUMBER,) in patterns else set()
    spans_by_body = ((body, sought.anywhere(_masked(body))) for body in bodies)
    found = {tuple(body[span.start : span.stop]) for body, spans in spans_by_body for span in spans}
    return pages | {phrase for phrase in found if tuple(_masked(phrase)) != (_ANY_NUMBER,)}


def _bodies(page: Page, running: Sequence[set[int]]) -> list[list[str]]:
    """Returns the words of each output that has more than running text."""
    outputs = zip(page.readings, running, strict=True)
    bodies = ([word for at, word in enumerate(reading.words) if at not in places] for reading, places in outputs)
    return [body for body in bodies if body]


def _titles(page: Page) -> set[Words]:
    """Returns the headings that most outputs have, where the PDF's margins could have shown them to be running."""
    if page.margin_rows is None:
        return set()
    counts = Counter(words for one in page.readings for words in set(map(one.words_in, one.headings)))
    return {words for words, count in counts.items() if count > max(len(page.readings) / 2, 1)}


def _pattern(phrase: Words, page: Page) -> Words:
    """Returns a phrase with any number for the page's. One that states a value must recur with that value."""
    masked = tuple(_masked(phrase))
    if masked == phrase or any(not word.isalnum() for word in phrase):
        return phrase
    blocks = ((one, block) for one in page.readings for block in (*one.lone[:1], *one.lone[-1:]))
    is_value = any(one.words_in(block) == phrase and states_a_value(block.source) for one, block in blocks)
    return phrase if is_value else masked


def _masked(words: Sequence[str]) -> list[str]:
    return [_ANY_NUMBER if word.isdecimal() and _NUMBER.fullmatch(word) else word for word in words]


def _names_a_page(words: Words) -> bool:
    return len(words) <= 6 and (
        is_page_number(" ".join(words)) or (words[0] == "第" and is_page_number("".join(words)))
    )
