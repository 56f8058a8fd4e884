"""Measures ranking without labels on DP-Bench's saved outputs, with a simulated reviewer. It is seeded."""

import argparse
import copy
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import parsefleet
from benchmarks.labels_reviewer import is_true
from parsefleet.records.runs import Run, RunRecords, read_run
from parsefleet.store import open_store
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RunState
from parsefleet_scorer.board.build import ranked_board
from parsefleet_suites.suite import Effort, Scores
from parsefleet_suites.unlabelled.contest import Contest
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.sample import Answers, Reply
from parsefleet_suites.unlabelled.items import Items
from parsefleet_suites.unlabelled.scoring import scores_of

COUNTS = (0, 50, 100, 200)
MARGIN = 0.02
SLIPS = (0.0, 0.05)
COPIES = ("docling", "pymupdf4llm", "pymupdf4llm", "pymupdf4llm", "markitdown")

Report = dict[str, Any]


@dataclass(frozen=True)
class Look:
    """The reports after some answers: with no costs, as saved outputs have, and with random prices."""

    answers: int
    plain: Report
    priced: Report


@dataclass(frozen=True)
class Trial:
    """One set of parsers."""

    full: dict[str, float]
    """Each one's score once every item is rightly answered."""
    looks: dict[float, list[Look]]
    """By the share of answers that are wrong."""


class Simulation:
    def __init__(self, dpbench: Path, store: Path, names: Sequence[str]) -> None:
        self._dpbench, opened = dpbench, open_store(str(store))
        whole = read_run(opened, "all")
        self._manifest = copy.deepcopy(whole.manifest)
        del self._manifest.arms[:]
        self._manifest.arms.extend(arm for arm in whole.manifest.arms if arm.name in names)
        self._contest = Contest([(Run(self._manifest, whole.cases), RunRecords(opened, "all"))])
        assert self._contest.estimator
        self._estimator, self._items = self._contest.estimator, Items(self._contest)
        self._chance = random.Random(" ".join(names))
        self._prices = {name: self._chance.uniform(1, 20) for name in names}

    def fully_reviewed(self) -> dict[str, float]:
        answers = {id_: self._reply(index, 0) for index, id_ in enumerate(self._estimator.pool.ids)}
        (scores,) = scores_of(self._contest, self._estimator.estimate(Answers(answers)))
        return {row["arm"]: row["score"] for row in self._report(scores)["ranking"]}

    def review(self, slips: float, step: int, most: int) -> Iterator[Look]:
        """Looks after every `step` answers, up to the last of COUNTS, and on until the review may stop."""
        answers: dict[str, Reply] = {}
        has_stopped = [False, False]
        while True:
            estimate = self._estimator.estimate(Answers(answers))
            (scores,) = scores_of(self._contest, estimate)
            arms = [replace(arm, effort=Effort(usd_per_1k_pages=self._prices[arm.arm])) for arm in scores.arms]
            reports = self._report(scores), self._report(replace(scores, arms=arms))
            yield Look(len(answers), *reports)
            has_stopped = [done or bool(one["answer"]["use"]) for done, one in zip(has_stopped, reports, strict=True)]
            if len(answers) >= (COUNTS[-1] if all(has_stopped) else most):
                return
            # Once both have stopped, only the looks at COUNTS are left to report.
            count = 50 - len(answers) % 50 if all(has_stopped) and len(answers) >= COUNTS[-2] else step
            for index in islice(next_facts(self._estimator, estimate), count):
                answers[self._estimator.pool.ids[index]] = self._reply(index, slips)

    def _reply(self, index: int, slips: float) -> Reply:
        if (id_ := self._estimator.pool.ids[index]) not in _TRUTH:
            _TRUTH[id_] = is_true(self._items.item(index), self._dpbench)
        return "yes" if _TRUTH[id_] != (self._chance.random() < slips) else "no"

    def _report(self, scores: Scores) -> Report:
        report = ranked_board(self._manifest, RunState(status=RUN_STATUS_COMPLETE), scores, "strict", MARGIN).report
        return {name: report[name] for name in ("ranking", "answer")}


_TRUTH: dict[str, bool] = {}
"""By item id. Sets share most of their items, and wording them is slow."""


def run_trial(arguments: argparse.Namespace, store: Path, names: Sequence[str]) -> Trial:
    simulation = Simulation(arguments.dpbench, store, names)
    looks = {slips: list(simulation.review(slips, arguments.step, arguments.most)) for slips in arguments.slips}
    return Trial(simulation.fully_reviewed(), looks)


