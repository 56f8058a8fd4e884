"""Bayesian probit regression with answers that may be wrong, by expectation propagation (EP).

An answer is yes with probability `false_yes + (1 - false_yes - false_no) * Phi(offset + design @ effects)`, and the
effects are standard normal a priori. The work grows with the answers, and hardly with the effects.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from parsefleet_suites.unlabelled.estimate.pool import Flags, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SWEEPS = 12
_STEP = 0.6  # All sites are updated at once, which overshoots without damping.
_LEAST_PRECISION = 1e-4  # An answer that is probably a slip would else get a negative one.


@dataclass(frozen=True)
class Observations:
    """A row for each answer."""

    design: "csr_array"
    offset: Floats
    is_yes: Flags
    false_yes: Floats
    false_no: Floats


class Posterior:
    """The Gaussian that EP puts in place of the effects' posterior."""

    def __init__(self, seen: Observations) -> None:
        self._design = seen.design
        self._kernel = (seen.design @ seen.design.T).toarray()
        precision, shift = np.full(len(seen.offset), _LEAST_PRECISION), np.zeros(len(seen.offset))
        for _ in range(_SWEEPS):
            # The mean and variance at each answer, given all the others: the cavity distribution.
            inverse = self._inverse(precision)
            left_out = 1 / inverse.diagonal()
            mean = shift / precision - left_out * (inverse @ (shift / precision))
            new_precision, new_shift = _sites(seen, mean, left_out - 1 / precision)
            precision += _STEP * (new_precision - precision)
            shift += _STEP * (new_shift - shift)
        self._weights, self._targets, self._noise = self._inverse(precision), shift / precision, precision**-0.5

    def draw(self, generator: np.random.RandomState, draws: int) -> Floats:
        """Effects by draw, by Matheron's rule. The second half mirrors the first, so their mean is exact."""
        prior = generator.standard_normal((self._design.shape[1], draws // 2))
        noise = generator.standard_normal((len(self._noise), draws // 2)) * self._noise[:, None]
        spread = prior - self._design.T @ (self._weights @ (self._design @ prior + noise))
        mean = (self._design.T @ (self._weights @ self._targets))[:, None]
        return np.hstack([mean + spread, mean - spread])

    def _inverse(self, precision: Floats) -> Floats:
        return np.asarray(np.linalg.inv(self._kernel + np.diag(1 / precision)))


def _sites(seen: Observations, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The precision, and the precision times the mean, of the Gaussian that stands in for each answer."""
    from scipy import special

    sign, scale = np.where(seen.is_yes, 1, -1), np.sqrt(1 + variance)
    z, reliability = sign * (seen.offset + mean) / scale, 1 - seen.false_yes - seen.false_no
    likelihood = np.where(seen.is_yes, seen.false_yes, seen.false_no) + reliability * special.ndtr(z)
    ratio = reliability * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / likelihood
    new_mean = mean + sign * variance * ratio / scale
    new_variance = variance - (variance / scale) ** 2 * ratio * (z + ratio)
    precision = np.maximum(1 / new_variance - 1 / variance, _LEAST_PRECISION)
    return precision, new_mean * (precision + 1 / variance) - mean / variance
