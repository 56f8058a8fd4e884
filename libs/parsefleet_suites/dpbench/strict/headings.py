"""Compares two documents' headings: their text, their order and their levels."""

from collections.abc import Callable, Sequence

import numpy as np

from parsefleet.markdown.alignment import best_pairs, weighted_pairs
from parsefleet.markdown.document import Heading
from parsefleet_suites.dpbench.strict.differences import Comparison, Difference, similarities, similarity

_LEVELS = 6
_WRONG_LEVEL_CREDIT = 0.5


def compare_headings(
    wanted: Sequence[Heading], found: Sequence[Heading], is_running: Callable[[list[str]], bool]
) -> Comparison:
    """Pairs the headings in order. A running header that the output marks as a heading costs nothing.

    Levels count only if the reference has more than one. They are relative: `##` and `####` can stand for `#` and `##`.
    """
    texts = ["".join(heading.words) for heading in wanted]
    true_texts = set(texts)
    found = [heading for heading in found if "".join(heading.words) in true_texts or not is_running(heading.words)]
    found_texts = ["".join(heading.words) for heading in found]
    pairs = weighted_pairs(
        [[text] for text in texts],
        [[text] for text in found_texts],
        lambda rows, columns: similarities(texts[rows], found_texts[columns]),
    )
    shares = {(row, column): similarity(texts[row], found_texts[column]) for row, column in pairs}
    votes = np.zeros((_LEVELS + 1, _LEVELS + 1))
    for (row, column), share in shares.items():
        votes[wanted[row].level, found[column].level] += share
    right_levels, has_levels = best_pairs(votes), len({heading.level for heading in wanted}) > 1

    partners, credit, differences = dict(pairs), 0.0, []
    for row, heading in enumerate(wanted):
        if row not in partners:
            differences.append(Difference(f"Heading {row + 1}", "missed", _shown(heading), "", 1))
            continue
        partner, share, kind = found[partners[row]], shares[row, partners[row]], "wrong text"
        if has_levels and (heading.level, partner.level) not in right_levels:
            share, kind = share * _WRONG_LEVEL_CREDIT, "wrong level"
        credit += share
        if share < 1:
            differences.append(Difference(f"Heading {row + 1}", kind, _shown(heading), _shown(partner), 2 - 2 * share))
    paired = set(partners.values())
    extra = (heading for column, heading in enumerate(found) if column not in paired)
    return Comparison(credit, differences + [Difference("Heading", "invented", "", _shown(one), 1) for one in extra])


def _shown(heading: Heading) -> str:
    return f"{'#' * heading.level} {heading.source}"
