"""Chooses the facts to ask about next: from the groups where an answer narrows the contest most.

Only the group is chosen. Within it the order is random and fixed, so the answers stay a fair sample.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Flags, Floats
from parsefleet_suites.unlabelled.estimate.posterior import Estimate, Estimator
from parsefleet_suites.unlabelled.estimate.sample import OPEN

_PRIOR_ANSWERS = 3  # What the first guess at a group's share of true facts is worth.
_LEAST_DOUBT = 0.02  # No group is taken to be surer than this, so that even agreement gets checked.
_LEVELS = 0.15  # What the scores themselves weigh, beside the differences between the leaders.
_NEAR = 0.02


def next_facts(estimator: Estimator, estimate: Estimate, *, for_model: bool = False) -> Iterator[int]:
    """Yields every fact that has no answer, by its index in the pool, the most telling first."""
    pool, order, sample = estimator.pool, estimator.order, estimate.sample
    is_open: Flags = (sample.given == OPEN) & ((sample.by_model == OPEN) | (not for_model))
    open_counts = np.bincount(pool.batch[is_open], minlength=len(pool.batch_size))
    together, alone = _sway(estimator, estimate, open_counts.astype(np.float64))
    is_known = sample.fair_by_model if for_model else sample.fair
    asked = np.bincount(pool.group[is_known], minlength=len(alone))
    owed = estimator.owed(is_known)
    left = np.bincount(pool.group[is_open], minlength=len(alone))

    def gain(group: int, taken: int) -> float:
        """How far one more answer would move the contest: by what it says of its group, and of its own fact."""
        if taken < owed[group]:
            return 1 + 1 / (1 + taken)  # Above any other, since no score moves by more than 1.
        share_left = 1 - taken / left[group]
        return float(together[group] * share_left / (asked[group] + taken + _PRIOR_ANSWERS + 1) + alone[group])

    queue, starts = order.facts[is_open[order.facts]], np.cumsum(left) - left
    heap = [(-gain(group, 0), group, 0) for group in np.flatnonzero(left).tolist()]
    heapq.heapify(heap)
    while heap:
        _, group, taken = heapq.heappop(heap)
        yield int(queue[starts[group] + taken])
        if taken + 1 < left[group]:
            heapq.heappush(heap, (-gain(group, taken + 1), group, taken + 1))


def _sway(estimator: Estimator, estimate: Estimate, open_counts: Floats) -> tuple[Floats, Floats]:
    """By group: how far the contest moves if its open facts all turn out one way, and if the next one does."""
    pool, contest = estimator.pool, _contest(estimate.draws)

    def size(moves: Floats) -> Floats:
        return np.asarray(np.sqrt(np.maximum(np.einsum("bo,bo->b", moves @ contest, moves), 0)))

    doubt = np.sqrt(np.maximum(estimate.chance * (1 - estimate.chance), _LEAST_DOUBT))
    slopes = estimator.scorer.slopes(estimate.true) * doubt[:, None]
    summed = np.zeros(pool.stated.shape)
    np.add.at(summed, pool.batch_group, open_counts[:, None] * slopes)
    # Facts are drawn by their weight, so the next is likely to be a heavy one.
    total, squares = (np.bincount(pool.batch_group, open_counts * size(slopes) ** power) for power in (1, 2))
    return size(summed), np.divide(squares, total, out=np.zeros(len(total)), where=total > 0)


def _contest(draws: Floats) -> Floats:
    """The quadratic form that weighs errors in the scores: mostly by the pairs that may both be near the top."""
    is_near_top = (draws >= draws.max(axis=0) - _NEAR).astype(np.float64)
    chances = is_near_top.mean(axis=1)
    # Even a clear leader has to be shown to beat each of the others, so the nearest of those always counts.
    gaps = draws[:, None] - draws[None]
    z = np.maximum(np.abs(gaps.mean(axis=2)) - _NEAR / 2, 0) / (gaps.std(axis=2) + 1e-3)
    pairs = np.maximum.outer(chances, chances) / (1 + z**2) ** 2 * (np.minimum.outer(chances, chances) + 0.3)
    np.fill_diagonal(pairs, 0)
    pairs /= max(pairs.sum() / 2, 1e-12)
    return np.asarray(np.diag(pairs.sum(axis=1) + _LEVELS / len(draws)) - pairs)
