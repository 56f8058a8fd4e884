"""Words a fact as a review item, which can be answered without knowing who stated it."""

import threading
import weakref
from dataclasses import dataclass

from parsefleet.errors import DocumentError, NotFoundError
from parsefleet.markdown.reading import Reading, read_words
from parsefleet.pdf.document import plain_pages
from parsefleet.processes.workers import Workers
from parsefleet.records.runs import Case
from parsefleet.text.words import RIGHT_TO_LEFT
from parsefleet_suites.unlabelled.contest import Contest, page_key
from parsefleet_suites.unlabelled.estimate.pool import Pool
from parsefleet_suites.unlabelled.facts import Fact, Kind
from parsefleet_suites.unlabelled.sources import PageFinder, blocks_of, source_of
from parsefleet_suites.unlabelled.wording import Mention, PageWording

_QUESTIONS = {
    "text": "Do these words follow one another when the page is read?",
    "right": "In a table, is the second the very next cell to the right of the first?",
    "below": "In a table, is the second the very next cell below the first?",
    "heading": "Is this a heading, whole?",
    "struck": "Are these words struck through?",
}
# Markdown has a row's cells as they are read, so for such a script its "right" is the page's left.
_IN_READING_ORDER = "In a table, is the second the very next cell after the first, as its row is read?"
_LONGEST = 10_000  # Characters. A heading or a cell in which a parser loops would not fit in a message.
_OF_ONE_WORD = {"text": "Is this on the page, exactly so?", "struck": "Is this struck through?"}


@dataclass(frozen=True)
class Item:
    """One question for a reviewer. Cells have `first`, `second` and `direction`, and the other kinds have `text`."""

    id: str
    document: str
    """The file's name."""
    page: int
    """From 1."""
    kind: Kind
    text: str = ""
    first: str = ""
    second: str = ""
    direction: str = ""
    """`right` or `below`."""

    @property
    def question(self) -> str:
        if self.kind in _OF_ONE_WORD and " " not in self.text and len(read_words(self.text)) == 1:
            return _OF_ONE_WORD[self.kind]
        if self.direction == "right" and RIGHT_TO_LEFT.search(self.first + self.second):
            return _IN_READING_ORDER
        return _QUESTIONS[self.direction or self.kind]

    def fields(self) -> dict[str, str | int]:
        """Returns the item as a line of an exported review has it: only the fields of its kind."""
        return {name: value for name, value in vars(self).items() if value} | {"question": self.question}


class Items:
    """Words the facts of a contest. It remembers what it has read, so keep it as long as the contest."""

    def __init__(self, contest: Contest, workers: Workers | None = None) -> None:
        """`workers` read the PDF of a case that has several pages, to find an item's. Without them it starts one."""
        self.contest, self._workers = contest, workers
        self._wordings: dict[int, PageWording] = {}
        self._finders: dict[int, PageFinder] = {}
        self._lock = threading.Lock()

    def item(self, index: int, texts: tuple[str, ...] = ()) -> Item:
        """Returns the item for the fact with this index in the pool. `texts` are its words, if they are known."""
        fact, case = self.fact(index), self.case(index)
        texts = texts or tuple(map(_shortened, self._wording(index).wording(fact)))
        page = case["page"] or self.page_in_source(index)
        about = self._pool.ids[index], case["document"].rpartition("/")[2], page, fact.kind
        return Item(*about, "", texts[0], texts[1], fact.key[0]) if fact.kind == "cells" else Item(*about, texts[0])

    def fact(self, index: int) -> Fact:
        return self._pool.facts[index]

    def case(self, index: int) -> Case:
        return self.contest.cases[int(self._pool.page[index])]

    def mentions(self, index: int) -> list[list[Mention]]:
        """Returns where each output that has the fact has it."""
        return self._wording(index).mentions(self.fact(index))

    def page_in_source(self, index: int) -> int:
        """Returns the fact's page in its case's own PDF, from 1."""
        number, case = int(self._pool.page[index]), self.case(index)
        if case["pages"] == 1:
            return 1
        with self._lock:
            if number not in self._finders:
                self._finders[number] = self._finder(case)
        return self._finders[number].page_of([mentions[0] for mentions in self.mentions(index)])

    @property
    def _pool(self) -> Pool:
        assert self.contest.estimator  # Or there would be no index.
        return self.contest.estimator.pool

    def _wording(self, index: int) -> PageWording:
        number = int(self._pool.page[index])
        if number not in self._wordings:
            self._wordings[number] = wording_of(self.contest, self.contest.cases[number])
        return self._wordings[number]

    def _finder(self, case: Case) -> PageFinder:
        if self._workers is None:
            self._workers = Workers(1)
            weakref.finalize(self, self._workers.close)
        try:
            layer = self._workers.run(plain_pages, source_of(self.contest, case, self._workers)).result
        except (DocumentError, NotFoundError):  # A bundle need not have its documents.
            layer = []
        return PageFinder(case["pages"], layer, blocks_of(self.contest, case), self.contest.texts(page_key(case)))


def wording_of(contest: Contest, case: Case) -> PageWording:
    texts = sorted({text for text in contest.texts(page_key(case)) if text})
    return PageWording([Reading(text, case["margin_rows"]) for text in texts])


def _shortened(text: str) -> str:
    return f"{text[:_LONGEST]}…" if len(text) > _LONGEST else text
