"""What the comparisons of text, tables and headings have in common: their result, and how alike two texts are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from parsefleet.markdown.alignment import Weights, equal_pairs

_LEAST_SIMILARITY = 0.6  # Unrelated sentences have about 0.4.
_COMPARED_WHOLE = 200  # Characters.


class Difference(NamedTuple):
    place: str
    kind: str
    expected: str
    actual: str
    loss: float
    """An item that only one side has loses 1. So a wrong one loses 2."""


@dataclass(frozen=True)
class Comparison:
    """How two documents compare in their words, their cells or their headings."""

    credit: float
    """How many of the reference's items the output has. One that is partly right counts in part."""
    differences: list[Difference]

    @property
    def loss(self) -> float:
        return math.fsum(difference.loss for difference in self.differences)

    @property
    def score(self) -> float:
        """The F1 score."""
        return 2 * self.credit / (2 * self.credit + self.loss) if self.differences else 1.0


def similarity(first: str, second: str) -> float:
    """Returns the share of their characters that two texts have in common, in order. 0 if chance could explain it."""
    if first == second:
        return 1.0
    if min(len(first), len(second)) > _COMPARED_WHOLE:
        share = 2 * len(equal_pairs(first, second)) / (len(first) + len(second))
    else:
        share = Indel.normalized_similarity(first, second)
    return share if share >= _LEAST_SIMILARITY else 0.0


def similarities(first: Sequence[str], second: Sequence[str]) -> Weights:
    """Returns the `similarity` of each pair, by the texts' beginnings. That is enough to choose the pairs."""
    beginnings = ([text[:_COMPARED_WHOLE] for text in texts] for texts in (first, second))
    shares: Weights = cdist(*beginnings, scorer=Indel.normalized_similarity, dtype=np.float64)
    return np.where(shares >= _LEAST_SIMILARITY, shares, 0)
