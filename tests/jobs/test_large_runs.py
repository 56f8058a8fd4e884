"""A run with many chunks keeps copies that save time. None may change a figure, or outlive what it copies."""

import gzip
import json
import os
import shutil

import pytest

from parsefleet.records.cache import MANY_CHUNKS
from tests.support.commands import Parsefleet
from tests.support.samples import SAMPLE_DATASET

RESUME = ("run", "--run-id", "r")


@pytest.fixture(scope="module")
def large_store(tmp_path_factory):
    """With each answer in a chunk of its own, as a slow reader leaves them, and resumed once since."""
    parsefleet = Parsefleet(tmp_path_factory.mktemp("large"))
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "0"
    parsefleet(*RESUME, "--dataset", SAMPLE_DATASET, "--arms", "oracle,blind,strike", "--asks", 2)
    answers, log = parsefleet.records("r", "answers"), parsefleet.store / "runs/r/answers"
    assert len(answers) >= MANY_CHUNKS
    shutil.rmtree(log)
    (log / "writer").mkdir(parents=True)
    for number, answer in enumerate(answers):
        (log / f"writer/{number:08}.jsonl.gz").write_bytes(gzip.compress(f"{json.dumps(answer)}\n".encode()))
    parsefleet(*RESUME)
    return parsefleet.store


@pytest.fixture
def run(parsefleet, large_store):
    shutil.copytree(large_store, parsefleet.store)
    return parsefleet.store / "runs/r"


def test_a_resume_reads_no_record_and_shows_what_the_records_give(parsefleet, run):
    shutil.move(run / "_cache", parsefleet.folder)
    report = parsefleet.json("report", "r", "--cases")

    shutil.rmtree(run / "_cache")
    shutil.move(parsefleet.folder / "_cache", run)
    for chunk in run.glob("verdicts/*/*"):  # Reading one would stop the command, but the listing shows no change.
        was = chunk.stat()
        chunk.write_bytes(bytes(was.st_size))
        os.utime(chunk, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert parsefleet.json(*RESUME, "--cases") == report


def test_a_record_that_is_gone_is_missed_and_made_again(parsefleet, run):
    before = len(parsefleet.records("r", "answers"))
    (run / "answers/writer/00000000.jsonl.gz").unlink()
    assert sum(row["unscored"] for row in parsefleet.json("report", "r")["ranking"]) > 0
    assert sum(row["unscored"] for row in parsefleet.json(*RESUME)["ranking"]) == 0
    assert len(parsefleet.records("r", "answers")) == before


def test_damaged_copies_are_passed_over(parsefleet, run):
    report, copies = parsefleet.json("report", "r"), list(run.glob("_cache/*"))
    assert len(copies) == 3
    for copy in copies:
        content = bytearray(copy.read_bytes())
        content[len(content) // 2] ^= 1
        copy.write_bytes(content)
    assert parsefleet.json("report", "r") == parsefleet.json(*RESUME) == report
