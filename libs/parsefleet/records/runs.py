"""Reads what a store holds about a run."""

import copy
import gzip
import json
import threading
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, cast

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet import settings
from parsefleet.errors import DamagedError, InputError, NotFoundError
from parsefleet.identity import digest, sha256
from parsefleet.money.spend import SUPPLIED, Spend, tally
from parsefleet.processes import own_faults
from parsefleet.records.cache import Memo
from parsefleet.records.chunks import read_listed
from parsefleet.records.journal import counts_by_allowance, read_journals
from parsefleet.records.kinds import (
    ALLOWANCES,
    ANSWERS,
    LOGS,
    PARSES,
    SETTLEMENTS,
    VERDICTS,
    Attempts,
    Log,
    is_final,
    is_result,
    now,
    succeeded,
)
from parsefleet.records.reviews import answer_keys
from parsefleet.store import Store, codec, layout
from parsefleet.v1.records_pb2 import AnswerRecord, Blocks, Journal, ParseRecord, VerdictRecord
from parsefleet.v1.run_pb2 import (
    RUN_STATUS_CANCELLED,
    RUN_STATUS_RUNNING,
    RUN_STATUS_UNFINISHED,
    Dataset,
    Manifest,
    Purge,
    RunState,
    RunStatus,
)

Case = dict[str, Any]

DOCUMENT_CASE = "document without a question: "
"""Starts the id of a case that asks nothing, and only brings its document into a run."""

SINGLE_PARSE = "parse"
"""In place of a suite, for the run behind `parsefleet parse`. It has spend, and no board."""
MODEL_REVIEW = "review"
"""Likewise, for the run in which a model answers another run's review items."""
WITHOUT_BOARD = (SINGLE_PARSE, MODEL_REVIEW)
UNLABELLED = "unlabelled"
"""The suite of a folder without labels, whose runs wait for a review."""

CANCELLED = "The run was cancelled."


@dataclass(frozen=True)
class Run:
    """What is to be done: the manifest, and the cases in their suite's own shape."""

    manifest: Manifest
    cases: list[Case]


def read_manifest(store: Store, run_id: str) -> Manifest:
    key = layout.manifest(run_id)
    try:
        return codec.decode(store.get(key), Manifest, key)
    except NotFoundError as error:
        raise NotFoundError(
            f"The store {store.location} has no run {run_id}. `parsefleet runs` lists its runs; "
            "--store or --namespace names another."
        ) from error


def find_manifest(store: Store, run_id: str) -> Manifest | None:
    try:
        return read_manifest(store, run_id)
    except NotFoundError:
        return None


def read_run(store: Store, run_id: str) -> Run:
    """Returns a run's manifest and cases, less whatever has been purged from it."""
    manifest, purge = read_manifest(store, run_id), read_purge(store, run_id)
    if purge.whole:
        raise NotFoundError(f"{run_id} has been purged, and only its spend is left. A new run needs another id.")
    gone = set(purge.case_ids)
    cases = [case for case in read_cases(store, manifest) if case["id"] not in gone]
    manifest = without_purged(manifest, purge)
    if len(cases) != len(manifest.dataset.case_ids):
        raise codec.damaged(layout.cases(run_id, manifest.dataset.digest))
    return Run(manifest, cases)


def counted_case_ids(dataset: Dataset) -> list[str]:
    """Returns the ids of the cases that people count. One that only lists a document counts if there is no other."""
    return [id_ for id_ in dataset.case_ids if not id_.startswith(DOCUMENT_CASE)] or list(dataset.case_ids)


def read_cases(store: Store, manifest: Manifest) -> list[Case]:
    key = layout.cases(manifest.run_id, manifest.dataset.digest)
    try:
        return [json.loads(line) for line in store.get(key).splitlines()]
    except ValueError as error:
        raise codec.damaged(key) from error


def read_purge(store: Store, run_id: str) -> Purge:
    """Returns what has been purged from a run. It is empty if nothing has."""
    key = layout.purge(run_id)
    try:
        return codec.decode(store.get(key), Purge, key)
    except NotFoundError:
        return Purge()


def would_undo_purge(run_id: str) -> InputError:
    return InputError(f"Documents were purged from {run_id}, and a dataset would bring them back. Give only --run-id.")


def without_purged(manifest: Manifest, purge: Purge) -> Manifest:
    """Returns the manifest without its purged documents and cases, and with a caveat that says so."""
    if not purge.document_ids:
        return manifest
    left = copy.deepcopy(manifest)
    dataset, documents, cases = left.dataset, set(purge.document_ids), set(purge.case_ids)
    del dataset.documents[:]
    dataset.documents.extend(document for document in manifest.dataset.documents if document.id not in documents)
    dataset.case_ids[:] = [id_ for id_ in manifest.dataset.case_ids if id_ not in cases]
    dataset.caveats.add(
        text=f"Purged from this dataset: {len(documents):,} of its documents, and {len(cases):,} of its cases."
    )
    return left


