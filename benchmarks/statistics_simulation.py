"""Measures the board's statistics on simulated runs whose truth is known. Seeded, so the figures repeat."""

import itertools
import statistics

import numpy as np

from parsefleet_scorer.differences import paired_difference
from parsefleet_scorer.estimates import ALPHA, interval
from parsefleet_suites.suite import CaseScore

RUNS = 2_000
DESIGNS = {"7 of 14": [14] * 7, "20, 20, 9, 5, 3, 1, 1": [20, 20, 9, 5, 3, 1, 1], "94 of 16": [16] * 94}
ACCURACIES = (0.5, 0.85, 0.95)
CORRELATIONS = (0.0, 0.1, 0.3, 0.5)


def simulated_arm(
    random: np.random.Generator, sizes: list[int], accuracy: float, correlation: float
) -> list[CaseScore]:
    """Each contract draws its own accuracy, so that its questions are correlated by that much."""
    spread = 1 / correlation - 1 if correlation else 1e9
    rates = random.beta(accuracy * spread, (1 - accuracy) * spread, len(sizes))
    return [
        CaseScore(f"{contract}-{question}", str(contract), float(passed))
        for contract, (size, rate) in enumerate(zip(sizes, rates, strict=True))
        for question, passed in enumerate(random.random(size) < rate)
    ]


def measure(sizes: list[int], accuracy: float, correlation: float, runs: int) -> tuple[float, float, float]:
    """The intervals' coverage and median width, and how often two equal arms are called different."""
    random = np.random.default_rng(0)
    covered, called, widths = 0, 0, []
    for _ in range(runs):
        one, other = (simulated_arm(random, sizes, accuracy, correlation) for _ in range(2))
        bounds, difference = interval(one), paired_difference(one, other)
        assert bounds is not None
        assert difference is not None
        covered += bounds[0] <= accuracy <= bounds[1]
        called += difference.p_value < ALPHA
        widths.append(bounds[1] - bounds[0])
    return covered / runs, statistics.median(widths), called / runs


def main() -> None:
    print("Contracts               Accuracy  Correlation  Coverage  Median width  Equal arms called different")
    for (name, sizes), accuracy, correlation in itertools.product(DESIGNS.items(), ACCURACIES, CORRELATIONS):
        coverage, width, called = measure(sizes, accuracy, correlation, RUNS)
        print(f"{name:<22}  {accuracy:>8.0%}  {correlation:>11}  {coverage:>8.1%}  {width:>12.1%}  {called:>27.1%}")


if __name__ == "__main__":
    main()
