"""Measures the statistics on simulated runs whose truth is known. Seeded, so the figures repeat."""

import itertools
import statistics
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parsefleet_scorer.board.ranking import DEFAULT_MARGIN
from parsefleet_scorer.compare.gate import gate_arms
from parsefleet_scorer.compare.overlap import Overlap
from parsefleet_scorer.compare.regressions import Regressions
from parsefleet_scorer.compare.reruns import Changes
from parsefleet_scorer.stats.differences import paired_difference
from parsefleet_scorer.stats.intervals import ALPHA, interval
from parsefleet_suites.suite import ArmScores, CaseScore

RUNS = 2_000
GATE_RUNS = 400
BOARD = [16] * 90 + [15] * 4
DESIGNS = {"7 of 14": [14] * 7, "20, 20, 9, 5, 3, 1, 1": [20, 20, 9, 5, 3, 1, 1], "94, with 1,500": BOARD}
ACCURACIES = (0.5, 0.85, 0.95)
CORRELATIONS = (0.0, 0.1, 0.3, 0.5)
FREE_ARMS = {
    "10 documents, deterministic": [1.0] * 10,
    "100 documents, deterministic": [1.0] * 100,
    "10 documents that each pass 9 times in 10": [0.9] * 10,
    "10 documents that each pass half the time": [0.5] * 10,
    "100 documents that each pass 9 times in 10": [0.9] * 100,
    "9 steady, and 1 that passes half the time": [1.0] * 9 + [0.5],
    "9 steady, and 1 that passes 1 time in 20": [1.0] * 9 + [0.05],
    "90 steady, and 10 that pass 1 time in 10": [1.0] * 90 + [0.1] * 10,
    "90 steady, and 10 that pass 1 time in 30": [1.0] * 90 + [1 / 30] * 10,
}
EXTRACTIONS = ((10, 5), (30, 10), (100, 10), (100, 40))
"""Documents, and the fields of each."""


class Figures(NamedTuple):
    coverage: float
    median_width: float
    equal_called_different: float
    difference_coverage: float
    difference_width: float
    called_equivalent: float
    """Of arms that are a whole margin apart."""


class Simulation:
    """Each contract draws its own accuracy, so that its questions are correlated by that much."""

    def __init__(self, sizes: list[int], correlation: float) -> None:
        self.random = np.random.default_rng(0)
        self._sizes, self._spread = sizes, 1 / correlation - 1 if correlation else 1e9
        names = [(f"{contract}-{one}", str(contract)) for contract, size in enumerate(sizes) for one in range(size)]
        self._cases = [(CaseScore(*name, 0.0), CaseScore(*name, 1.0)) for name in names]

    def chances(self, accuracy: float) -> NDArray[np.float64]:
        rates = self.random.beta(accuracy * self._spread, (1 - accuracy) * self._spread, len(self._sizes))
        return np.repeat(rates, self._sizes)

    def draw(self, chances: NDArray[np.float64]) -> NDArray[np.bool_]:
        return self.random.random(len(chances)) < chances

    def cases(self, passes: NDArray[np.bool_]) -> list[CaseScore]:
        return [pair[passed] for pair, passed in zip(self._cases, passes.tolist(), strict=True)]


def measure(sizes: list[int], accuracy: float, correlation: float, runs: int) -> Figures:
    """Each arm finds other contracts hard, which is the worst case for a paired test."""
    world, found = Simulation(sizes, correlation), []
    for _ in range(runs):
        accuracies = (accuracy, accuracy, accuracy - DEFAULT_MARGIN)
        one, twin, lower = (world.cases(world.draw(world.chances(rate))) for rate in accuracies)
        bounds, tie, lead = interval(one), paired_difference(one, twin), paired_difference(one, lower)
        if not (bounds and tie and lead):
            raise ValueError("A design needs two contracts.")
        low, high = lead.bounds(ALPHA / 2)
        covered, called = bounds[0] <= accuracy <= bounds[1], tie.p_value < ALPHA
        within = lead.is_within(DEFAULT_MARGIN)
        found.append(Figures(covered, bounds[1] - bounds[0], called, low <= DEFAULT_MARGIN <= high, high - low, within))
    columns = zip(Figures._fields, zip(*found, strict=True), strict=True)
    return Figures(*(statistics.median(one) if "width" in name else statistics.fmean(one) for name, one in columns))


def trip_rate(accuracy: float, drop: float, arms: int, redrawn: float, runs: int) -> float:
    """How often the gate trips: on the first arm if it drops, and on any if none does.

    A rerun draws the share `redrawn` of its answers afresh, and repeats the others.
    """
    world, tripped = Simulation(BOARD, 0.1), 0
    for _ in range(runs):
        overlaps = []
        for arm in range(arms):
            before = world.draw(chances := world.chances(accuracy))
            now = np.where(world.draw(np.full(len(before), redrawn)), world.draw(chances), before)
            now &= ~world.draw(np.full(len(before), drop / accuracy * (arm == 0)))
            overlaps.append(
                Overlap.of(*(ArmScores(str(arm), 1, {}, world.cases(one), [], []) for one in (now, before)))
            )
        tripped += any(row["tripped"] for row in gate_arms(overlaps)[: 1 if drop else None])
    return tripped / runs


