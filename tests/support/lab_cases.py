"""Small lab suites and observations, written for one test."""

import json

import yaml

from parsefleet.datasets import open_dataset
from parsefleet_suites.lab.cases import LabCase
from parsefleet_suites.lab.dataset import load
from parsefleet_suites.lab.grading import grade
from parsefleet_suites.lab.observations import read_observation

_INPUTS = {
    "extract": {"url": "https://docs.example/a"},
    "crawl": {"url": "https://docs.example/a"},
    "parse": {"path": "a.txt"},
    "structured": {"source_path": "a.txt", "schema_path": "schema.json"},
    "retrieval": {"pack_path": "pack", "query": "q"},
    "search": {"query": "q"},
    "research": {"corpus_path": "a.txt", "question": "q"},
    "lifecycle": {"check": "exports"},
    "policy": {"scenario": "redirect"},
}
ROBOTS = {"comparison_scope": "boundary", "boundary_reason": "robots_policy", "expected_outcome": "typed_refusal"}
LOGIN = {"comparison_scope": "boundary", "boundary_reason": "auth_required", "expected_outcome": "typed_error"}


def case(lane, id_="one", given=None, metadata=None, **expected):
    return {
        "id": id_,
        "input": {"case_id": id_, "lane": lane, **_INPUTS[lane], **(given or {})},
        "expected": {"lane": lane, **expected},
        "metadata": {"description": "d", "rights": {"redistribution": "allowed", "source": "s"}, **(metadata or {})},
    }


def write_suite(path, *cases, **top):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump({"schema_version": 2, "name": "n", "version": "1", "cases": list(cases), **top}))
    return path


def write_replay(folder, **observations):
    folder.mkdir(parents=True, exist_ok=True)
    for id_, observation in observations.items():
        (folder / f"{id_}.json").write_text(observation if isinstance(observation, str) else json.dumps(observation))
    return folder


def listing(location, split="all", smoke=False):
    return load(open_dataset(str(location)), split, smoke)


def completed(kind, **payload):
    return {"status": "completed", "payload": {"kind": kind, **payload}}


def content(*texts):
    return completed("content", records=[{"url": "https://docs.example/a", "content": text} for text in texts])


def failed(error, **rest):
    return {"status": "failed", "error": error, **rest}


def graded(written, observation, strict=False, schema=None, **options):
    stored = LabCase.from_stored(written | {"json_schema": schema, "html_tokens": {}})
    return grade(stored, read_observation(json.dumps(observation)), strict, **options)


def failing(grade_):
    return [check.name for check in grade_.checks if not check.passed]
