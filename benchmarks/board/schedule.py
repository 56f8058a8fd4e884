"""A whole board against vendors that take their published times, scaled down, and that each have a limit."""

import argparse
import math
import time
from pathlib import Path

from benchmarks.board.fleet import PUBLISHED, SERVICES, answers_of, fleet

# LlamaParse's is its own. The others are limits that an account might have.
LIMITS = {
    **{"llamaparse": 5, "bedrock": 8, "openai": 8, "pulse": 4, "unstructured": 4},
    **{"datalab": 4, "extend": 4, "mistral": 4, "reducto": 4},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed-up", type=float, default=6, help="What the published times are divided by.")
    parser.add_argument("--share", type=float, default=1, help="Of the board.")
    parser.add_argument("--folder", type=Path, help="Where to keep the store.")
    arguments = parser.parse_args()
    with fleet(1 / arguments.speed_up, LIMITS, arguments.folder) as bench:
        bench.serve_model(0)
        dataset, services = bench.dataset(arguments.share), [bench.serve(name)[0] for name in SERVICES]
        driver, report = bench.run("board", "--dataset", dataset, *PUBLISHED)
        ended = time.monotonic()
        cpu_seconds = driver.cpu_seconds + sum(one.wait(stop=True).cpu_seconds for one in services)
        bounds = {}
        for vendor in bench.vendors:
            if vendor.most_open > LIMITS[vendor.name]:
                raise SystemExit(f"{vendor.name} had {vendor.most_open} jobs at once, which is over its limit.")
            bounds[vendor.name] = max(math.fsum(vendor.seconds) / LIMITS[vendor.name], *vendor.seconds)
        seconds = [one for vendor in bench.vendors for one in vendor.seconds]
    slowest, serial = max(bounds, key=bounds.__getitem__), math.fsum(seconds)
    print(f"{len(seconds):,} parses and {answers_of(report):,} answers, at 1/{arguments.speed_up:g} of the times")
    print(f"The run: {driver.seconds:.0f} s, with its report, and {cpu_seconds / driver.seconds:.2f} cores busy")
    print(
        f"The lower bound, which {slowest} sets: {bounds[slowest]:.0f} s. Ratio: {driver.seconds / bounds[slowest]:.3f}"
    )
    vendor = next(vendor for vendor in bench.vendors if vendor.name == slowest)
    first_seconds, first_end, last_end = vendor.seconds[0], min(vendor.due.values()), max(vendor.due.values())
    beyond = {
        "before its first job": driver.seconds - (ended - first_end) - first_seconds,
        "while that job goes alone": first_seconds * (1 - 1 / LIMITS[slowest]),
        "between its jobs, and idle slots at their end": (
            last_end - first_end - bounds[slowest] + first_seconds / LIMITS[slowest]
        ),
        "after its last job": ended - last_end,
    }
    for part, part_seconds in beyond.items():
        print(f"  {part_seconds:4.0f} s {part}")
    print(f"One parse at a time: {serial:,.0f} s, which is {serial / driver.seconds:.1f} times as long")


if __name__ == "__main__":
    main()
