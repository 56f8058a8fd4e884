"""Breaks outputs into facts: small statements that a person can check at a glance.

Where an output can be read in two ways, such as with or without a line that may be a running header, the facts that
depend on the reading are *doubtful*. They are left out for every output of the page, so that no parser's choice is an
error, and nobody is asked about words that only our own cleaning put side by side.
"""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Literal, NamedTuple

from parsefleet.markdown.reading import RUN_WORDS, Block, MarginRows, Reading, Words, runs_of
from parsefleet_suites.unlabelled.running_text import Page, running_words

__all__ = ["KINDS", "RUN_WORDS", "Fact", "Kind", "PageOutputs", "Stated", "stated_facts"]

Kind = Literal["text", "cells", "heading", "struck"]
KINDS: tuple[Kind, ...] = ("text", "cells", "heading", "struck")

_MOST_READINGS = 12  # Of a row of blank cells, each of which can be read in three ways.


class Fact(NamedTuple):
    """What an output says of its page, whatever its markup.

    Stored answers find their facts by `key`. So a change to how keys are made loses users' answers.
    """

    kind: Kind
    key: tuple[str, ...]
    """For text and strikes, up to three words. A heading is its words as one string, and so is each of two cells,
    after their direction.
    """


Stated = dict[Fact, int]
"""One output's facts. For words in a row, the number is the first one's place among the output's words."""


class PageOutputs(NamedTuple):
    """What the parsers made of one page."""

    margin_rows: MarginRows
    texts: Sequence[str | None]
    """By column. Empty for a parse that failed, and None for one that has no result."""
    pages: int = 1
    """More than 1 if each text is a whole document's."""


def stated_facts(pages: Sequence[PageOutputs]) -> list[list[Stated | None]]:
    """Returns each output's facts, by page and column."""
    distinct = [sorted({text for text in page.texts if text}) for page in pages]
    read = [
        Page([Reading(text, page.margin_rows) for text in texts], page.margin_rows, page.pages)
        for page, texts in zip(pages, distinct, strict=True)
    ]
    found = []
    for outputs, texts, page, running in zip(pages, distinct, read, running_words(read), strict=True):
        made = _TextFacts()
        each = [_Output(reading, places, made) for reading, places in zip(page.readings, running, strict=True)]
        by_text = dict(zip(texts, _settled(each), strict=True))
        found.append([None if text is None else by_text.get(text, {}) for text in outputs.texts])
    return found


class _TextFacts(dict[Words, Fact]):
    """Makes the fact for a run of words once, since most of a page's outputs have the same runs."""

    def __missing__(self, run: Words) -> Fact:
        self[run] = fact = Fact("text", run)
        return fact


class _Gap(NamedTuple):
    """A place between two words of the body, where a blank cell or running text stands."""

    readings: Sequence[Words]
    """What may be read there, besides nothing."""
    is_cell: bool


