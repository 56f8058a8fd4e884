"""Finds that a parser gives much less than it did, as when it loses its tables, where there are no labels.

The score can miss that. What only one parser found is taken to be mostly wrong until a review says otherwise, so to
lose it can even raise the estimate. This counts what each output states, which no estimate affects.
"""

from collections.abc import Iterator
from typing import NamedTuple

from parsefleet_scorer.compare.overlap import Overlap
from parsefleet_scorer.stats.differences import paired_difference
from parsefleet_scorer.stats.intervals import ALPHA

# Of any kind of content, half must go, on this many cases. Of the text, less is enough if it goes from page after page.
_LEAST_CASES = 2
_LEAST_TEXT = 0.05


class Loss(NamedTuple):
    """How much less of one kind of content, such as `tables`, an arm gives."""

    kind: str
    share: float
    cases: int


def losses(overlap: Overlap, is_provisional: bool) -> list[Loss]:
    """What the first side has lost of the second's, unless a review shows that its score is none the worse."""
    difference = paired_difference(*overlap.scored)
    if not difference or (not is_provisional and difference.mean - difference.allowance >= 0):
        return []
    return list(_losses(overlap))


def _losses(overlap: Overlap) -> Iterator[Loss]:
    from scipy import special

    # A page that it failed on is left to the check of completion.
    pairs = [
        (now.fields["stated"], before.fields["stated"])
        for now, before in zip(*overlap.scored, strict=True)
        if overlap.first.completed[now.id] == overlap.second.completed[now.id] == 1
    ]
    for kind in pairs[0][0] if pairs else ():
        drops = [before[kind] - now[kind] for now, before in pairs]
        share = sum(drops) / (sum(before[kind] for _, before in pairs) or 1)
        fewer, more = sum(drop > 0 for drop in drops), sum(drop < 0 for drop in drops)
        is_widespread = fewer > 0 and special.betainc(fewer, more + 1, 0.5) < ALPHA  # A one-sided sign test.
        if (share >= 0.5 and fewer >= _LEAST_CASES) or (kind == "text" and share >= _LEAST_TEXT and is_widespread):
            yield Loss(kind, share, fewer)