def free_trip_rate(chances: list[float], broken: int, runs: int) -> float:
    """How often the gate trips on a free arm, which it may run again. Each document passes with its own chance.

    The first `broken` documents always fail after the baseline.
    """
    world, tripped = Simulation([1] * len(chances), 0), 0
    then, later = np.array(chances), np.array([0] * broken + chances[broken:])
    for _ in range(runs):
        sides = (ArmScores("arm", 1, {}, world.cases(world.draw(one)), [], []) for one in (later, then))
        overlap, repeated = Overlap.of(*sides), {}
        if (changes := Changes.of(overlap)).is_fall:
            means = world.random.binomial(changes.repeats, later) / changes.repeats
            again = [replace(case, score=mean) for case, mean in zip(overlap.first.cases, means, strict=True)]
            repeated["", "arm"] = changes.repeated_falls(again, changes.repeats)
        tripped += gate_arms([overlap], repeated=repeated)[0]["tripped"]
    return tripped / runs


def field_trip_rate(documents: int, fields: int, broken: float, runs: int, *, by_field: bool = True) -> float:
    """How often the gate trips on an extractor that is not run again, and gets each value right 8 times in 10.

    After the baseline, its first field is wrong in the share `broken` of the documents too.
    """
    world, tripped = Simulation([], 0), 0
    for _ in range(runs):
        now, before = world.random.random((2, documents, fields)) < 0.8
        now[: round(broken * documents), 0] = False
        cases = ([CaseScore(str(at), str(at), one) for at, one in enumerate(side.mean(1))] for side in (now, before))
        overlap = Overlap.of(*(ArmScores("arm", 1, {}, own, [], []) for own in cases))
        fell, rose = (
            Counter({str(field): int(n) for field, n in enumerate(moved.sum(0))})
            for moved in (before & ~now, now & ~before)
        )
        regressions = {("", "arm"): Regressions(broken=fell, fixed=rose)} if by_field else {}
        tripped += gate_arms([overlap], regressions=regressions)[0]["tripped"]
    return tripped / runs


def print_field_rates() -> None:
    print("\nDocuments  Fields  Trips if a field breaks in half  By the score alone  Trips on none")
    for size in EXTRACTIONS:
        power, false = (field_trip_rate(*size, broken, RUNS) for broken in (0.5, 0))
        alone = field_trip_rate(*size, 0.5, RUNS, by_field=False)
        print(f"{size[0]:>9}  {size[1]:>6}  {power:>31.1%}  {alone:>18.1%}  {false:>13.1%}", flush=True)


def main() -> None:
    with ProcessPoolExecutor() as pool:
        print(
            f"{'Contracts':<22}  Accuracy  Correlation", *(name.replace("_", " ") for name in Figures._fields), sep="  "
        )
        settings = list(itertools.product(DESIGNS, ACCURACIES, CORRELATIONS))
        jobs = [pool.submit(measure, DESIGNS[name], *rest, RUNS) for name, *rest in settings]
        for (name, accuracy, correlation), job in zip(settings, jobs, strict=True):
            cells = (f"{value:>{len(field)}.1%}" for field, value in job.result()._asdict().items())
            print(f"{name:<22}  {accuracy:>8.0%}  {correlation:>11}", *cells, sep="  ", flush=True)
        print("\nAccuracy  Arms  Answers drawn afresh  Trips on a 5-point drop  Trips on none")
        gates = list(itertools.product(ACCURACIES, (1, 11), (0.2, 1.0)))
        rates = [[pool.submit(trip_rate, one[0], drop, *one[1:], GATE_RUNS) for drop in (0.05, 0)] for one in gates]
        for (accuracy, arms, redrawn), (power, false) in zip(gates, rates, strict=True):
            print(
                f"{accuracy:>8.0%}  {arms:>4}  {redrawn:>20.0%}  {power.result():>23.1%}  {false.result():>13.1%}",
                flush=True,
            )
        print(f"\n{'A free arm':<44}  Trips if 2 documents break  Trips on none")
        rates = [[pool.submit(free_trip_rate, one, broken, RUNS) for broken in (2, 0)] for one in FREE_ARMS.values()]
        for name, (power, false) in zip(FREE_ARMS, rates, strict=True):
            print(f"{name:<44}  {power.result():>26.1%}  {false.result():>13.1%}", flush=True)
    print_field_rates()


if __name__ == "__main__":
    main()
