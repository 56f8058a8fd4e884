"""Puts each group's facts in a random order, and finds which answers are a fair sample.

The order follows from each fact's permanent random number and its weight (order sampling, in proportion to size). A
group's sample is the start of that order, up to the first fact without an answer. So an answer from another run, with
other parsers, is in the sample only if this run would have drawn it too.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Flags, Floats, Ints, Pool
from parsefleet_suites.unlabelled.facts import KINDS, RUN_WORDS

Reply = Literal["yes", "no", "unsure"]
OPEN, YES, NO, UNSURE = range(4)
_CODES = {"yes": YES, "no": NO, "unsure": UNSURE}
_RUNS = [KINDS.index("text"), KINDS.index("struck")]


@dataclass(frozen=True)
class Answers:
    """By item id."""

    drawn: Mapping[str, Reply] = field(default_factory=dict)
    """People's answers to the items that they were given."""
    picked: Mapping[str, Reply] = field(default_factory=dict)
    """People's answers to items of their own choice. One counts only once the random order reaches it."""
    by_model: Mapping[str, Reply] = field(default_factory=dict)


class Order:
    """The order in which each group's facts are asked about."""

    def __init__(self, pool: Pool, weights: Floats) -> None:
        """`weights` are by batch."""
        self._pool = pool
        turn = -np.log(pool.lot) / weights[pool.batch]
        self.facts: Ints = np.lexsort((turn, _echoes(pool, turn), pool.group))
        """Group after group."""
        self.sizes = np.bincount(pool.group, minlength=len(pool.stated))
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.rank = np.empty(len(turn), dtype=np.int64)
        """Of each fact in its group, from 0."""
        self.rank[self.facts] = np.arange(len(turn)) - self.starts[pool.group[self.facts]]

    def before_first(self, flags: Flags) -> Flags:
        """Marks the facts that come before their group's first flagged one."""
        first = self.sizes.copy()
        np.minimum.at(first, self._pool.group[flags], self.rank[flags])
        return np.asarray(self.rank < first[self._pool.group])

    def up_to_last(self, flags: Flags) -> Flags:
        """Marks the facts up to their group's last flagged one."""
        last = np.full(len(self.sizes), -1)
        np.maximum.at(last, self._pool.group[flags], self.rank[flags])
        return np.asarray(self.rank <= last[self._pool.group])


class Sample:
    """The answers as arrays over a pool's facts."""

    def __init__(self, pool: Pool, order: Order, answers: Answers) -> None:
        drawn, picked, self.by_model = (
            pool.marked({id_: _CODES[reply] for id_, reply in replies.items()})
            for replies in (answers.drawn, answers.picked, answers.by_model)
        )
        self.given: Ints = np.where(drawn, drawn, picked)
        """Every answer of a person."""
        self.fair: Flags = order.before_first(self.given == OPEN)
        """The facts whose answers say something of the others."""
        if (self.given == OPEN).any():
            # Picked answers that only prolong a sample would tilt it toward what was picked.
            self.fair &= order.up_to_last(self.fair & (drawn != OPEN))
        self.by_person: Ints = np.where(self.fair, self.given, drawn)
        """The answers that count, at least for their own facts."""
        self.fair_by_model: Flags = order.before_first((self.by_model == OPEN) & (self.by_person == OPEN))


def is_decided(codes: Ints) -> Flags:
    return np.asarray((codes == YES) | (codes == NO))


def _echoes(pool: Pool, turn: Floats) -> Flags:
    """Marks the runs of words that overlap one of their batch whose turn comes first. They are asked about last."""
    order = np.lexsort((pool.place, pool.batch))
    echoes = np.zeros(len(turn), dtype=bool)
    for distance in range(1, RUN_WORDS):
        first, second = order[:-distance], order[distance:]
        overlap = (pool.batch[first] == pool.batch[second]) & (pool.place[second] - pool.place[first] < RUN_WORDS)
        echoes[np.where(turn[first] < turn[second], second, first)[overlap]] = True
    return np.asarray(echoes & np.isin(pool.group_kind[pool.group], _RUNS))
