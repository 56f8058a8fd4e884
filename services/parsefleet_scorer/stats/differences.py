"""Paired tests of two arms: the p-value, the interval, equivalence (TOST), and Holm's correction.

docs/reference/deciding.md gives the method and its measured error rates.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from statistics import NormalDist
from typing import Literal

import numpy as np

from parsefleet_scorer.stats.intervals import (
    ALPHA,
    ClusterDesign,
    Proportion,
    as_arrays,
    max_effective_size,
    scored_cases,
)
from parsefleet_suites.suite import CaseScore

_NEGLIGIBLE_WEIGHT = 1e-12


@dataclass(frozen=True)
class Difference:
    """The first score minus the second, over the cases that both have."""

    mean: float
    cases: int
    clusters: int
    is_mcnemar: bool
    """Whether the cases are independent and each passes or fails outright, so the test is McNemar's exact one."""
    variance: float
    """Of the mean, by CR2."""
    degrees_of_freedom: float
    effective_clusters: float
    items: float
    """Kish's effective sample size."""
    wins: float
    losses: float
    squares: float
    """These three are sums over `items`, of the cases' gains, losses and squared differences."""
    doubt: float = 0.0
    """The standard error that comes from the scores' being estimates. More documents do not lower it."""

    @property
    def is_testable(self) -> bool:
        """Whether there are the two clusters that an interval or a verdict needs."""
        return self.clusters > 1

    @property
    def allowance(self) -> float:
        """How far the mean on these very cases may be off one way, at 5%. It is 0 unless the scores are estimates."""
        return NormalDist().inv_cdf(1 - ALPHA) * self.doubt

    @property
    def p_value(self) -> float:
        """The two-sided p-value: the larger of an exact sign test's and a cluster-robust t-test's.

        With one cluster, or with independent cases that pass or fail outright, the sign test is used alone.
        """
        from scipy import special

        if not self.squares:
            return 1.0
        as_counts = (self.wins + self.losses) / self.squares  # 1 when every case passes or fails outright.
        more, fewer = as_counts * max(self.wins, self.losses), as_counts * min(self.wins, self.losses)
        tail = special.betainc(more, fewer + 1, 0.5)
        if self.is_testable and not self.is_mcnemar:
            tail = max(tail, special.stdtr(self.degrees_of_freedom, -abs(self.mean) / self._standard_error))
        return min(2 * float(tail), 1.0)

    @property
    def _standard_error(self) -> float:
        """The CR2 standard error, but never below that of independent cases.

        Clusters that agree exactly show no variance. The floor has the Agresti-Min adjustment: half a count each
        way.
        """
        floor = (self.squares + 1 - (self.wins - self.losses) ** 2 / (self.items + 2)) / (self.items + 2) ** 2
        return math.sqrt(max(self.variance, floor) + self.doubt**2)

    def bounds(self, tail: float) -> tuple[float, float]:
        """The interval with probability `tail` in each tail. It excludes 0 exactly when the test rejects it."""
        from scipy import special

        if not self.is_testable:
            return -1.0, 1.0
        size = min(abs(self.mean), 1)
        half_width = -float(special.stdtrit(self.degrees_of_freedom, tail)) * self._standard_error
        # A difference that sits in a few clusters is often missed by the sample, and then shows no variance either.
        # So the t interval is widened to hold the Clopper-Pearson one. `near` is the end that is nearer to 0.
        trials = max_effective_size(self.items, self.clusters, self.effective_clusters)
        near, far = Proportion(size, trials).bounds(tail)
        if self.p_value >= 2 * tail:
            near = min(size - Proportion(0, trials).bounds(tail)[1], size - half_width, 0)
        elif size > half_width:
            near = min(near, size - half_width)
        near, far = max(near, -1), min(max(far, size + half_width), 1)
        return (near, far) if self.mean >= 0 else (-far, -near + 0.0)

    def is_within(self, margin: float) -> bool:
        """Whether the two are shown to be equivalent within the margin, by two one-sided tests (TOST)."""
        return max(map(abs, self.bounds(ALPHA))) < margin


