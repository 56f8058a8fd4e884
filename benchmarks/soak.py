"""Three runs at once under faults, over real processes and a real MinIO. Exits 1 on a breach.

python -m benchmarks.soak [--seed 1] [--faults 1000]
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

FAULTS_PER_ROUND = 100
LONGEST_FAULT_SECONDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=1000)
    options = parser.parse_args()
    minio = shutil.which("minio") or sys.exit("minio is not on the PATH. `make test` fetches it to .tools/minio/bin.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it ends its processes, and unmounts its disk.
    # The command line sets these before its imports, which a forked command has done already.
    os.environ.update(GRPC_VERBOSITY="NONE", GRPC_ENABLE_FORK_SUPPORT="0", OPENBLAS_NUM_THREADS="1")
    # Not at the top: every forked command imports this module again.
    from tests.support.soak.checks import spend_is_near_bills
    from tests.support.soak.faults import draw
    from tests.support.soak.providers import LIMITS
    from tests.support.soak.rounds import soak

    dice, started, breaches_shown = random.Random(options.seed), time.monotonic(), 0
    faults = draw(dice, options.faults, LONGEST_FAULT_SECONDS)
    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The logs are in {folder}, and stay there if anything goes wrong.", file=sys.stderr)

    def show_progress(findings: Any) -> None:
        nonlocal breaches_shown
        progress = f"Round {findings.totals['rounds']}: {findings.landed.total()} faults have landed"
        print(f"{progress} in {time.monotonic() - started:.0f} s.", file=sys.stderr)
        for breach in findings.breaches[breaches_shown:]:
            print(breach, file=sys.stderr)
        breaches_shown = len(findings.breaches)

    findings = soak(minio, folder, faults, FAULTS_PER_ROUND, dice, show_progress)
    counted_usd, billed_usd = findings.totals["USD counted as spent"], findings.totals["USD billed"]
    findings.breaches += spend_is_near_bills(counted_usd, billed_usd)
    print(f"Seed {options.seed}: {findings.landed.total()} faults landed in {time.monotonic() - started:.0f} s.")
    print(f"The store's disk was {findings.disk}.")
    for name, figure in [*sorted(findings.landed.items()), *findings.totals.items()]:
        print(f"{round(figure, 2):>10,}  {name}")
    if billed_usd:
        print(f"{counted_usd / billed_usd:>10.2f}  times the bill is counted")
    for place, most in findings.most_open.items():
        print(f"{most:>10}  open at once at {place}, at the most, of {LIMITS[place]}")
    print(f"{len(findings.breaches):>10,}  breaches", *findings.breaches, sep="\n")
    if findings.breaches:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
