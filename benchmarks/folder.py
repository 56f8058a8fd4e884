"""Measures the drawing of a sample from large folders: CPU time with the workers', and the peak of memory.

python -m benchmarks.folder
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.folders import as_pdf, make_page

FOLDERS = ((1_000, 1, "100"), (10_000, 1, "100"), (20, 2_000, "100"), (1, 200, "all"), (1, 2_000, "all"))
"""Files, the pages of each, and `--pages`."""


def draw(folder: str, pages: str) -> None:
    from parsefleet.datasets import open_dataset
    from parsefleet.progress import Silent
    from parsefleet_suites import find_suite
    from parsefleet_suites.dataset import load_dataset

    loaded = load_dataset(find_suite("unlabelled"), open_dataset(folder), "all", False, Silent(), pages=pages)
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds, megabytes = sum(one.ru_utime + one.ru_stime for one in usage), max(one.ru_maxrss for one in usage) / 1024
    print(f"{len(loaded.cases):,} drawn, {seconds:.1f} CPU s, {megabytes:.0f} MB")


def main() -> None:
    pdfs = {
        pages: as_pdf([make_page(number) for number in range(pages)]) for pages in {pages for _, pages, _ in FOLDERS}
    }
    for files, pages, wanted in FOLDERS:
        with tempfile.TemporaryDirectory() as folder:
            for number in range(files):
                Path(folder, f"{number}.pdf").write_bytes(pdfs[pages] + b"%%%d\n" % number)  # No two are copies.
            print(f"{files:,} files of {pages:,} pages, --pages {wanted}: ", end="", flush=True)
            subprocess.run([sys.executable, "-m", "benchmarks.folder", folder, wanted], check=True)


if __name__ == "__main__":
    draw(*sys.argv[1:]) if sys.argv[1:] else main()
