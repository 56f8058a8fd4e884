"""Says what each output is weak at: its words, their order, tables, headings or strikes."""

import numpy as np

from parsefleet_suites.unlabelled.estimate.page_score import HALF_WEIGHT_AT, PageScorer
from parsefleet_suites.unlabelled.estimate.pool import Floats, Pool
from parsefleet_suites.unlabelled.facts import KINDS, RUN_WORDS

ASPECTS = ("text", "reading_order", "tables", "headings", "strikes")
_KIND_OF = {"tables": "cells", "headings": "heading", "strikes": "struck"}

Tally = tuple[Floats, Floats]
"""An F1 and its weight, both by page and output. The weight is 0 where the page has nothing of the sort."""


class Aspects:
    """Splits the facts of text in two: an F1 of single words, and one of the runs whose words are all there."""

    def __init__(self, pool: Pool, scorer: PageScorer) -> None:
        self._pool, self._scorer = pool, scorer
        self._runs = np.flatnonzero(pool.group_kind[pool.group] == KINDS.index("text"))
        numbers: dict[tuple[int, str], int] = {}
        words = [
            numbers.setdefault((page, word), len(numbers))
            for index, page in zip(self._runs.tolist(), pool.page[self._runs].tolist(), strict=True)
            for word in (pool.facts[index].key * RUN_WORDS)[:RUN_WORDS]  # A page may have fewer words than a run.
        ]
        self._words = np.array(words, dtype=np.int64).reshape(-1, RUN_WORDS)
        self._word_page = np.array([page for page, _ in numbers], dtype=np.int64)

    def tallies(self, true: Floats) -> dict[str, Tally]:
        """`true` is the expected count of true facts in each batch."""
        pool, scorer = self._pool, self._scorer
        found = dict(zip(ASPECTS, self._of_text((true / pool.batch_size)[pool.batch[self._runs]]), strict=False))
        hits, sizes = np.zeros((2, *pool.counts.shape))
        hits[scorer.page, scorer.kind], sizes[scorer.page, scorer.kind] = (
            values[:, :, 0] for values in scorer.totals(true[:, None])
        )
        for aspect, kind in _KIND_OF.items():
            found[aspect] = _tally(hits[:, KINDS.index(kind)], sizes[:, KINDS.index(kind)], kind)
        return found

    def _of_text(self, chances: Floats) -> tuple[Tally, Tally]:
        pool, middle, page = self._pool, self._words[:, RUN_WORDS // 2], self._pool.page[self._runs]
        words, order = np.zeros((2, 2, pool.pages, pool.outputs))
        true_counts = np.bincount(middle, chances, len(self._word_page))
        for output in range(pool.outputs):
            stated = pool.stated[pool.group[self._runs], output]
            counts = np.bincount(middle, stated, len(self._word_page))
            for part, values in enumerate((np.minimum(counts, true_counts), counts + true_counts)):
                words[part, :, output] = np.bincount(self._word_page, values, pool.pages)
            has_its_words = (np.abs(counts - true_counts) < 0.5)[self._words].all(axis=1)
            for part, values in enumerate((stated * chances, stated + chances)):
                order[part, :, output] = np.bincount(page, values * has_its_words, pool.pages)
        return _tally(words[0], words[1], "text"), _tally(order[0], order[1], "text")


def _tally(hits: Floats, sizes: Floats, kind: str) -> Tally:
    f1 = np.divide(2 * hits, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    return f1, sizes / (sizes + dict(zip(KINDS, HALF_WEIGHT_AT, strict=True))[kind])
