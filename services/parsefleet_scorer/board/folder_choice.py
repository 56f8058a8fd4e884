"""Chooses a parser for a folder without labels, and so says when its review may stop.

The choice is about that folder. Its uncertainty is the review's, plus that of drawing only some of the folder's pages.
docs/reference/unlabelled.md has the rule, and its error rates when it is looked at again and again.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from parsefleet_scorer.board.choice import Choice, Standings
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.stats.differences import doubt_between
from parsefleet_suites.suite import ArmScores, Review

Z = 2.5
"""The standard errors by which a lead is shown. One look at one rival would need 1.64; a review has many of both."""


@dataclass(frozen=True)
class Lead:
    """One parser's score less another's, on the whole folder."""

    mean: float
    review_error: float
    """The standard error that more answers would shrink."""
    page_error: float
    """The one that more pages would shrink. It is 0 if every page was parsed."""

    @property
    def error(self) -> float:
        return math.hypot(self.review_error, self.page_error)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.mean - Z * self.error, self.mean + Z * self.error


@dataclass(frozen=True)
class Outlook:
    """How close a review is to its end."""

    next_step: Literal["answer", "more_pages", "stop"]
    progress: float
    """From 0 to 1. It can fall, as when the leaders turn out to be closer than they looked."""
    more_answers: int | None
    """A rough guess at how many it takes, if the scores stay as they are. None unless the next step is to answer."""


class FolderStandings(Standings):
    """A ranking whose scores are estimates."""

    def __init__(
        self, ranking: Sequence[Row], tests: Sequence[Row], arms: Sequence[ArmScores], margin: float, review: Review
    ) -> None:
        super().__init__(ranking, tests, arms, margin)
        self.review = review
        self.lead = cache(self._lead)

    def choose(self, core_hour_usd: float) -> Choice | None:
        """Takes the cheapest parser that no other beats by the margin. None if none can be judged."""
        if not self.candidates:
            return None
        best, prices = self.candidates[0], self.prices(core_hour_usd)
        if len(self.candidates) == 1:
            return self._alone(best, core_hour_usd)
        close = [row for row in self.candidates if self.is_close(row)]
        leader = best
        if best["arm"] in prices and (priced := [row for row in close if row["arm"] in prices]):
            leader = min(priced, key=lambda row: prices[row["arm"]])
        others = [row for row in self.candidates if row is not leader]
        price = prices.get(leader["arm"], math.inf)
        dearer = [row for row in others if prices.get(row["arm"], -1) > price]

        def is_settled(rival: Row) -> bool:
            low, _ = self.lead(leader["arm"], rival["arm"]).bounds
            is_beaten = low > 0 or self.lead(best["arm"], rival["arm"]).bounds[0] > 0
            return low > -self.margin and (is_beaten or rival in close or rival in dearer)

        if undecided := [row for row in others if self.review.is_provisional or not is_settled(row)]:
            return Choice("undecided", leader, core_hour_usd, others[0], undecided=undecided)
        if equals := [row for row in others if row in close and row not in dearer]:
            return Choice("either", leader, core_hour_usd, others[0], equals)
        verdict: Literal["most_accurate", "cheapest"] = "most_accurate" if self._beats(leader, others) else "cheapest"
        return Choice(verdict, leader, core_hour_usd, others[0])

    def outlook(self, choice: Choice | None) -> Outlook:
        review = self.review
        missing = max(review.needed - review.answers, 0)
        if not (choice and choice.undecided):
            return Outlook("answer", review.answers / review.needed, missing) if missing else Outlook("stop", 1, None)
        more = missing
        for rival in choice.undecided:
            lead = self.lead(choice.leader["arm"], rival["arm"])
            # The error at which the lead would be shown, or else shown to be within the margin.
            wanted = max(abs(lead.mean), self.margin - abs(lead.mean)) / Z
            # With few pages, go on only until the review is the smaller part of the doubt.
            left = max(wanted**2 - lead.page_error**2, (lead.page_error / 2) ** 2)
            if lead.review_error**2 > left or lead.page_error < wanted:
                more = max(more, math.ceil(max(review.answers, review.needed) * (lead.review_error**2 / left - 1)), 1)
        if more := min(more, review.open_items):
            return Outlook("answer", review.answers / (review.answers + more), more)
        return Outlook("more_pages" if review.pages < review.folder_pages else "stop", 1, None)

    def _alone(self, best: Row, core_hour_usd: float) -> Choice:
        """A failed page scores 0. So the one parser that got through enough wins if it is shown to beat the rest."""
        others = [row for row in self.parsers if row is not best and row["score"] is not None and row["coverage"] == 1]
        bounds = [self.lead(best["arm"], row["arm"]).bounds for row in others]
        if not others or any(high <= 0 for _, high in bounds):
            return Choice("only_one", best, core_hour_usd)
        if undecided := [row for row in others if self.review.is_provisional or not self._beats(best, [row])]:
            return Choice("undecided", best, core_hour_usd, others[0], undecided=undecided)
        return Choice("most_accurate", best, core_hour_usd, others[0])

    def _beats(self, row: Row, others: Sequence[Row]) -> bool:
        return all(self.lead(row["arm"], other["arm"]).bounds[0] > 0 for other in others)

    def is_close(self, row: Row) -> bool:
        return all(self.lead(row["arm"], other["arm"]).bounds[0] > -self.margin for other in self.candidates)

    def _lead(self, first: str, second: str) -> Lead:
        pairs = list(zip(self.cases[first], self.cases[second], strict=True))
        gaps = [one.score - other.score for one, other in pairs if one.score is not None and other.score is not None]
        undrawn = max(1 - self.review.pages / self.review.folder_pages, 0)
        # A few pages that happen to agree show no spread. So one is added on which the two are half a page apart.
        spread = (statistics.pvariance(gaps) * len(gaps) + 0.25 * (first != second)) / len(gaps) if gaps else 1
        page_error = math.sqrt(undrawn * spread / max(len(gaps), 1))
        return Lead(statistics.fmean(gaps or [0]), doubt_between(*pairs[0]), page_error)
