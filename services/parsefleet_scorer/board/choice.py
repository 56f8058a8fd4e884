"""Chooses a parser from a ranking, or finds that the evidence does not. docs/reference/answer.md has the rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from typing import Literal

from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet_scorer.board.cost_and_time import Cost
from parsefleet_scorer.board.ranking import Row, is_complete, is_supported, is_tie
from parsefleet_scorer.stats.differences import Difference, paired_difference, with_shared_weights
from parsefleet_scorer.stats.intervals import ALPHA
from parsefleet_scorer.stats.power import OpenComparison, clusters_to_settle
from parsefleet_suites.suite import ArmScores


@dataclass(frozen=True)
class Choice:
    """What the evidence says at one price of a core-hour."""

    verdict: Literal["most_accurate", "cheapest", "either", "undecided", "only_one"]
    leader: Row
    """The parser to use or, if none is shown to be, the one that is ahead so far."""
    core_hour_usd: float
    runner_up: Row | None = None
    equals: list[Row] = field(default_factory=list)
    """Shown to be as accurate as the best, and not known to cost more than the leader."""
    undecided: list[Row] = field(default_factory=list)
    """Those that may yet prove the better choice."""
    growth: float | None = None
    """How many times as many documents would settle that. None if no practical number would, or none can be said."""


class Standings:
    """One lane's ranking, with the paired tests that a choice needs. Those are made once, for all prices."""

    def __init__(self, ranking: Sequence[Row], tests: Sequence[Row], arms: Sequence[ArmScores], margin: float) -> None:
        self.margin = margin
        self.unsupported = [row for row in ranking if not is_supported(row)]
        self.parsers = [row for row in ranking if is_supported(row) and not row["reference"]]
        self.candidates = list(filter(is_complete, self.parsers))
        """The parsers that can be judged, best first."""
        self.cases = {arm.arm: arm.cases for arm in arms}
        self._p_values = [1.0 if test["p_value"] is None else test["p_value"] for test in tests]
        self.difference = cache(self._difference)
        self._growth = cache(self._growth_to_settle)

    def turning_prices(self) -> list[float]:
        """The prices of a core-hour at which two candidates cost the same. Between two of them, one choice holds."""
        gaps = (first - second for first, second in combinations(filter(None, map(Cost.of, self.candidates)), 2))
        prices = {-gap.base_usd / gap.core_hours for gap in gaps if gap.core_hours}
        return sorted(price for price in prices if 0 < price < MAX_CORE_HOUR_USD)

    def prices(self, core_hour_usd: float) -> dict[str, float]:
        """The candidates' costs that can be compared. One that leaves something out must not win as the cheapest."""
        costs = {row["arm"]: Cost.of(row) for row in self.candidates if not row["cost_gap"]}
        return {name: cost.usd(core_hour_usd) for name, cost in costs.items() if cost}

    def choose(self, core_hour_usd: float) -> Choice | None:
        """Takes the cheapest parser that is shown to be within the margin of the best. None if none can be judged."""
        if not self.candidates:
            return None
        best = self.candidates[0]
        if len(self.candidates) == 1:
            return Choice("only_one", best, core_hour_usd)
        prices = self.prices(core_hour_usd)
        close = [best, *(row for row in self.candidates if row["within_margin"])]
        leader = best
        if best["arm"] in prices:  # Else nothing is known to be cheaper.
            contenders = (row for row in self.candidates if row in close or is_tie(row, best))
            leader = min((row for row in contenders if row["arm"] in prices), key=lambda row: prices[row["arm"]])
        others = [row for row in self.candidates if row is not leader]
        price = prices.get(leader["arm"])
        dearer = {name for name in prices if price is not None and prices[name] > price}

        def is_settled(rival: Row) -> bool:
            if rival["arm"] in (*best["better_than"], *leader["better_than"]) or (rival in close and leader in close):
                return True
            # A rival that costs more is worth it only if it is better by the margin.
            lead = self.difference(leader["arm"], rival["arm"]) if rival["arm"] in dearer else None
            return lead is not None and lead.bounds(self._tail_against_dearer)[0] > -self.margin

        if undecided := [row for row in others if not is_settled(row)]:
            top = leader if is_tie(leader, best) else best
            rivals = tuple((row["arm"], top is leader and row["arm"] in dearer) for row in undecided)
            growth = self._growth(top["arm"], rivals)
            return Choice("undecided", leader, core_hour_usd, others[0], undecided=undecided, growth=growth)
        if all(row["arm"] in leader["better_than"] for row in others):
            return Choice("most_accurate", leader, core_hour_usd, others[0])
        equals = [row for row in others if row in close and row["arm"] not in dearer]
        return Choice("either" if equals else "cheapest", leader, core_hour_usd, others[0], equals)

    @property
    def _tail_against_dearer(self) -> float:
        """Bonferroni's correction, since any of the others could have come out as the leader by luck."""
        return ALPHA / (len(self.candidates) - 1)

    def _difference(self, first: str, second: str) -> Difference | None:
        """The first arm's score less the second's. None if there are too few documents to test that."""
        difference = paired_difference(*with_shared_weights(self.cases[first], self.cases[second]))
        return difference if difference and difference.is_testable else None

    def _growth_to_settle(self, top: str, rivals: tuple[tuple[str, bool], ...]) -> float | None:
        """`rivals` has each one's name, and whether it costs more than `top`."""
        not_close = sum(not row["within_margin"] for row in self.candidates[1:])
        comparisons = []
        for rival, is_dearer in rivals:
            if not (difference := self.difference(top, rival)):
                return None
            holm_factor = max(sum(p >= difference.p_value * (1 - 1e-9) for p in self._p_values), 1)
            tail = self._tail_against_dearer if is_dearer else ALPHA / max(not_close, 1)
            comparisons.append(OpenComparison(difference, self.margin, ALPHA / holm_factor, tail, is_dearer))
        clusters = clusters_to_settle(comparisons)
        return clusters / max(comparison.difference.clusters for comparison in comparisons) if clusters else None
