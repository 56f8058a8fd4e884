"""Counts the votes for and against each batch of facts. Outputs of one family share one vote."""

from dataclasses import dataclass

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Floats, Ints, Pool
from parsefleet_suites.unlabelled.facts import KINDS

_NEAR_EQUAL = 0.96
"""The share of their facts that two outputs have in common. Separate engines on DP-Bench reach 0.92 at most."""


@dataclass(frozen=True)
class Votes:
    """By batch."""

    stated: Floats
    opposed: Floats
    """Families that have other facts of this kind on this page."""
    silent: Floats
    """Families that have none, as when they miss every table. That says less against a fact."""


def families(pool: Pool) -> Ints:
    """By kind and output: a number that near-equal outputs share. For text, so do those of one engine."""
    from scipy.sparse.csgraph import connected_components

    sizes = np.bincount(pool.group, minlength=len(pool.stated))
    same_engine = np.array([[bool(one & other) for other in pool.engines] for one in pool.engines])
    is_known = np.array(list(map(bool, pool.engines)))
    # On easy pages, all good parsers are near-equal. That makes no family of engines that are known to differ.
    may_be_kin = same_engine | ~np.outer(is_known, is_known)
    found = []
    for number, kind in enumerate(KINDS):
        stated = pool.stated * (sizes * (pool.group_kind == number))[:, None]
        common = stated.T @ pool.stated
        either = common.diagonal()[:, None] + common.diagonal() - common
        is_kin = ((common >= _NEAR_EQUAL * either) & may_be_kin) | (same_engine & (kind == "text"))
        found.append(connected_components(is_kin, directed=False)[1])
    return np.array(found, dtype=np.int64)


def count_votes(pool: Pool, family: Ints) -> Votes:
    engines = np.array([max(len(names), 1) for names in pool.engines])  # Several may give the very same output.
    share = np.array([engines / np.bincount(numbers)[numbers] for numbers in family])[pool.batch_kind]
    stated = pool.stated[pool.batch_group]
    has_any = pool.counts[pool.batch_page, pool.batch_kind] > 0
    is_silent = ~has_any & pool.scored[pool.batch_page]
    return Votes(*((share * flags).sum(axis=1) for flags in (stated, has_any & ~stated, is_silent)))
