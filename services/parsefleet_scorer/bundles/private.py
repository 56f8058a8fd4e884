"""A run in a private bundle: each case's score in place of its records.

Its ids are salted with the dataset's answer key, so that only those who hold the dataset can tie them to it.
"""

import gzip
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from parsefleet.records.runs import Run
from parsefleet.v1.bundle_pb2 import BundledRun
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board.build import Board, ranked_board
from parsefleet_scorer.board.private import Salt, private_manifest, private_scores
from parsefleet_scorer.bundles.consistency import answer_key, case_differences
from parsefleet_scorer.bundles.contents import assumptions_of
from parsefleet_suites import find_suite
from parsefleet_suites.suite import Scores


def without_content(run: Run, scores: Scores) -> tuple[Manifest, Scores]:
    """A run's manifest and scores as a private bundle holds them."""
    salt = _dataset_salt(run)
    manifest, salted = private_manifest(run.manifest, salt), private_scores(scores, salt)
    manifest.dataset.case_ids[:] = sorted(map(salt, _scored_ids(run)))
    manifest.dataset.digest = salt("dataset")
    for model in (manifest.reader, manifest.judge):
        model.CopyFrom(Model(name=model.name))
    # A version is a plain hash, from which a short expected answer could be guessed.
    arms = [
        replace(arm, cases=[replace(case, about=replace(case.about, version="")) for case in arm.cases])
        for arm in salted.arms
    ]
    return manifest, replace(salted, arms=arms)


def write_scores(scores: Scores) -> bytes:
    return gzip.compress(TypeAdapter(Scores).dump_json(scores), mtime=0)


def read_scores(content: bytes) -> Scores:
    return TypeAdapter(Scores).validate_json(gzip.decompress(content))


def private_board(entry: BundledRun, manifest: Manifest, scores: Scores, spend: dict[str, Any]) -> Board:
    """Builds the board of a private bundle's run, in the same way for its publisher and its verifier."""
    state = RunState(status=RUN_STATUS_COMPLETE)
    prices, assumptions = dict(entry.compute_prices), assumptions_of(entry)
    board = ranked_board(manifest, state, scores, entry.scoring, None, prices, assumptions)
    board.report.update(private=True, spend=spend)
    return board


def find_inconsistencies(manifest: Manifest, scores: Scores) -> Iterator[str]:
    """Yields what is wrong with the scores: each arm needs one valid score for each case of the manifest."""
    by_arm: dict[str, Counter[str]] = defaultdict(Counter)
    for arm in scores.arms:
        by_arm[arm.arm].update(case.id for case in arm.cases)
    for name in {*by_arm, *(arm.name for arm in manifest.arms)}:
        if by_arm[name] != Counter(set(manifest.dataset.case_ids)):
            yield f"the scores of {name} are not one for each case that its manifest lists."
    scored = [(case.score, case.weight) for arm in scores.arms for case in arm.cases if case.score is not None]
    if not all(0 <= score <= 1 and 0 < weight < math.inf for score, weight in scored):
        yield "it has a score that is not from 0 to 1, or that has no weight."


def dataset_differences(manifest: Manifest, wanted: Run) -> Iterator[str]:
    """Yields how a private run differs from `wanted`, which has the cases that a dataset gives."""
    salt = _dataset_salt(wanted)
    if manifest.dataset.digest != salt("dataset"):
        yield "it was run on other cases, or against other answers, than the dataset has."
        return
    clear = {salt(id_): id_ for id_ in _scored_ids(wanted)}
    yield from case_differences([clear.get(id_, id_) for id_ in manifest.dataset.case_ids], list(clear.values()))


def _dataset_salt(run: Run) -> Salt:
    return Salt(answer_key(run).encode())


def _scored_ids(run: Run) -> list[str]:
    scored_ids = find_suite(run.manifest.suite).scored_ids
    return scored_ids(run) if scored_ids else [case["id"] for case in run.cases]
