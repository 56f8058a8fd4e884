"""A page's score, from how many of its facts are true.

It is the mean of each kind's F1. A kind weighs less on a page that has few facts of it, and nothing on one that has
none, so one stray table cell does not cost half a page.
"""

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Floats, Pool
from parsefleet_suites.unlabelled.facts import KINDS

_HALF_WEIGHT_AT = {"text": 10.0, "cells": 5.0, "heading": 0.5, "struck": 1.0}
"""The count of stated facts plus true facts at which a kind has half its weight."""

HALF_WEIGHT_AT = np.array([_HALF_WEIGHT_AT[kind] for kind in KINDS])
_LEAST_PAGE_WEIGHT = 0.5  # So that the few facts of a nearly empty page do not take all the questions.


class PageScorer:
    """Scores every output on every page, for any counts of true facts in the batches."""

    def __init__(self, pool: Pool) -> None:
        from scipy import sparse  # Slow, and most commands make no board.

        self._pool = pool
        self._stated = pool.stated[pool.batch_group]
        blocks, batches = pool.batch_page * len(KINDS) + pool.batch_kind, len(pool.batch_page)
        # Only kinds that a page has get a row, since most pages lack most.
        used, self._row = np.unique(blocks, return_inverse=True)
        self.page, self.kind = np.divmod(used, len(KINDS))
        """Of each row."""
        self.counts = pool.counts[self.page, self.kind]
        batch, output = np.nonzero(self._stated)
        self._to_rows = sparse.csr_array((np.ones(batches), (self._row, np.arange(batches))), (len(used), batches))
        self._to_hits = sparse.csr_array(
            (np.ones(len(batch)), (self._row[batch] * pool.outputs + output, batch)), (self.counts.size, batches)
        )
        self._to_pages = sparse.csr_array(
            (np.ones(len(used)), (self.page, np.arange(len(used)))), (pool.pages, len(used))
        )

    def totals(self, true: Floats) -> tuple[Floats, Floats]:
        """From counts by batch and draw: the true facts that each output states, and its stated plus all true facts.

        Both are by row, output and draw.
        """
        hits = np.asarray(self._to_hits @ true).reshape(*self.counts.shape, true.shape[1])
        return hits, self.counts[:, :, None] + np.asarray(self._to_rows @ true)[:, None, :]

    def scores(self, true: Floats) -> Floats:
        """By page, output and draw. An output that is silent on a page that has no true fact scores 1."""
        hits, sizes = self.totals(true)
        damping = 1 / (sizes + HALF_WEIGHT_AT[self.kind, None, None])
        points, weight = self._by_page(2 * hits * damping), self._by_page(sizes * damping)
        return np.divide(points, weight, out=np.ones_like(points), where=weight > 0)

    def slopes(self, true: Floats) -> Floats:
        """By batch and output: what one more true fact would add to the score of its page, at these counts."""
        hits, sizes = (values[:, :, 0] for values in self.totals(true[:, None]))
        half = HALF_WEIGHT_AT[self.kind, None]
        damping = 1 / (sizes + half)
        weight = np.maximum(self._to_pages @ (sizes * damping), _LEAST_PAGE_WEIGHT)[self.page]
        scale = damping / weight
        loss = (2 * hits + self.scores(true[:, None])[self.page, :, 0] * half) * damping
        return np.asarray(scale[self._row] * (2 * self._stated - loss[self._row]))

    def fact_weights(self) -> Floats:
        """By batch: about what share of its page one fact makes up. No answer affects it."""
        sizes = 2 * self.counts.sum(axis=1) / np.count_nonzero(self.counts, axis=1)
        damping = 1 / (sizes + HALF_WEIGHT_AT[self.kind])
        weight = np.maximum(self._to_pages @ (sizes * damping), _LEAST_PAGE_WEIGHT)[self.page]
        return np.asarray((damping / weight)[self._row])

    def _by_page(self, values: Floats) -> Floats:
        _, outputs, draws = values.shape
        return np.asarray(self._to_pages @ values.reshape(-1, outputs * draws)).reshape(-1, outputs, draws)
