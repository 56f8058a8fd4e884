"""Pairs the items of two sequences in order: exactly if they are short, and in near-linear time if they are long."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

Pairs = list[tuple[int, int]]
Weights = NDArray[np.float64]
Features = Iterable[tuple[Hashable, int]]
"""Things that may tell an item from the others, each with the item's index."""
Exact = Callable[[slice, slice], Pairs]
"""Aligns two parts exactly. Its indexes count from the start of each."""

_MOST_EQUAL = 4_000  # Items a side that are aligned at once.
_MOST_WEIGHED = 300
_RUN = 6
_SAMPLE = 7


def equal_pairs(first: Sequence[str], second: Sequence[str]) -> Pairs:
    """Returns the indexes of a longest common subsequence."""
    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (first, second))

    def exact(rows: slice, columns: slice) -> Pairs:
        blocks = LCSseq.editops(one[rows], other[columns]).as_matching_blocks()
        return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]

    # Whether a run is kept depends on it alone, so both sides keep the same ones.
    samples = [((key, start) for key, start in _runs(items) if key % _SAMPLE == 0) for items in (one, other)]
    return _aligned(len(one), len(other), samples[0], samples[1], exact, _MOST_EQUAL)


def weighted_pairs(
    first: Sequence[Sequence[Hashable]], second: Sequence[Sequence[Hashable]], weigh: Callable[[slice, slice], Weights]
) -> Pairs:
    """Returns the pairs with the most weight. Each item is given as its features, such as the cells of a row."""

    def features(items: Sequence[Sequence[Hashable]]) -> Features:
        yield from ((key, index) for index, keys in enumerate(items) for key in keys)
        yield from _runs([tuple(keys) for keys in items])

    one, other = features(first), features(second)
    return _aligned(len(first), len(second), one, other, lambda *parts: best_pairs(weigh(*parts)), _MOST_WEIGHED)


def best_pairs(weights: Weights) -> Pairs:
    """Returns the rows and columns, both rising, with the highest sum of weights. A weight of 0 makes no pair."""
    row, column = weights.shape
    if row > column:  # NumPy takes a row at a time.
        return [(one, other) for other, one in best_pairs(weights.T)]
    best = np.zeros((row + 1, column + 1))
    for index in range(row):
        np.maximum.accumulate(np.maximum(best[index, 1:], best[index, :-1] + weights[index]), out=best[index + 1, 1:])
    pairs = []
    while row and column:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif best[row, column] == best[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs[::-1]


def gaps(pairs: Pairs, first_length: int, second_length: int) -> Iterator[tuple[range, range]]:
    """Yields what each side has between one pair and the next, where either has anything."""
    row = column = 0
    for next_row, next_column in [*pairs, (first_length, second_length)]:
        if next_row > row or next_column > column:
            yield range(row, next_row), range(column, next_column)
        row, column = next_row + 1, next_column + 1


def _runs(items: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """Yields the hash of the few items from each on. These differ even where the single items are of few kinds."""
    return ((hash(tuple(items[start : start + _RUN])), start) for start in range(len(items)))


def _aligned(rows: int, columns: int, first: Features, second: Features, exact: Exact, most: int) -> Pairs:
    """Cuts long sequences where they clearly correspond, as a patience diff does, and aligns each part."""
    anchors = _anchors(first, second) if rows * columns > most**2 else []
    cuts = [(0, 0)]
    for anchor, following in zip(anchors, [*anchors[1:], (rows, columns)], strict=False):
        if (following[0] - cuts[-1][0]) * (
            following[1] - cuts[-1][1]
        ) > most**2 / 4:  # Few cuts, since each is a guess.
            cuts.append(anchor)
    parts = zip(cuts, [*cuts[1:], (rows, columns)], strict=True)
    return [pair for start, end in parts for pair in _by_windows(start, end, exact, most)]


def _anchors(first: Features, second: Features) -> Pairs:
    """Pairs the features that each side has equally often, and returns the longest chain of those that is in order."""
    places: list[dict[Hashable, list[int]]] = [defaultdict(list), defaultdict(list)]
    for found, features in zip(places, (first, second), strict=True):
        for key, index in features:
            found[key].append(index)
    candidates = [
        pair
        for key, indexes in places[0].items()
        if len(places[1].get(key, ())) == len(indexes)
        for pair in zip(indexes, places[1][key], strict=True)
    ]
    candidates.sort(key=lambda pair: (pair[0], -pair[1]))
    lowest_ends: list[int] = []
    lengths = []
    for _, column in candidates:
        lengths.append(length := bisect_left(lowest_ends, column))
        lowest_ends[length : length + 1] = [column]
    chain: Pairs = []
    for pair, length in zip(reversed(candidates), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _by_windows(start: tuple[int, int], end: tuple[int, int], exact: Exact, most: int) -> Iterator[tuple[int, int]]:
    """Aligns a part. If it is too large, a window slides over it, and the first half of each alignment is kept."""
    row, column = start
    while (rows := end[0] - row) > 0 and (columns := end[1] - column) > 0:
        scale = min(most / math.sqrt(rows * columns), 1)
        height, width = math.ceil(rows * scale), math.ceil(columns * scale)
        pairs = exact(slice(row, row + height), slice(column, column + width))
        if scale == 1:
            yield from ((row + down, column + across) for down, across in pairs)
            return
        kept = [(down, across) for down, across in pairs if down / height + across / width < 1]
        yield from ((row + down, column + across) for down, across in kept)
        down, across = (kept[-1][0] + 1, kept[-1][1] + 1) if kept else (0, 0)
        if down / height + across / width < 0.5:  # Little matches here, so move on regardless.
            down, across = max(down, height // 4, 1), max(across, width // 4, 1)
        row, column = row + down, column + across
