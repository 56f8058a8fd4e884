"""Measures the CPU time of scoring five of DP-Bench's parsers without labels: on its pages, and on ten times those."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PARSERS = ("docling", "marker", "markitdown", "nutrient", "pymupdf4llm")
_BOARD = """
import sys, time
from parsefleet.store import open_store
from parsefleet_scorer.board.build import build_board
started = time.process_time()
build_board(open_store(sys.argv[1]), "run")
print(time.process_time() - started)
"""


def write_copies(dpbench: Path, folder: Path, copies: int) -> None:
    """Each copy's PDF differs in a comment at its end, and its outputs in a word, so none is taken for a duplicate."""
    for name in ("pdfs", *PARSERS):
        (folder / name).mkdir(parents=True)
    for pdf in (dpbench / "pdfs").glob("*.pdf"):
        for copy in range(copies):
            (folder / "pdfs" / f"{pdf.stem}-{copy}.pdf").write_bytes(pdf.read_bytes() + b"\n%% %d\n" % copy)
            for name in PARSERS:
                text = (dpbench / "prediction" / name / "markdown" / f"{pdf.stem}.md").read_text("utf-8")
                changed = text.replace(" the ", f" the{'x' * copy} ")
                (folder / name / f"{pdf.stem}-{copy}.md").write_text(changed, "utf-8")


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "parsefleet_cli", *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpbench", type=Path, help="A folder with pdfs and prediction.")
    parser.add_argument("--copies", type=int, nargs="+", default=(1, 10))
    arguments = parser.parse_args()
    for copies in arguments.copies:
        with tempfile.TemporaryDirectory() as name:
            folder, store = Path(name), Path(name) / "store"
            write_copies(arguments.dpbench, folder, copies)
            outputs = [f"--outputs={parser}={folder / parser}" for parser in PARSERS]
            flags = ("--suite=unlabelled", f"--dataset={folder / 'pdfs'}", f"--store={store}", "--run-id=run")
            whole = cpu_seconds("score", *flags, *outputs)
            shutil.rmtree(store / "runs/run/_cache", ignore_errors=True)
            board = float(subprocess.check_output([sys.executable, "-c", _BOARD, store]))
        print(f"{copies} times: the board from the outputs, {board:.1f} CPU s; all of `score`, {whole:.1f} CPU s")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