def is_silent(update_time: Timestamp, lease_seconds: float) -> bool:
    """Whether the holder of a lease has not renewed it in time."""
    # Past the lease, so that a slow store or a skewed clock does not make a live run look dead.
    leeway_seconds = settings.positive_number("PARSEFLEET_LEEWAY_SECONDS", 20)
    return now().seconds - update_time.seconds > lease_seconds + leeway_seconds


def run_ids(store: Store) -> list[str]:
    return [name for name in filter(layout.is_name, store.folders(layout.RUNS)) if store.size(layout.manifest(name))]


def read_state(store: Store, run_id: str) -> RunState:
    """Returns the state as others should see it: a run whose driver has gone silent is unfinished."""
    key = layout.state(run_id)
    try:
        state = codec.decode(store.get(key), RunState, key)
    except NotFoundError:
        return RunState(status=RUN_STATUS_UNFINISHED, message="No driver has taken up this run.")
    except DamagedError:
        return RunState(status=RUN_STATUS_UNFINISHED, message="The run's state is damaged, but not its records.")
    if state.status == RUN_STATUS_RUNNING and is_silent(state.update_time, state.lease_seconds):
        state.status = RUN_STATUS_UNFINISHED
        state.message = "The run's driver has gone silent."
        state.ClearField("wait")
    if state.status == RUN_STATUS_UNFINISHED and state.HasField("cancel_time"):
        state.status, state.message = RUN_STATUS_CANCELLED, CANCELLED
    return state


def status_name(state: RunState) -> str:
    """Names a run's status. One that waits its turn is stored as running, since its driver holds the lease."""
    if state.status == RUN_STATUS_RUNNING and state.HasField("wait"):
        return "waiting"
    return RunStatus.Name(state.status).removeprefix("RUN_STATUS_").lower()


def read_text(store: Store, run_id: str, text_sha256: str) -> str:
    return _checked(store, layout.text(run_id, text_sha256), text_sha256).decode()


def read_blocks(store: Store, run_id: str, blocks_sha256: str) -> Blocks:
    key = layout.blocks(run_id, blocks_sha256)
    return codec.decode(_checked(store, key, blocks_sha256), Blocks, key)


def read_document(store: Store, document_sha256: str) -> bytes:
    return _checked(store, layout.document(document_sha256), document_sha256)


def _checked(store: Store, key: str, expected_sha256: str) -> bytes:
    """Reads an object, and checks its hash. Damage in the store is our fault, and must not pass for an arm's."""
    data = store.get(key)
    if sha256(data) != expected_sha256:
        raise codec.damaged(key)
    return data


@dataclass(frozen=True)
class Snapshot:
    """A run's state at one moment, and which records it had."""

    state: RunState
    journals: dict[str, Journal]
    chunks: dict[str, dict[str, str]]
    """By log, the key and the version of each."""

    @cached_property
    def keys(self) -> list[str]:
        return [key for versions in self.chunks.values() for key in versions]

    @cached_property
    def digest(self) -> str:
        """Changes whenever a record does."""
        return digest(self.chunks, {key: codec.to_dict(journal) for key, journal in self.journals.items()})


def take_snapshot(store: Store, run_id: str) -> Snapshot:
    # Against the order of writing, so that in a live run no settlement is seen without its records.
    state = read_state(store, run_id)
    journals = read_journals(store, run_id)  # An entry leaves its journal once it is settled.
    logs = SETTLEMENTS, VERDICTS, ANSWERS, PARSES, ALLOWANCES
    return Snapshot(state, journals, {log.name: store.versions(layout.log(run_id, log.name)) for log in logs})


