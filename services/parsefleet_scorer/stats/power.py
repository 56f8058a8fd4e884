"""Estimates how many clusters would settle comparisons that are still open.

docs/reference/answer.md gives the method, and how often that many do settle them.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from parsefleet_scorer.stats.differences import Difference
from parsefleet_scorer.stats.intervals import ALPHA

POWER = 0.8

_MAX_CLUSTERS = 100_000
_GROWTH = 1.03  # Of one count that is tried over the one before.
_DRAWS = [NormalDist().inv_cdf((step + 0.5) / 30) for step in range(30)]
"""Equally likely errors of a measured difference, in standard errors."""


@dataclass(frozen=True)
class OpenComparison:
    """A difference that is shown neither to be real nor to be within the margin, and the tests that would show it."""

    difference: Difference
    margin: float
    alpha: float
    """The level of the test of a difference, after Holm's correction."""
    tail: float = ALPHA
    """That of each one-sided test against the margin."""
    first_may_lead: bool = False
    """Whether it is enough to show that the first is not behind by the margin, as when it is the cheaper."""

    def power(self, clusters: int) -> float:
        """The chance that this many clusters settle it, if the measured difference and its spread are the true ones."""
        larger = _with_clusters(self.difference, clusters)
        independent = (larger.squares / larger.items - larger.mean**2) / larger.items
        error = math.sqrt(max(larger.variance, independent, 0))
        return sum(self._is_settled(_with_mean(larger, larger.mean + draw * error)) for draw in _DRAWS) / len(_DRAWS)

    def _is_settled(self, measured: Difference) -> bool:
        if measured.p_value < self.alpha:
            return True
        if (-measured.mean if self.first_may_lead else abs(measured.mean)) >= self.margin:
            return False  # No bound can be within it, and bounds are slow.
        low, high = measured.bounds(self.tail)
        return low > -self.margin and (self.first_may_lead or high < self.margin)


def clusters_to_settle(comparisons: Sequence[OpenComparison]) -> int | None:
    """The number of clusters that would settle all of them four times in five. None if no practical number would.

    Their chances are multiplied, which errs on the side of more, since comparisons that share an arm move together.
    """

    def is_enough(clusters: int) -> bool:
        chance = 1.0
        for comparison in comparisons:
            chance *= comparison.power(clusters)
            if chance < POWER:
                return False
        return True

    least = max(comparison.difference.clusters for comparison in comparisons) + 1
    steps = range(math.ceil(math.log(_MAX_CLUSTERS / least, _GROWTH)))
    counts = sorted({round(least * _GROWTH**step) for step in steps})
    index = bisect_left(counts, True, key=is_enough)
    return counts[index] if index < len(counts) else None


def _with_clusters(difference: Difference, clusters: int) -> Difference:
    """The same result, as a sample of this many clusters would give it."""
    times = clusters / difference.clusters
    return replace(
        difference,
        clusters=clusters,
        variance=difference.variance / times,
        degrees_of_freedom=(difference.degrees_of_freedom + 1) * times - 1,
        effective_clusters=difference.effective_clusters * times,
        items=difference.items * times,
        wins=difference.wins * times,
        losses=difference.losses * times,
        squares=difference.squares * times,
    )


def _with_mean(difference: Difference, mean: float) -> Difference:
    """The same result, had the sample's mean come out as this."""
    mean = max(min(mean, 1), -1)
    lead, changed = mean * difference.items, difference.wins + difference.losses
    # A lead cannot exceed the cases that differ, so then more of them do.
    growth = max(abs(lead) / changed, 1) if changed else 1
    changed *= growth
    wins, losses = max(changed + lead, 0) / 2, max(changed - lead, 0) / 2
    return replace(difference, mean=mean, wins=wins, losses=losses, squares=difference.squares * growth)
