"""An arm's score and its 95% interval, for clustered cases and as few as two clusters of unequal size.

The interval is Korn-Graubard's, with the CR2 cluster-robust variance. docs/reference/scoring.md gives its measured
coverage. explorer/web/stats.js repeats `interval`, for the explorer's filters.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parsefleet_suites.suite import CaseScore

ALPHA = 0.05

Array = NDArray[np.float64]


class ClusterDesign:
    """How the weight of some cases is spread over them and over their clusters."""

    def __init__(self, cases: Sequence[CaseScore], weights: Array) -> None:
        numbers: dict[str, int] = {}
        self._cluster_of = np.array([numbers.setdefault(case.cluster, len(numbers)) for case in cases])
        self._weights = weights / weights.sum()
        self._shares = np.bincount(self._cluster_of, self._weights)
        self.clusters = len(numbers)
        self.effective_clusters = 1 / float(self._shares @ self._shares)
        """Kish's effective number of clusters."""
        self.items = 1 / float(self._weights**2 @ np.array([1 / case.items for case in cases]))
        """Kish's effective sample size, if all items were independent."""

    def variance(self, residuals: Array) -> float:
        """The cluster-robust variance of a weighted mean: Bell and McCaffrey's CR2. It needs two clusters."""
        return float(np.sum(np.bincount(self._cluster_of, self._weights * residuals) ** 2 / (1 - self._shares)))

    def degrees_of_freedom(self) -> float:
        """The Satterthwaite degrees of freedom of `variance`.

        They are the mean of those for independent cases (Bell-McCaffrey) and those for perfectly correlated ones.
        """
        squares = 1 / self.effective_clusters
        adjusted = self._shares**2 / (1 - self._shares)
        independent = squares + adjusted.sum() ** 2 - adjusted @ adjusted
        offsets = squares / 2 - self._shares
        correlated = (
            2 * adjusted.sum() * (adjusted @ offsets**2)
            + 2 * (adjusted @ offsets) ** 2
            + adjusted**2 @ (1 + 4 * offsets)
        )
        return float(1 / independent + (adjusted @ (1 + 2 * offsets)) ** 2 / correlated) / 2


@dataclass(frozen=True)
class Proportion:
    """A rate, treated as if it came from `size` independent trials."""

    rate: float
    size: float

    def bounds(self, tail: float) -> tuple[float, float]:
        """The Clopper-Pearson interval, with probability `tail` in each tail."""
        from scipy import special  # Slow, and most commands make no board.

        passed, failed = self.size * self.rate, self.size * (1 - self.rate)
        low = special.betaincinv(passed, failed + 1, tail) if self.rate > 0 else 0.0
        high = special.betaincinv(passed + 1, failed, 1 - tail) if self.rate < 1 else 1.0
        return float(low), float(high)


def max_effective_size(items: float, clusters: int, effective_clusters: float) -> float:
    """The most independent trials that these cases can be worth.

    A few clusters that agree by chance, or all score 100%, show no variance. That is weak evidence that there is
    none, so the intraclass correlation is taken to be at least 2 / clusters, and at least 1 / effective_clusters.
    """
    correlation = min(max(2 / clusters, 1 / effective_clusters), 1)
    return 1 / ((1 - correlation) / items + correlation / effective_clusters)


def scored_cases(cases: Sequence[CaseScore]) -> list[CaseScore]:
    """The cases that count toward a score: those with a score and a weight."""
    return [case for case in cases if case.score is not None and case.weight]


def mean_score(cases: Sequence[CaseScore]) -> float | None:
    """The weighted mean of the scores. None if no case counts."""
    weight = math.fsum(case.weight for case in cases if case.score is not None)
    return math.fsum(case.weight * case.score for case in cases if case.score is not None) / weight if weight else None


def as_arrays(cases: Sequence[CaseScore]) -> tuple[Array, Array]:
    """The scores, and weights that add up to 1."""
    weights = np.array([case.weight for case in cases], dtype=np.float64)
    return np.array([case.score for case in cases], dtype=np.float64), weights / weights.sum()


def interval(cases: Sequence[CaseScore]) -> tuple[float, float] | None:
    """The 95% Korn-Graubard interval: Clopper-Pearson on an effective sample size. None with under two clusters.

    An estimated score's doubt widens it, as an independent error does.
    """
    from scipy import special

    scored = scored_cases(cases)
    if len({case.cluster for case in scored}) < 2:
        return None
    scores, weights = as_arrays(scored)
    design = ClusterDesign(scored, weights)
    mean = mean_score(scored) or 0.0
    size = max_effective_size(design.items, design.clusters, design.effective_clusters)
    if (variance := design.variance(scores - mean)) > 0:
        t_adjustment = (special.ndtri(ALPHA / 2) / special.stdtrit(design.clusters - 1, ALPHA / 2)) ** 2
        # Cases cannot be more than perfectly correlated, which leaves one trial for each cluster.
        size = min(size, max(mean * (1 - mean) / variance * t_adjustment, design.effective_clusters))
    low, high = Proportion(max(mean, 0), size).bounds(ALPHA / 2)  # DP-Bench's published score can be negative.
    if not (doubt := special.ndtri(ALPHA / 2) * math.hypot(*scored[0].doubt)):
        return low, high
    return max(mean - math.hypot(mean - low, doubt), 0), min(mean + math.hypot(high - mean, doubt), 1)
