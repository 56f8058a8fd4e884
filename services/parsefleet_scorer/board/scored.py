"""Scores a run from its records. A large run's scores are kept in its `_cache/`, so that this is done once."""

from dataclasses import dataclass

from parsefleet import identity, limits
from parsefleet.errors import InputError
from parsefleet.records import cache
from parsefleet.records.runs import Run, RunRecords, Snapshot, read_run
from parsefleet.store import Store, codec
from parsefleet.store.marker import store_id_of
from parsefleet.units import missing_work
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RUN_STATUS_RUNNING, Manifest
from parsefleet_scorer.board.score_archive import UnsupportedValueError, read_archive, write_archive
from parsefleet_suites import find_suite
from parsefleet_suites.suite import Scores

# A run that reaches neither, and has few chunks, is scored in about a second.
_MANY_CASE_SCORES = 1_000
_MUCH_TEXT_BYTES = 10 * limits.MB


@dataclass(frozen=True)
class ScoredRun:
    """All that a board needs of a run's records. Prices, margin and volume play no part in it."""

    scores: Scores
    spend: dict[str, float]
    """As in the JSON report."""
    missing: list[str]
    """The work that a complete run has lost since."""
    records: RunRecords
    stamp: str
    """Identifies the scores, if they are kept. What follows from them alone may then be kept too. Else it is empty."""


def score_run(store: Store, run: Run, scoring: str, snapshot: Snapshot) -> ScoredRun:
    """Returns the kept scores if all that they follow from is unchanged, and else works them out."""
    manifest, suite = run.manifest, find_suite(run.manifest.suite)
    is_complete = snapshot.state.status == RUN_STATUS_COMPLETE
    is_bundle = not store_id_of(store)  # It must be scored afresh, and left as it is.
    may_keep = not is_bundle and snapshot.state.status != RUN_STATUS_RUNNING
    records = RunRecords(store, manifest.run_id, snapshot=snapshot, repack=may_keep)
    answers = records.review_keys(suite.reviewed_documents(run)) if suite.reviewed_documents else []
    stamp = identity.digest(codec.to_dict(manifest), run.cases, snapshot.digest, answers, is_complete, scoring)
    memo = records.memo(f"scores-{scoring}", stamp, __name__, find_suite.__module__, suite.score.__module__)
    if may_keep and (kept := memo.recall()):
        return ScoredRun(**read_archive(kept), records=records, stamp=stamp)

    records.read_all()
    is_unchecked = is_complete and not cache.is_finished(store, manifest.run_id, snapshot.keys)
    missing = missing_work(manifest, suite.units(run), records) if is_unchecked else []
    scores, spend = suite.score(run, records, scoring), spend_of(records)
    # An extra is an outside program, which can come or go unnoticed.
    if is_bundle or scores.extras or not _is_large(scores, records):
        return ScoredRun(scores, spend, missing, records, "")
    try:
        archive = write_archive({"scores": scores, "spend": spend, "missing": missing})
    except UnsupportedValueError:
        return ScoredRun(scores, spend, missing, records, "")
    if may_keep:
        memo.keep(archive)
    if is_unchecked and not missing and len(snapshot.keys) >= cache.MANY_CHUNKS:
        cache.note_finished(store, manifest.run_id, snapshot.keys)
    # As they are read back, the scores need none of the answers' records, which take most of the memory.
    del scores
    records.release()
    return ScoredRun(**read_archive(archive), records=records, stamp=stamp if may_keep else "")


def is_reviewed(manifest: Manifest) -> bool:
    """Whether a run's scores change with reviewers' answers, even once it is complete."""
    try:
        return find_suite(manifest.suite).reviewed_documents is not None
    except InputError:  # It has no board, or its suite is no longer installed.
        return False


def reviewed_documents(store: Store, manifest: Manifest) -> set[str]:
    """The hashes of the documents whose answers a run's scores follow from. Most suites have none."""
    of_run = find_suite(manifest.suite).reviewed_documents if is_reviewed(manifest) else None
    return of_run(read_run(store, manifest.run_id)) if of_run else set()


def _is_large(scores: Scores, records: RunRecords) -> bool:
    return (
        sum(len(arm.cases) for arm in scores.arms) >= _MANY_CASE_SCORES
        or sum(parse.text_bytes for parse in records.parses.values()) >= _MUCH_TEXT_BYTES
        or len(records.snapshot.keys) >= cache.MANY_CHUNKS
    )


def spend_of(records: RunRecords) -> dict[str, float]:
    spend = records.spend
    return {
        "total_usd": spend.total_usd,
        **{f"{stage}_usd": usd for stage, usd in spend.by_stage_usd.items()},
        "assumed_usd": spend.assumed_usd,
        "reused_usd": spend.reused_usd,
    }
