"""What is believed of the facts before any answer: a first guess from the votes, and the ways in which it errs.

A fact is true if a hidden normal variable is above 0. The first guesses err together, so most of that variable's
variance is in effects that many facts share. The figures are rounded from DP-Bench's pages, but for strikes.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Flags, Floats, Ints, Pool
from parsefleet_suites.unlabelled.estimate.votes import count_votes, families
from parsefleet_suites.unlabelled.facts import KINDS

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class _Belief:
    """Of one kind of fact, on the probit scale."""

    base: float
    for_votes: float
    against_votes: float
    """The first guess is `base`, plus and minus these times the logarithms of the votes for and against."""
    silence: float
    """The share of a vote against that a family casts by having no fact of the kind on the page."""
    family: float
    """The standard deviation of how far one family's word is to be trusted."""
    batch: float
    fact: float
    """The standard deviations of one batch's own effect, and of one fact's."""


_BELIEFS = {
    "text": _Belief(base=0.1, for_votes=1.4, against_votes=0.8, silence=0.25, family=0.55, batch=0.45, fact=0.5),
    "cells": _Belief(base=0.0, for_votes=1.5, against_votes=0.9, silence=0.6, family=0.8, batch=0.5, fact=0.3),
    "heading": _Belief(base=-0.75, for_votes=1.3, against_votes=1.0, silence=0.5, family=0.8, batch=0.45, fact=0.35),
    "struck": _Belief(base=0.2, for_votes=1.0, against_votes=0.6, silence=0.1, family=0.8, batch=0.45, fact=0.35),
}
_SMOOTHING = 0.3  # Added to the votes against, which may be none.
# The standard deviations of the effects of a kind, of its slope, of a group, and of a kind on one page.
_KIND, _SLOPE, _GROUP, _PAGE = 0.35, 0.15, 0.5, 0.3
_LONE = 0.6  # Of a group that one family alone states. That may be its junk, or all that the others missed.


@dataclass(frozen=True)
class Prior:
    """By batch, in units of a fact's own standard deviation."""

    offset: Floats
    design: "csr_array"
    """A column for each standard normal effect."""
    shared_design: "csr_array"
    """Only the effects that reach across pages."""
    is_lone: Flags
    """One family alone states it, and some other does not."""


def prior_of(pool: Pool) -> Prior:
    from scipy import sparse

    def of_kind(name: str) -> Floats:
        return np.array([getattr(_BELIEFS[kind], name) for kind in KINDS])[pool.batch_kind]

    def effect(level: Ints, size: Floats | float) -> "csr_array":
        """One effect for each level. Levels are numbered as they come, so that no column's place plays a part."""
        _, first, columns = np.unique(level, return_index=True, return_inverse=True)
        return sparse.csr_array((size / unit, (batches, np.argsort(np.argsort(first))[columns])))

    family, unit, batches = families(pool), of_kind("fact"), np.arange(len(pool.batch_kind))
    votes = count_votes(pool, family)
    against = votes.opposed + of_kind("silence") * votes.silent + _SMOOTHING
    # Where a family is split, its smaller part has under one vote. Its other members are then against it already.
    lead = of_kind("for_votes") * np.log(np.maximum(votes.stated, 0.6)) - of_kind("against_votes") * np.log(against)
    is_lone = (votes.stated < 1.001) & (votes.opposed + votes.silent > 0)
    shared = [
        effect(pool.batch_kind, _KIND),
        effect(pool.batch_kind, _SLOPE * lead),
        effect(pool.batch_group, np.hypot(_GROUP, _LONE * is_lone)),
        _family_effects(pool, family, of_kind("family") / unit / np.sqrt(np.maximum(votes.stated, 1))),
    ]
    own = [effect(pool.batch_page * len(KINDS) + pool.batch_kind, _PAGE), effect(batches, of_kind("batch"))]
    design = sparse.hstack([*shared, *own], format="csr")
    offset = (of_kind("base") + lead) * np.sqrt(1 + (design * design).sum(axis=1))
    return Prior(offset, design, sparse.hstack(shared, format="csr"), is_lone)


def _family_effects(pool: Pool, family: Ints, size: Floats) -> "csr_array":
    """One effect for each family in each kind. A batch has those of the families that state it."""
    from scipy import sparse

    batch, output = np.nonzero(pool.stated[pool.batch_group])
    kind = pool.batch_kind[batch]
    members = np.array([np.bincount(numbers)[numbers] for numbers in family])[kind, output]
    return sparse.csr_array((size[batch] / members, (batch, kind * pool.outputs + family[kind, output])))