class RunRecords:
    """Every attempt of a run, as stored when this was made."""

    def __init__(self, store: Store, run_id: str, *, snapshot: Snapshot | None = None, repack: bool = False) -> None:
        """Given a `snapshot`, it reads each log only when that is first needed.

        `repack` lets it write what makes the next reading of a large run faster.
        """
        self.store = store
        self._run_id = run_id
        self.repack = repack
        self.derived: object = None
        """What a suite has made of these records, and wants to last as long as they do."""
        self._logs: dict[str, Any] = {}
        self._review_keys: dict[frozenset[str], list[str]] = {}
        self._reading = threading.Lock()
        self.snapshot = snapshot or take_snapshot(store, run_id)
        if snapshot is None:
            self.read_all()

    def read_all(self) -> None:
        for log in LOGS:
            self._log(log)

    def release(self) -> None:
        """Frees the memory of all but the parses. A log that is needed again is read again."""
        self._logs = {name: records for name, records in self._logs.items() if name == PARSES.name}
        vars(self).pop("spend", None)

    def _log(self, log: Log[Any]) -> Any:
        if (records := self._logs.get(log.name)) is None:
            with self._reading:
                if (records := self._logs.get(log.name)) is None:
                    records = self._logs[log.name] = self._read(log)
        return records

    def _read(self, log: Log[Any]) -> Any:
        records = read_listed(self.store, self._run_id, log, self.snapshot.chunks[log.name], self.repack)
        if log is PARSES:
            parses = list(records)
            counted = Attempts(ParseRecord, (record for record in parses if record.repeat >= 0))
            return counted, Attempts(ParseRecord, (record for record in parses if record.repeat < 0))
        return Attempts(log.shape, records) if log in (ANSWERS, VERDICTS) else list(records)

    @property
    def parses(self) -> Attempts[ParseRecord]:
        return cast("Attempts[ParseRecord]", self._log(PARSES)[0])

    @property
    def _controls(self) -> Attempts[ParseRecord]:
        return cast("Attempts[ParseRecord]", self._log(PARSES)[1])

    @property
    def answers(self) -> Attempts[AnswerRecord]:
        return cast("Attempts[AnswerRecord]", self._log(ANSWERS))

    @property
    def verdicts(self) -> Attempts[VerdictRecord]:
        return cast("Attempts[VerdictRecord]", self._log(VERDICTS))

    @cached_property
    def parse_attempts(self) -> list[ParseRecord]:
        return list(self.parses.every())

    @cached_property
    def spend(self) -> Spend:
        attempts = {
            "parse": (record.attempt for record in chain(self.parses.every(), self._controls.every())),
            "read": (record.attempt for record in self.answers.every()),
            "judge": (record.attempt for record in self.verdicts.every()),
        }
        return tally(
            attempts,
            self._log(ALLOWANCES),
            self._log(SETTLEMENTS),
            counts_by_allowance(self.snapshot.journals.values()),
        )

    @cached_property
    def unsettled_batches(self) -> set[str]:
        """The ids of the allowances for model calls that no service has settled."""
        settled = {settlement.allowance_id for settlement in self._log(SETTLEMENTS)}
        return {allowance.id for allowance in self._log(ALLOWANCES) if allowance.journaled} - settled

    @property
    def journal_keys(self) -> list[str]:
        """The keys of the journals on which the spend depends."""
        unsettled = self.unsettled_batches
        return [key for key, journal in self.snapshot.journals.items() if not unsettled.isdisjoint(journal.allowances)]

    @cached_property
    def parse_results(self) -> dict[str, ParseRecord]:
        """The results by id, less the faults of ours that release 0.1.0 stored as results. A resume does the rest."""
        results = {id_: record for id_, record in self.parses.items() if is_result(record)}
        working_arms = {record.arm for record in results.values() if succeeded(record)}

        def was_ours(record: ParseRecord) -> bool:
            if is_final(record) or record.attempt.purged or record.attempt.reused_from == SUPPLIED:
                return False
            if own_faults.was_exception(record.attempt.failure) or record.arm not in working_arms:
                return True
            return any(map(own_faults.from_stderr, self._stored_stderr(record.id)))

        return {id_: record for id_, record in results.items() if not was_ours(record)}

    def _stored_stderr(self, parse_id: str) -> Iterator[str]:
        for key in self.store.keys(layout.exchange(self._run_id, parse_id, "")):
            if key.endswith(".jsonl.gz"):
                lines = gzip.decompress(self.store.get(key)).splitlines()
                yield from (json.loads(line).get("stderr", "") for line in lines)

    def review_keys(self, document_sha256s: Set[str]) -> list[str]:
        """Returns the keys of reviewers' answers on these documents, as they were when first asked for."""
        documents = frozenset(document_sha256s)
        if documents not in self._review_keys:
            self._review_keys[documents] = answer_keys(self.store, documents)
        return self._review_keys[documents]

    def memo(self, name: str, inputs: str, *modules: str) -> Memo:
        return Memo(self.store, self._run_id, name, inputs, modules)

    def text(self, text_sha256: str) -> str:
        """Returns a parse's Markdown, or an extraction's JSON."""
        return read_text(self.store, self._run_id, text_sha256)

    def blocks(self, blocks_sha256: str) -> Blocks:
        """Returns a parse's blocks, with their boxes."""
        return read_blocks(self.store, self._run_id, blocks_sha256)

    def document(self, document_sha256: str) -> bytes:
        """Returns a document's bytes."""
        return read_document(self.store, document_sha256)
