"""Our own four types of check, which an answered review is exported as. They are the same under both scorings.

They compare words alone, as the review does. Where a table can be read in two ways, either reading passes.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from parsefleet.markdown.reading import Reading, cell_words, read_words
from parsefleet_suites.assertions.checks import Transcript, Verdict

_BRACKETED_INTEGER = re.compile(r"\((\d+)\)")


class FactChecks:
    """A method for each type, which takes its parameters. With `holds` false, a check passes if its fact is absent."""

    def __init__(self, transcript: Transcript) -> None:
        self._reading = Reading(transcript.markdown, ())
        self.is_empty = not self._reading.words

    def words_in_row(self, text: str, holds: bool) -> Verdict:
        sought = _spaced(read_words(text))
        in_each = [sought in words for words in self._readings]
        found = next((source for source, words in self._blocks if sought in words), "") if any(in_each) else ""
        is_there = any(in_each) if holds else all(in_each)
        return _verdict(sought, is_there, holds, "The words {} follow one another.", ("do", "do not"), found)

    def table_neighbours(self, first: str, second: str, direction: str, holds: bool) -> Verdict:
        key = direction, " ".join(cell_words(first)), " ".join(cell_words(second))
        cells = self._reading.neighbours.get(key, ())
        is_there = bool(cells) or (holds and key in self._reading.doubtful_neighbours)
        found = cells[1].source if cells else ""
        return _verdict(key[1] and key[2], is_there, holds, "The cells {} neighbours.", ("are", "are not"), found)

    def heading(self, text: str, holds: bool) -> Verdict:
        sought, reading = read_words(text), self._reading
        found = next((block.source for block in reading.headings if reading.words_in(block) == sought), "")
        return _verdict(" ".join(sought), bool(found), holds, "The text {} a whole heading.", ("is", "is not"), found)

    def struck_text(self, text: str, holds: bool) -> Verdict:
        sought = _spaced(read_words(text))
        is_there = any(sought in words for words in self._struck)
        return _verdict(sought, is_there, holds, "The words {} struck through.", ("are", "are not"), "")

    @cached_property
    def _readings(self) -> tuple[str, str]:
        """All the words, without the cells that repeat their neighbours and with them."""
        return _spaced(self._reading.words), _spaced(read_words(self._reading.document.text))

    @cached_property
    def _blocks(self) -> list[tuple[str, str]]:
        return [(block.source, _spaced(self._reading.words_in(block))) for block in self._reading.blocks]

    @cached_property
    def _struck(self) -> list[str]:
        return [_spaced(strike.words) for strike in self._reading.strikes()]


def _spaced(words: Sequence[str]) -> str:
    """Joins words so that `in` finds only whole ones. Only its context makes `(12)` an amount, so it is `12`."""
    return _BRACKETED_INTEGER.sub(r"\1", f" {' '.join(words)} ")


def _verdict(sought: str, is_there: bool, holds: bool, message: str, verbs: tuple[str, str], found: str) -> Verdict:
    if not sought.strip():
        return Verdict(None, "The check's text has no words. Give some.")
    said = message.format(verbs[not is_there])
    if is_there and not holds:
        said += " On the page that is not so."
    return Verdict(is_there == holds, said, {"holds": holds}, found)
