"""Measures a review of DP-Bench's pages and five saved outputs, through gRPC, on a folder and on MinIO."""

import argparse
import gc
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import parsefleet
from benchmarks.labels_reviewer import is_true
from parsefleet.rpc.client import Peer
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_YES
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.locations import ask_scorer
from parsefleet_suites.unlabelled.items import Item
from tests.support.minio import minio_server

PARSERS = ("docling", "marker", "markitdown", "opendataloader", "pymupdf4llm")

Times = dict[str, list[tuple[float, float]]]
"""By step: each turn's seconds, and this process's CPU seconds."""


@contextmanager
def timed(times: Times, step: str) -> Iterator[None]:
    started, used = time.perf_counter(), time.process_time()
    yield
    times.setdefault(step, []).append((time.perf_counter() - started, time.process_time() - used))


def truth(line: dict[str, object], dpbench: Path) -> bool:
    fields = ("id", "document", "page", "kind", "text", "first", "second", "direction")
    return is_true(Item(**{name: line[name] for name in fields if name in line}), dpbench)


async def answer_singly(scorer: Peer, dpbench: Path, answers: int, times: Times) -> None:
    """Does what the review page does, with no pause between answers."""
    async with scorer.call() as channel:
        stub = ScorerServiceStub(channel)

        async def next_item() -> dict[str, object]:
            request = pb.NextItemsRequest(run_id="r", count=3, holder="tab")
            (piece,) = [piece async for piece in stub.NextItems(request)]
            return {field.name: value for field, value in piece.items[0].ListFields()}

        with timed(times, "The first item"):
            item = await next_item()
        for _ in range(answers):
            reply = REPLY_YES if truth(item, dpbench) else REPLY_NO
            with timed(times, "An answer, and the next items"):
                await stub.AnswerItem(pb.AnswerItemRequest(run_id="r", item_id=item["id"], reply=reply))
                item = await next_item()
            with timed(times, "The status after it"):
                await stub.GetReview(pb.GetReviewRequest(run_id="r"))


def measure(dpbench: Path, store: str, file: Path, answers: int) -> None:
    times: Times = {}
    outputs = {name: dpbench / "prediction" / name for name in PARSERS}
    parsefleet.score(suite="unlabelled", dataset=dpbench / "pdfs", outputs=outputs, run_id="r", store=store, quiet=True)
    gc.collect()  # Each step is a command of its own for a user, and has no facts in memory.
    ask_scorer(store, answer_singly, dpbench, answers, times)
    gc.collect()
    with timed(times, "Exporting all"):
        items = parsefleet.review("r", count="all", export=file, store=store).items
    lines = (item | {"answer": truth(item, dpbench)} for item in items)
    file.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), "utf-8")
    gc.collect()
    with timed(times, f"Importing {len(items):,} lines"):
        assert parsefleet.review("r", answers=file, store=store).status["open_items"] == 0
    file.unlink()
    for step, turns in times.items():
        seconds, cpu = zip(*turns, strict=True)
        middle = f"{statistics.median(seconds):.3f} s ({statistics.median(cpu):.3f} s of CPU)"
        print(f"  {step}: {middle}" + (f", at most {max(seconds):.3f} s ({max(cpu):.3f})" if turns[1:] else ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dpbench", type=Path, help="A folder with pdfs, ground-truth and prediction.")
    parser.add_argument("--answers", type=int, default=100, help="Those that are given one at a time.")
    parser.add_argument("--stores", nargs="+", choices=("folder", "minio"), default=("folder", "minio"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "folder" in arguments.stores:
            print("A folder")
            measure(arguments.dpbench, str(folder / "store"), folder / "items.jsonl", arguments.answers)
        if "minio" in arguments.stores:
            program = shutil.which("minio") or sys.exit("This needs a MinIO server. `make bench` fetches one.")
            with minio_server(program, folder / "minio") as settings:
                os.environ.update(settings)
                print("MinIO")
                measure(arguments.dpbench, "s3://review", folder / "items.jsonl", arguments.answers)


if __name__ == "__main__":
    main()
