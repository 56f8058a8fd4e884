"""Overhead and growth: a tenth of the board and then all of it, against instant stand-ins, beside Inspect."""

import argparse
import os
import statistics
import sys
from pathlib import Path

from benchmarks.board.fleet import PUBLISHED, SERVICES, Cost, Fleet, answers_of, fleet

_PATH = ("driver", "reader", "judge", "scorer")
_SAMPLES = (100, 1_100)
_YARDSTICKS = ("openai", "inspect")


def measure_run(bench: Fleet, run_id: str, dataset: Path, python: str = sys.executable) -> tuple[dict[str, Cost], int]:
    services = {name: bench.serve(name, python=python)[0] for name in SERVICES}
    driver, report = bench.run(run_id, "--dataset", dataset, *PUBLISHED, python=python)
    costs, answers = (
        {"driver": driver} | {name: one.wait(stop=True) for name, one in services.items()},
        answers_of(report),
    )
    print(f"{run_id}: {answers:,} answers in {driver.seconds:.1f} s")
    for name, cost in costs.items():
        print(
            f"  {name:8} {1000 * cost.cpu_seconds / answers:6.2f} ms of CPU an answer, {cost.peak_mb:4.0f} MB at most"
        )
    return costs, answers


def path_ms(costs: dict[str, Cost], answers: int) -> float:
    """The CPU time of an answer's whole path."""
    return 1000 * sum(costs[name].cpu_seconds for name in _PATH) / answers


def beside_old(bench: Fleet, dataset: Path, old_python: str) -> None:
    """Runs both releases twice, in an order that cancels a steady drift of the machine's speed."""
    ms: dict[str, list[float]] = {"old": [], "new": []}
    for number, name in enumerate(("old", "new", "new", "old"), 1):
        python = old_python if name == "old" else sys.executable
        ms[name].append(path_ms(*measure_run(bench, f"{name}-{number}", dataset, python)))
    old, new = statistics.mean(ms["old"]), statistics.mean(ms["new"])
    print(f"An answer's path: {old:.2f} ms in the older release, and {new:.2f} ms now. Ratio: {new / old:.3f}")


def measure_command(bench: Fleet, title: str, *command: object) -> None:
    services = [bench.serve(name)[0] for name in SERVICES]  # New ones, which remember nothing.
    cost = bench.start(*command).wait()
    peak = max(one.peak_mb for one in (cost, *(service.wait(stop=True) for service in services)))
    print(f"{title}: {cost.seconds:.1f} s, {peak:.0f} MB at most")


def yardstick_ms(bench: Fleet, kind: str, python: str) -> float:
    """From two sizes, so that starting up is not counted against it."""
    few, many = (
        bench.start(kind, count, bench.folder, module="benchmarks.board.yardsticks", python=python).wait()
        for count in _SAMPLES
    )
    return 1000 * (many.cpu_seconds - few.cpu_seconds) / (_SAMPLES[1] - _SAMPLES[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="Of the board, for the larger run.")
    parser.add_argument("--old", help="The Python of an older release, to compare with on the smaller run.")
    arguments = parser.parse_args()
    python = os.environ.get("INSPECT_PYTHON") or sys.exit("Set INSPECT_PYTHON to a Python that has inspect-ai.")
    with fleet() as bench:
        bench.serve_model(0)
        tenth = bench.dataset(round(arguments.share / 10, 3))
        small, few = measure_run(bench, "small", tenth)
        if arguments.old:
            beside_old(bench, tenth, arguments.old)
        # On both sides of the run, since a shared machine's speed drifts.
        before = {kind: yardstick_ms(bench, kind, python) for kind in _YARDSTICKS}
        large, many = measure_run(bench, "large", bench.dataset(round(arguments.share, 3)))
        after = {kind: yardstick_ms(bench, kind, python) for kind in _YARDSTICKS}
        longer = large["driver"].seconds / small["driver"].seconds
        print(f"{many / few:.1f} times the answers took {longer:.2f} times as long")
        ours = path_ms(large, many)
        print(f"The whole path: {ours:.2f} ms of CPU an answer")
        for kind in _YARDSTICKS:
            ratio = ours / statistics.mean((before[kind], after[kind]))
            print(f"  {kind}: {before[kind]:.2f} ms before, {after[kind]:.2f} ms after. Ours is {ratio:.3f} times that")
        measure_command(bench, "Resume", "run", "--run-id", "large")
        print(f"--help: {statistics.median(bench.start('--help').wait().seconds for _ in range(11)):.3f} s")


if __name__ == "__main__":
    main()
