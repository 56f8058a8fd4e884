"""Groups ranked arms into tiers, so that a board never orders arms that the data cannot tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from parsefleet_scorer.stats.differences import correction_for, p_value_or_one, paired_difference, with_shared_weights
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_suites.suite import CaseScore


@dataclass(frozen=True)
class Comparison:
    """The test of two ranked arms. `distinct` says that the higher is shown to beat the lower."""

    higher: str
    lower: str
    cases: int
    difference: float | None
    p_value: float | None
    p_holm: float | None
    distinct: bool


def compare_all(ranked: Mapping[str, Sequence[CaseScore]]) -> list[Comparison]:
    """Tests every pair, as one family for Holm's correction. `ranked` has the best arm first."""
    pairs = list(combinations(ranked, 2))
    differences = [paired_difference(*with_shared_weights(ranked[higher], ranked[lower])) for higher, lower in pairs]
    adjusted = correction_for(ranked.values())(list(map(p_value_or_one, differences)))
    comparisons = []
    for pair, difference, p_holm in zip(pairs, differences, adjusted, strict=True):
        if difference and difference.is_testable:
            distinct = p_holm < ALPHA and difference.mean > 0
            comparison = Comparison(*pair, difference.cases, difference.mean, difference.p_value, p_holm, distinct)
        else:
            comparison = Comparison(*pair, 0, None, None, None, distinct=False)
        comparisons.append(comparison)
    return comparisons


def assign_tiers(ranked: Sequence[str], comparisons: Sequence[Comparison]) -> dict[str, int]:
    """Numbers the tiers from 1. A new one starts only where every arm above is shown to beat every arm below."""
    distinct = {(test.higher, test.lower) for test in comparisons if test.distinct}
    tiers, tier = {}, 0
    for index, arm in enumerate(ranked):
        if all((higher, lower) in distinct for higher in ranked[:index] for lower in ranked[index:]):
            tier += 1
        tiers[arm] = tier
    return tiers