class _Output:
    """One output's facts and doubts, before those of the other outputs are known."""

    def __init__(self, reading: Reading, running: set[int], made: _TextFacts) -> None:
        self.facts: Stated = {}
        self.doubtful: set[Fact] = {Fact("cells", key) for key in reading.doubtful_neighbours}
        self.words: list[str] = []
        """Without running text."""
        self.short_runs: set[Words] = set()
        """Words that have too few neighbours to make a run of three."""
        self.trimmed_headings: dict[Fact, Fact] = {}
        """The headings that are partly running text, each with what the rest would be."""
        self._reading, self._running, self._made = reading, running, made
        self._add_text()
        for key, cells in reading.neighbours.items():
            self._add(Fact("cells", key), is_sure=any(map(self._body_of, cells)))
        for heading in reading.headings:
            words, body = reading.words_in(heading), self._body_of(heading)
            self._add(whole := Fact("heading", (" ".join(words),)), is_sure=bool(body))
            if body and body != words:
                self.trimmed_headings[whole] = Fact("heading", (" ".join(body),))
        for place, run in enumerate(run for strike in reading.strikes() for run in strike.runs()):
            self.facts.setdefault(Fact("struck", run), place)
        self.doubtful -= self.facts.keys()

    def _add(self, fact: Fact, is_sure: bool) -> None:
        if is_sure:
            self.facts[fact] = 0
        else:
            self.doubtful.add(fact)

    def _body_of(self, block: Block) -> Words:
        return tuple(self._reading.words[at] for at in range(block.start, block.stop) if at not in self._running)

    def _add_text(self) -> None:
        parts = [None, *self._parts(), None]
        tails: list[Words] = [()]  # The last two words so far, in each way of reading.
        for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
            if isinstance(part, _Gap):
                going_on = [self._go_on(tail, words) for words in part.readings for tail in tails]
                # The first is the reading that skips every gap, which is the likeliest.
                tails = list(dict.fromkeys([tails[0], *going_on, *tails]))[:_MOST_READINGS]
            elif part:
                tails = list(dict.fromkeys(self._go_on(tail, tuple(part)) for tail in tails))
                self.facts.update(zip(map(self._made.__getitem__, runs_of(part)), count(len(self.words))))
                if len(part) < RUN_WORDS and any(isinstance(gap, _Gap) and gap.is_cell for gap in (before, after)):
                    self.short_runs.add(tuple(part))
                self.words += part
        if len(self.words) < RUN_WORDS:
            self.short_runs.update(tuple(part) for part in parts if isinstance(part, list))

    def _go_on(self, tail: Words, words: Words) -> Words:
        """Doubts the runs that reach from a tail into the words after a gap's edge. Returns the new tail."""
        self.doubtful.update(map(self._made.__getitem__, runs_of(tail + words[: RUN_WORDS - 1])))
        return (tail + words[1 - RUN_WORDS :])[1 - RUN_WORDS :]

    def _parts(self) -> Iterator[list[str] | _Gap]:
        """Yields the runs of the body's words, and the gaps between them."""
        words, blanks, running = self._reading.words, self._reading.blanks, self._running
        halves = self._halves()
        unsure = running | {*halves, *halves.values()}
        edges = {0, len(words), *blanks, *(at for at in unsure if at - 1 not in unsure)}
        edges.update(at + 1 for at in unsure if at + 1 not in unsure)
        for start, stop in pairwise(sorted(edges)):
            yield from (_Gap(readings, True) for readings in blanks.get(start, ()))
            if start not in unsure:
                yield words[start:stop]
                continue
            self.doubtful.update(Fact("text", run) for run in runs_of(words[start:stop]))
            whole = [(words[start] + words[halves[start]],)] if start in halves else []
            apart = [(words[start], words[halves[start]])] if start in halves else []
            yield _Gap([tuple(words[start:stop]), *whole, *apart], False)
        yield from (_Gap(readings, True) for readings in blanks.get(len(words), ()))

    def _halves(self) -> dict[int, int]:
        """Returns the places of both halves of each word that is hyphenated across running text."""
        halves = {}
        for place in self._reading.broken:
            if place in self._running and place - 1 not in self._running:
                end = place
                while end in self._running:
                    end += 1
                if end < len(self._reading.words):
                    halves[place - 1] = end
        return halves


def _settled(outputs: Sequence[_Output]) -> list[Stated]:
    """Returns the facts of a page's outputs, without those that any of them doubts."""
    doubtful: set[Fact] = set().union(*(output.doubtful for output in outputs))
    for output in outputs:
        for whole, rest in output.trimmed_headings.items():
            if any(rest in other.facts for other in outputs):
                doubtful.update((whole, rest))
    # Nor may a strike that goes on across a page's end be better for the header that was dropped there.
    doubtful.update([Fact("struck", fact.key) for fact in doubtful if fact.kind == "text"])
    short_runs: set[Words] = set().union(*(output.short_runs for output in outputs))
    for output in outputs:
        for fact in doubtful & output.facts.keys():
            del output.facts[fact]
        # Every output that has these words states them, though it may also have longer runs there.
        for runs in (zip(output.words), pairwise(output.words)) if short_runs else ():
            output.facts |= {Fact("text", run): place for place, run in enumerate(runs) if run in short_runs}
    return [output.facts for output in outputs]
