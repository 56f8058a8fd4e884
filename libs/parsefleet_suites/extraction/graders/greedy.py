"""DocuBench's pairing of rows: by falling similarity, then by label index, then by result index.

Sorting all pairs takes quadratic memory. A label row's best free partner can only get worse as rows are taken, so a
heap of each row's last known best yields the same pairs in the same order.
"""

import heapq
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from parsefleet_suites.extraction.graders.limits import Effort
from parsefleet_suites.extraction.graders.overlap import Integers, OverlapIndex, pair_identical

Leaves = Mapping[str, Hashable]
"""A row's leaves, but for the blank ones."""


def pair_greedily(label: Sequence[Leaves], result: Sequence[Leaves], effort: Effort) -> list[tuple[int, int]]:
    pairs, label_rest, result_rest = pair_identical(
        (frozenset(row.items()) for row in label), [frozenset(row.items()) for row in result]
    )
    if not label_rest or not result_rest:
        return pairs
    partners = _Partners([result[place] for place in result_rest], effort)
    # No similarity is above 1, and no partner is known yet.
    heap: list[tuple[float, int, int | None]] = [(-1.0, row, None) for row in label_rest]
    unlike = []
    while heap and partners.left:
        _, row, partner = heapq.heappop(heap)
        if partner is not None and partners.free[partner]:
            partners.take(partner)
            pairs.append((row, result_rest[partner]))
        elif best := partners.best(label[row]):
            heapq.heappush(heap, (-best[0], row, best[1]))
        else:
            unlike.append(row)
    still_free = (result_rest[place] for place in np.flatnonzero(partners.free))
    return [*pairs, *zip(sorted(unlike), still_free, strict=False)]


class _Partners:
    def __init__(self, rows: Sequence[Leaves], effort: Effort) -> None:
        self.free = np.ones(len(rows), np.int8)
        self.left = len(rows)
        self._effort = effort
        self._leaves = OverlapIndex([row.items() for row in rows], effort)
        self._sizes = np.array([len(row) for row in rows])
        # Most rows of a table fill the same keys.
        self._shared_keys = lru_cache(maxsize=256)(OverlapIndex(rows, effort).shared)

    def take(self, place: int) -> None:
        self.free[place] = 0
        self.left -= 1

    def best(self, row: Leaves) -> tuple[float, int] | None:
        """The highest similarity to a free row and the first row that has it, unless it is 0."""
        equal = self._leaves.shared(row.items())
        equal *= self.free
        first = int(equal.argmax())
        most = int(equal[first])
        if not most:
            return None
        shared_keys: Integers = self._shared_keys(frozenset(row))
        keys = len(row) + int(self._sizes[first]) - int(shared_keys[first])
        if keys == len(row):  # No row has more equal leaves, and none has fewer keys to divide them by.
            return most / keys, first
        rivals = np.flatnonzero(equal >= -(-most * len(row) // keys))
        self._effort.spend(15 + len(rivals) // 100)
        similarity = equal[rivals] / (self._sizes[rivals] + len(row) - shared_keys[rivals])
        winner = similarity.argmax()
        return float(similarity[winner]), int(rivals[winner])