def paired_difference(first: Sequence[CaseScore], second: Sequence[CaseScore]) -> Difference | None:
    """Pairs two arms' cases by id, and measures their difference. None if no case has a score in both."""
    second_by_id = {case.id: case for case in scored_cases(second)}
    shared = [case for case in scored_cases(first) if case.id in second_by_id]
    if not shared:
        return None
    a, a_weights = as_arrays(shared)
    b, b_weights = as_arrays([second_by_id[case.id] for case in shared])
    a_mean, b_mean = math.fsum(a_weights * a), math.fsum(b_weights * b)
    weights, differences = (a_weights + b_weights) / 2, a - b
    design = ClusterDesign(shared, weights)
    # The arms may weigh a case differently. These are the plain residuals when they do not.
    residuals = (a_weights * (a - a_mean) - b_weights * (b - b_mean)) / weights
    doubt = doubt_between(shared[0], second_by_id[shared[0].id])
    outright = bool(np.isin(a, (0, 1)).all() and np.isin(b, (0, 1)).all()) and not doubt
    return Difference(
        mean=round(a_mean - b_mean, 14) + 0.0,  # Equal scores must not differ by the order of a sum.
        cases=len(shared),
        clusters=design.clusters,
        is_mcnemar=outright and design.clusters == len(shared) and math.isclose(design.items, len(shared)),
        variance=design.variance(residuals) if design.clusters > 1 else 0.0,
        degrees_of_freedom=design.degrees_of_freedom() if design.clusters > 1 else 0.0,
        effective_clusters=design.effective_clusters,
        items=design.items,
        wins=design.items * float(weights @ np.maximum(differences, 0)),
        losses=design.items * float(weights @ np.maximum(-differences, 0)),
        squares=design.items * float(weights @ differences**2),
        doubt=doubt,
    )


def sign_test(more: int, fewer: int) -> float:
    """The one-sided p-value of `more` heads or over, in `more + fewer` tosses of a fair coin."""
    from scipy import special

    return float(special.betainc(more, fewer + 1, 0.5)) if more else 1.0


def doubt_between(first: CaseScore, second: CaseScore) -> float:
    """The standard error of two arms' difference that comes from their scores' being estimates."""
    return math.hypot(*(one - other for one, other in zip_longest(first.doubt, second.doubt, fillvalue=0.0)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts a family of p-values by the Holm-Bonferroni method, and returns them in the order given."""
    adjusted, running = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=lambda index: p_values[index])):
        running = max(running, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = running
    return adjusted


def holm_without_copies(p_values: Sequence[float]) -> list[float]:
    """Adjusts as `holm` does, but takes equal p-values for one test. Of estimated scores, only copies give those."""
    distinct = sorted(set(p_values))
    adjusted = dict(zip(distinct, holm(distinct), strict=True))
    return [adjusted[p_value] for p_value in p_values]


def correction_for(cases: Iterable[Sequence[CaseScore]]) -> Callable[[Sequence[float]], list[float]]:
    """The correction for tests among arms with these cases."""
    return holm_without_copies if any(own and own[0].doubt for own in cases) else holm


def p_value_or_one(difference: Difference | None) -> float:
    """The p-value to give Holm's correction. A pair that cannot be tested still counts in its family, as 1."""
    return difference.p_value if difference and difference.is_testable else 1.0


def verdict_of(
    difference: Difference | None, p_holm: float, margin: float
) -> Literal["better", "worse", "equivalent", "inconclusive"]:
    """Says what a test shows of the first arm. A significant difference comes before equivalence."""
    if difference is None:
        return "inconclusive"
    if p_holm < ALPHA and difference.mean:
        return "better" if difference.mean > 0 else "worse"
    return "equivalent" if difference.is_within(margin) else "inconclusive"


def with_shared_weights(
    first: Sequence[CaseScore], second: Sequence[CaseScore]
) -> tuple[list[CaseScore], list[CaseScore]]:
    """Gives a negligible weight to each case that only the other arm weighs, so that a paired test keeps it.

    An example is a clean document, which has weight only for an arm that marks strikes in it.
    """

    if all(case.weight or case.score is None for case in (*first, *second)):
        return list(first), list(second)

    def reweighted(cases: Sequence[CaseScore], others: Sequence[CaseScore]) -> list[CaseScore]:
        weights = {case.id: case.weight for case in scored_cases(others)}
        return [
            replace(case, weight=_NEGLIGIBLE_WEIGHT * weights[case.id])
            if not case.weight and case.id in weights
            else case
            for case in cases
        ]

    return reweighted(first, second), reweighted(second, first)


def as_passes(cases: Sequence[CaseScore]) -> list[CaseScore]:
    """Turns scores into passes and failures, for McNemar's test. A case passes if all its trials do."""
    return [replace(case, score=float(case.score == 1), weight=1, items=1) for case in cases]
