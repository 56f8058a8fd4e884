"""Words a fact as a review item, which can be answered without knowing who stated it."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from parsefleet.processes.workers import Workers
from parsefleet_suites.unlabelled.contest import Contest
from parsefleet_suites.unlabelled.facts import Kind

_QUESTIONS = {
    "text": "Do these words follow one another when the page is read?",
    "right": "In a table, is the second the very next cell to the right of the first?",
    "below": "In a table, is the second the very next cell below the first?",
    "heading": "Is this a heading, whole?",
    "struck": "Are these words struck through?",
}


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
        return _QUESTIONS[self.direction or self.kind]

    def fields(self) -> dict[str, str | int]:
        """Returns the item as a line of an exported review has it: only the fields of its kind."""
        return {name: value for name, value in vars(self).items() if value} | {"question": self.question}


class Items:
    """Words the facts of a contest. It remembers what it has read, so keep it as long as the contest."""

    def __init__(self, contest: Contest, workers: Workers | None = None) -> None:
        """`workers` read the PDF of a case that has several pages, to find an item's. Without them it starts one."""
        self.contest, self._workers = contest, workers

    def item(self, index: int) -> Item:
        """Returns the item for the fact with this index in the pool."""
        assert self.contest.estimator
        pool = self.contest.estimator.pool
        case, (kind, key) = self.contest.cases[pool.page[index]], pool.facts[index]
        about = pool.ids[index], PurePosixPath(case["document"]).name, case["page"] or 1, kind
        return Item(*about, "", key[1], key[2], key[0]) if kind == "cells" else Item(*about, " ".join(key))
