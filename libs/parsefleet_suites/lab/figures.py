"""The figures of a group of cases, under upstream's names. Unknown is None."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from parsefleet_suites.averages import mean
from parsefleet_suites.lab.observations import CostKind
from parsefleet_suites.lab.results import Graded, Result

_Z = 1.959963984540054


def row(results: Sequence[Result]) -> dict[str, Any]:
    """Over the cases whose trials have all ended."""
    cases = [result for result in results if result.is_whole]
    trials = [one for result in cases for one in result.graded]
    whole = [all(result.passes) for result in cases]
    completed = [one.observation.status == "completed" for one in trials]
    eligible = [
        one.grade.passed
        for result in cases
        for one in result.graded
        if one.observation.status == "completed" and result.case.metadata.expected_outcome == "extract"
    ]
    families = defaultdict(list)
    for result in cases:
        families[result.case.metadata.family].append(all(result.passes))
    seconds, memory = times(trials), _known(one.observation.peak_rss_bytes for one in trials)
    cost = total_cost(trials)
    return {
        "case_count": len(cases),
        "trial_count": len(trials),
        "passed": sum(whole),
        "failed": len(whole) - sum(whole),
        "pass_all_trials_rate": mean(whole),
        **_wilson("pass_all", whole),
        "pass_any_trial_rate": mean(any(result.passes) for result in cases),
        "trial_stability_rate": mean(len(set(result.passes)) == 1 for result in cases),
        "trial_pass_rate": mean(one.grade.passed for one in trials),
        "mean_required_check_rate": mean(one.grade.check_rate for one in trials),
        "macro_family_pass_all_rate": mean(map(mean, families.values())),
        "completion_rate": mean(completed),
        **_wilson("completion", completed),
        "quality_eligible_trials": len(eligible),
        "quality_pass_rate_completed": (mean(eligible) or 0.0) if trials else None,
        "contract_conformance_rate": mean(one.grade.conforms for one in trials),
        "mean_elapsed_seconds": mean(seconds),
        "median_elapsed_seconds": statistics.median(seconds) if seconds else None,
        "p95_elapsed_seconds": sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1] if seconds else None,
        "median_peak_rss_bytes": statistics.median(memory) if memory else None,
        "accounted_cost_usd": cost,
        "cost_per_passing_case_usd": cost / sum(whole) if cost is not None and any(whole) else None,
    }


def counts(trials: Sequence[Graded]) -> dict[str, int]:
    statuses = Counter(one.observation.status for one in trials)
    kinds = Counter(one.observation.cost_kind for one in trials)
    return {
        "case_runs": len(trials),
        "completed": statuses["completed"],
        "unsupported": statuses["unsupported"],
        "cost_observed_runs": len(_known(one.observation.cost_usd for one in trials)),
        **{f"cost_{kind}_runs": kinds[kind] for kind in get_args(CostKind)},
    }


def mean_metrics(trials: Iterable[Graded]) -> dict[str, float | None]:
    """Over the trials that completed: one that gave nothing would seem to save every token."""
    values = defaultdict(list)
    for one in trials:
        for name, value in one.grade.metrics.items():
            if one.observation.status == "completed" and not isinstance(value, str):
                values[name].append(value)
    return {name: mean(each) for name, each in values.items()}


def total_cost(trials: Sequence[Graded]) -> float | None:
    """None unless every trial states its cost. One that was unsupported need not."""
    stated = _known(one.observation.cost_usd for one in trials)
    silent = any(one.observation.cost_usd is None and one.observation.status != "unsupported" for one in trials)
    return math.fsum(stated) if stated and not silent else None


def times(trials: Iterable[Graded]) -> list[float]:
    return _known(one.observation.elapsed_seconds for one in trials)


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _wilson(name: str, passes: Sequence[bool]) -> dict[str, float | None]:
    low = high = None
    if count := len(passes):
        rate, scale = sum(passes) / count, 1 + _Z**2 / count
        centre = (rate + _Z**2 / (2 * count)) / scale
        reach = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2)) / scale
        low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
    return {f"{name}_ci95_low": low, f"{name}_ci95_high": high}
