"""Pools the facts of all outputs, and groups them by which outputs state them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parsefleet_suites.unlabelled.facts import KINDS, Fact, Stated

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class PageFacts:
    """What each column says of one page. A column is one repeat of one parser."""

    key: str
    """Names the page in every run, by its document's hash and its number."""
    columns: Sequence[Stated | None]
    """None where a column has no result through no fault of its own. A parse that failed states nothing."""


def item_id(page_key: str, fact: Fact) -> str:
    """The id under which a fact is asked about and its answer is stored."""
    text = "\0".join((page_key, fact.kind, *fact.key))
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()


class Pool:
    """All distinct facts, as arrays.

    Columns that say the same on every page are one *output*, so that a copy changes nothing. A *group* is the facts
    of one kind that the same outputs state. A *batch* is a group's facts on one page.
    """

    def __init__(self, pages: Sequence[PageFacts], engines: Sequence[str]) -> None:
        """`engines` has each column's engine, or "" if that is unknown."""
        self.pages = len(pages)
        self.facts: list[Fact] = []
        self.ids: list[str] = []
        page_of, masks, places = [], [], []
        for number, page in enumerate(pages):
            for id_, fact, mask, place in _pooled(page):
                self.facts.append(fact)
                self.ids.append(id_)
                page_of.append(number)
                masks.append(mask)
                places.append(place)
        self.page, self.place = np.array(page_of, dtype=np.int64), np.array(places, dtype=np.int64)
        self.lot = (np.array([int(id_[:13], 16) for id_ in self.ids], dtype=np.float64) + 0.5) / 16**13
        """Uniform from 0 to 1, and the same in every run: a permanent random number."""
        self.index = {id_: index for index, id_ in enumerate(self.ids)}

        kinds = [KINDS.index(fact.kind) for fact in self.facts]
        groups, self.group = _numbered(list(zip(kinds, masks, strict=True)))
        self.group_kind = np.array([kind for kind, _ in groups], dtype=np.int64)
        by_column = np.array([[mask >> bit & 1 for bit in range(len(engines))] for _, mask in groups], dtype=bool)
        scored = np.array([[stated is not None for stated in page.columns] for page in pages], dtype=bool)
        both = np.vstack([by_column.reshape(-1, len(engines)), scored])
        # Groups come in an order that no column's place affects, so the order of the outputs has none either.
        distinct, output_of = np.unique(both, axis=1, return_inverse=True)
        self.output_of: Ints = output_of.ravel()
        """Of each column."""
        self.stated: Flags = distinct[: len(groups)]
        """By group and output."""
        self.scored: Flags = distinct[len(groups) :]
        """By page and output."""
        self.outputs = distinct.shape[1]
        self.engines = [
            {engines[column] for column in np.flatnonzero(self.output_of == output).tolist()} - {""}
            for output in range(self.outputs)
        ]

        batches, self.batch = _numbered(list(zip(page_of, self.group.tolist(), strict=True)))
        self.batch_page = np.array([page for page, _ in batches], dtype=np.int64)
        self.batch_group = np.array([group for _, group in batches], dtype=np.int64)
        self.batch_kind = self.group_kind[self.batch_group]
        self.batch_size = np.bincount(self.batch, minlength=len(batches))
        self.counts = np.zeros((self.pages, len(KINDS), self.outputs))
        """How many facts of each kind each output states on each page."""
        stated_sizes = self.batch_size[:, None] * self.stated[self.batch_group]
        np.add.at(self.counts, (self.batch_page, self.batch_kind), stated_sizes)

    def marked(self, answers: Mapping[str, int]) -> Ints:
        """Turns codes by id into an array over the facts, with 0 for the rest. Ids of other facts are left out."""
        codes = np.zeros(len(self.ids), dtype=np.int64)
        for id_, code in answers.items():
            if (index := self.index.get(id_)) is not None:
                codes[index] = code
        return codes


def _pooled(page: PageFacts) -> list[tuple[str, Fact, int, int]]:
    """Each distinct fact of a page, in the order of their ids: its id, itself, its columns as bits, and its place."""
    masks: dict[Fact, int] = {}
    places: Stated = {}
    # The longest output's places win, so that those of one batch come from one output.
    for bit, stated in sorted(enumerate(page.columns), key=lambda column: len(column[1] or ())):
        places.update(stated or {})
        for fact in stated or ():
            masks[fact] = masks.get(fact, 0) | 1 << bit
    return sorted((item_id(page.key, fact), fact, mask, places[fact]) for fact, mask in masks.items())


def _numbered(keys: Sequence[tuple[int, int]]) -> tuple[list[tuple[int, int]], Ints]:
    """Returns the distinct keys in the order in which they first come, and each key's number among them."""
    numbers: dict[tuple[int, int], int] = {}
    found = [numbers.setdefault(key, len(numbers)) for key in keys]
    return list(numbers), np.array(found, dtype=np.int64)