def print_counts(trials: Sequence[Trial], slips: float, overall: dict[str, float]) -> None:
    print("| Answers | Pick within 2 points | Lost by `overall` | Intervals that hold | Median width | Largest error |")
    for count in COUNTS:
        near, lost, held, widths, errors = [], [], [], [], []
        for trial in trials:
            rows = next(look for look in trial.looks[slips] if look.answers == count).plain["ranking"]
            pick = rows[0]["arm"]
            near.append(max(trial.full.values()) - trial.full[pick] <= MARGIN)
            lost.append(max(overall[name] for name in trial.full) - overall[pick])
            held += [row["ci95"][0] <= trial.full[row["arm"]] <= row["ci95"][1] for row in rows]
            widths += [row["ci95"][1] - row["ci95"][0] for row in rows]
            errors.append(max(abs(row["score"] - trial.full[row["arm"]]) for row in rows))
        print(
            f"| {count} | {statistics.fmean(near):.1%} | {100 * statistics.fmean(lost):.2f} | "
            f"{statistics.fmean(held):.1%} | {100 * statistics.median(widths):.1f} | "
            f"{100 * statistics.median(errors):.1f} |"
        )


def print_winners(trials: Sequence[Trial], slips: float) -> None:
    """Takes the first look that names a winner, as someone would who stops the moment that they may."""

    def alone_in_tier_one(look: Look) -> list[str]:
        first = [row["arm"] for row in look.plain["ranking"] if row["tier"] == 1]
        return first if len(first) == 1 else []

    rules = {
        "Told to stop, costs unknown": lambda look: look.plain["answer"]["use"],
        "Told to stop, random prices": lambda look: look.priced["answer"]["use"],
        "Alone in tier 1": alone_in_tier_one,
    }
    print("| A winner is declared | Sets | Of those, wrong by over 2 points | Median answers | By 100 answers |")
    for title, winners in rules.items():
        firsts = [(trial, next(filter(winners, trial.looks[slips]), None)) for trial in trials]
        stops = [(trial, look) for trial, look in firsts if look]
        wrong = sum(max(one.full.values()) - min(map(one.full.get, winners(look))) > MARGIN for one, look in stops)
        counts = [look.answers for _, look in stops]
        print(
            f"| {title} | {len(stops)} | {wrong} ({wrong / max(len(stops), 1):.1%}) | "
            f"{statistics.median(counts or [0]):.0f} | {sum(count <= 100 for count in counts)} |"
        )


def print_copies(trial: Trial, engine_of: dict[str, str]) -> None:
    for slips, looks in trial.looks.items():
        for look in (look for look in looks if look.answers in COUNTS):
            tiers = [
                (engine_of[row["arm"]], round(100 * row["score"], 1), row["tier"]) for row in look.plain["ranking"]
            ]
            use = [engine_of[name] for name in look.plain["answer"]["use"]]
            print(f"  {slips:.0%} slips, {look.answers} answers: use {use}; {tiers}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpbench", type=Path, help="A folder with pdfs, ground-truth, prediction and expected.json.")
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--step", type=int, default=10, choices=(1, 2, 5, 10, 25, 50), help="Answers between looks.")
    parser.add_argument("--most", type=int, default=400, help="Answers after which the reviewer gives up.")
    parser.add_argument("--slips", type=float, nargs="+", default=SLIPS)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    published = json.loads((arguments.dpbench / "expected.json").read_text())
    chance = random.Random(arguments.seed)
    engines = chance.sample(sorted(published), len(published))
    engine_of = {f"p{number:02}": engine for number, engine in enumerate([*engines, *COPIES])}
    names, copies = list(engine_of)[: len(engines)], list(engine_of)[len(engines) :]
    overall = {name: statistics.fmean(p["overall"] or 0 for p in published[engine_of[name]].values()) for name in names}
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(arguments.workers) as pool:
        outputs = {name: arguments.dpbench / "prediction" / engine for name, engine in engine_of.items()}
        pdfs = arguments.dpbench / "pdfs"
        parsefleet.score(suite="unlabelled", dataset=pdfs, outputs=outputs, run_id="all", store=folder, quiet=True)
        sets = [copies, *(chance.sample(names, 5) for _ in range(arguments.sets))]
        with_copies, *trials = pool.map(partial(run_trial, arguments, Path(folder)), sets)
    for slips in arguments.slips:
        print(f"\nA reviewer who errs on {slips:.0%} of the answers")
        print_counts(trials, slips, overall)
        print_winners(trials, slips)
    lost = [max(map(overall.get, one.full)) - overall[max(one.full, key=one.full.get)] for one in trials]
    print(f"\nFully reviewed, the pick loses {100 * statistics.fmean(lost):.2f} points by `overall`")
    print("docling against three copies of pymupdf4llm, and markitdown")
    print_copies(with_copies, engine_of)
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
