"""Takes documents out of one run, or out of one pushed dataset."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from parsefleet.errors import InputError
from parsefleet.money.spend import SUPPLIED
from parsefleet.records.chunks import read_chunks
from parsefleet.records.kinds import ANSWERS, PARSES, VERDICTS, AnyRecord, Log, now
from parsefleet.records.model_reviews import shown_items
from parsefleet.records.reviews import read_bundled_answers
from parsefleet.records.runs import (
    SINGLE_PARSE,
    Run,
    RunRecords,
    read_cases,
    read_manifest,
    read_purge,
    read_state,
    without_purged,
)
from parsefleet.store import Store, codec, layout
from parsefleet.units import JudgeUnit, ParseUnit, ReadUnit
from parsefleet.v1.review_pb2 import Holds
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, Purge, PushedDataset, PushedPart, Recipient
from parsefleet.v1.scorer_pb2 import PurgedRun
from parsefleet_scorer.admin.purge.retention import is_being_collected
from parsefleet_scorer.admin.purge.selection import original_of
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import digest_of

_NOTICE = "Documents were purged from this dataset after it was pushed."

_TEXT_FIELDS = ("answer", "why", "reply", "text_sha256", "text_sha256s", "blocks_sha256", "warnings")


class RunRemoval:
    """The removal of some documents from one run. Nothing changes until `mark` and `clear` are called."""

    def __init__(self, store: Store, run_id: str, document_ids: set[str]) -> None:
        self._store = store
        self._run_id = run_id
        self._manifest = manifest = read_manifest(store, run_id)
        self._records = RunRecords(store, run_id)
        earlier = read_purge(store, run_id)
        gone = document_ids | set(earlier.document_ids)
        self._cases = []
        left = {document.id for document in manifest.dataset.documents} - gone
        if left and not manifest.review_of:
            documents_of = find_suite(manifest.suite).documents_of
            self._cases = [case for case in read_cases(store, manifest) if gone.isdisjoint(documents_of(case))]
        whole = not (left if manifest.review_of else self._cases)  # A model's review has documents, and no cases.
        if whole:
            gone = {document.id for document in manifest.dataset.documents}
        kept = {case["id"] for case in self._cases}
        self._purge = Purge(
            update_time=now(),
            document_ids=sorted(gone),
            case_ids=[id_ for id_ in manifest.dataset.case_ids if id_ not in kept],
            whole=whole,
        )
        self._shown = list(shown_items(store, run_id)) if manifest.review_of else []
        self._needed = set() if whole else set(self._needed_ids())
        recipients = {(recipient.document_id, recipient.host, recipient.sent_by) for recipient in earlier.recipients}
        recipients.update(self._recipients(gone))
        self._purge.recipients.extend(
            Recipient(document_id=id_, host=host, sent_by=by) for id_, host, by in sorted(recipients)
        )
        self.summary = PurgedRun(
            run_id=run_id,
            whole=whole,
            document_ids=sorted(document_ids),
            case_count=len(self._purge.case_ids),
            recipients=[recipient for recipient in self._purge.recipients if recipient.document_id in document_ids],
        )

    def why_busy(self) -> str:
        """Says why the run cannot be purged yet. Empty if it can."""
        if read_state(self._store, self._run_id).status == RUN_STATUS_RUNNING:
            return f"{self._run_id} is running. Stop it, and purge again."
        if is_being_collected(self._store, self._run_id):
            return f"A gateway is still collecting a parse of {self._run_id}. Purge again once it has."
        return ""

    def make_room(self) -> None:
        """Deletes the run's reports and cache, which can be made again. On a full disk, not even a mark would fit."""
        for key in (
            *layout.saved_reports(self._run_id),
            *self._store.keys(f"{layout.run(self._run_id)}{layout.CACHE}/"),
        ):
            self._store.delete(key)

    def mark(self) -> None:
        """Records the purge, after which every reader of the run leaves these documents out."""
        self._store.put(layout.purge(self._run_id), codec.encode(self._purge))

    def clear(self) -> None:
        """Deletes the run's reports and unneeded files, and blanks the text of its unneeded records."""
        store, run_id = self._store, self._run_id
        for key in (*layout.saved_reports(run_id), layout.run_baseline(run_id)):
            store.delete(key)
        self._clear_review()
        parses = [parse for parse in self._records.parse_attempts if parse.id in self._needed and parse.text_sha256]
        cases = layout.cases(run_id, self._manifest.dataset.digest)
        kept = {"" if self._purge.whole else cases, *(layout.text(run_id, parse.text_sha256) for parse in parses)}
        kept |= {layout.blocks(run_id, parse.blocks_sha256) for parse in parses if parse.blocks_sha256}
        for key in store.keys(layout.run(run_id)):
            folder, _, rest = key.removeprefix(layout.run(run_id)).partition("/")
            unneeded_exchange = folder == layout.EXCHANGES and rest.partition("/")[0] not in self._needed
            if unneeded_exchange or (folder.startswith((layout.TEXTS, layout.CASES, layout.CACHE)) and key not in kept):
                store.delete(key)
        logs: list[Log[Any]] = [VERDICTS, ANSWERS, PARSES]
        for log in logs:
            for key, records in read_chunks(store, log, store.keys(layout.log(run_id, log.name))):
                changed = [self._blank(record) for record in records]
                if any(changed):
                    store.put(key, codec.encode_chunk(records))
        if self._cases:
            store.put(cases, codec.encode_cases(self._cases))

    def prefixes_with_text(self) -> list[str]:
        """The starts of all the keys that `clear` deletes or rewrites."""
        folders = (layout.TEXTS, layout.EXCHANGES, layout.CACHE, VERDICTS.name, ANSWERS.name, PARSES.name)
        run = layout.run(self._run_id)
        reports = [
            *layout.saved_reports(self._run_id),
            layout.run_baseline(self._run_id),
            layout.holds(self._run_id),
            layout.bundled_answers(self._run_id),
        ]
        return [*reports, run + layout.CASES, *(f"{run}{folder}/" for folder in folders)]

    def _clear_review(self) -> None:
        """Ends the holds on the run's items, and removes the answers that a bundle brought on these documents."""
        store, run_id = self._store, self._run_id
        if store.size(layout.holds(run_id)) is not None:
            store.put(layout.holds(run_id), codec.encode(Holds(update_time=now())))
        if bundled := read_bundled_answers(store, run_id):
            staying = set(map(original_of, without_purged(self._manifest, self._purge).dataset.documents))
            if kept := [answer for answer in bundled if answer.document_sha256 in staying]:
                store.put(layout.bundled_answers(run_id), codec.encode_chunk(kept))
            else:
                store.delete(layout.bundled_answers(run_id))

    def _blank(self, record: AnyRecord) -> bool:
        """Clears a record's text, unless it is still needed or blank already. Returns whether it changed."""
        if record.id in self._needed or record.attempt.purged:
            return False
        message: Any = record
        for field in _TEXT_FIELDS:
            if field in message.DESCRIPTOR.fields_by_name:
                message.ClearField(field)
        if record.attempt.reused_from == SUPPLIED and record.attempt.HasField("failure"):
            record.attempt.failure.ClearField("message")  # A supplied file's own words.
        record.attempt.purged = True
        return True

    def _needed_ids(self) -> Iterator[str]:
        """Yields the ids of the parses of the documents that stay, and of the answers and verdicts of the cases that
        do.
        """
        manifest, records = without_purged(self._manifest, self._purge), self._records
        files = {document.sha256 for document in manifest.dataset.documents}  # Some may have no case left.
        yield from (record.id for record in records.parse_attempts if record.document_sha256 in files)
        if manifest.review_of:
            yield from (shown.item.id for shown in self._shown if shown.item.document_sha256 in files)
            return
        answers: dict[tuple[ReadUnit, str], list[str]] = {}
        for unit in find_suite(manifest.suite).units(Run(manifest, self._cases)):
            if isinstance(unit, ParseUnit):
                yield unit.id
            elif isinstance(unit, JudgeUnit):
                given = (answer for read in unit.reads for answer in answers.get((read, unit.key.question), []))
                yield from (unit.verdict_id(manifest.judge, answer) for answer in given)
            elif isinstance(unit, ReadUnit) and (parts := unit.parts(records.parses)):
                for (question, _), id_ in unit.answer_ids(parts, manifest.reader).items():
                    yield id_
                    if id_ in records.answers:
                        answers.setdefault((unit, question), []).append(records.answers[id_].answer)

    def _recipients(self, gone: set[str]) -> Iterator[tuple[str, str, str]]:
        """Yields each document, a host that this run may have sent it or its text to, and the arm or model that did."""
        manifest, records = self._manifest, self._records
        sent = defaultdict(list)
        for unit in self._parse_units():
            if unit.arm.host and self._store.size(layout.claim(self._run_id, unit.id)) is not None:
                sent[unit.document.sha256].append((unit.id, unit.arm))
        reviewers = defaultdict(set)
        for shown in self._shown:
            reviewers[shown.item.document_sha256].add(shown.host)
        read = {
            text for record in records.answers.every() if not record.attempt.reused_from for text in record.text_sha256s
        }
        answered = {text for record in records.answers.every() for text in record.text_sha256s}
        judged = any(
            not record.attempt.reused_from and record.id not in self._needed for record in records.verdicts.every()
        )
        cut_off = {entry.allowance.stage for entry in records.spend.entries if entry.open}  # Calls with no record.
        for document in manifest.dataset.documents:
            if document.id not in gone:
                continue
            texts = {
                record.text_sha256 for record in records.parse_attempts if record.document_sha256 == document.sha256
            }
            if manifest.reader.host and (texts & read or (any(texts) and "read" in cut_off)):
                yield document.id, manifest.reader.host, "the reader"
            if manifest.judge.host and (judged or "judge" in cut_off) and texts & answered:
                yield document.id, manifest.judge.host, "the judge"
            for host in reviewers[document.sha256]:
                yield document.id, host, "the model reviewer"
            for id_, arm in sent[document.sha256]:
                hosts = self._hosts_asked(id_) or [arm.host]
                yield from ((document.id, host, arm.name) for host in hosts)

    def _parse_units(self) -> list[ParseUnit]:
        """The parses that the run's stored cases call for."""
        manifest = self._manifest
        if manifest.suite == SINGLE_PARSE:
            return [ParseUnit(arm, document, 1) for arm in manifest.arms for document in manifest.dataset.documents]
        try:
            units = find_suite(manifest.suite).units(Run(manifest, read_cases(self._store, manifest)))
        except InputError:  # They are purged or damaged, or their suite is no longer installed.
            return []
        return [unit for unit in units if isinstance(unit, ParseUnit)]

    def _hosts_asked(self, parse_id: str) -> set[str]:
        """The hosts that a parse's exchanges were sent to. An arm can have moved since the manifest was written."""
        keys = [key for key in self._store.keys(layout.exchange(self._run_id, parse_id, "")) if key.endswith(".gz")]
        entries = (json.loads(line) for key in keys for line in gzip.decompress(self._store.get(key)).splitlines())
        return {entry["host"] for entry in entries if entry.get("method") in ("POST", "PUT")}


def remove_from_pushed(store: Store, pushed: PushedDataset, gone: set[str]) -> None:
    """Rewrites a pushed dataset without these documents. It keeps its location, so that a schedule goes on with it."""
    parts = [part for part in pushed.parts if _remove_from_part(pushed.suite, part, gone)]
    key = layout.dataset(pushed.name, pushed.version)
    if not parts:
        store.delete(key)
        return
    left = PushedDataset()
    left.CopyFrom(pushed)
    del left.parts[:]
    left.parts.extend(parts)
    store.put(key, codec.encode(left))


def _remove_from_part(suite: str, part: PushedPart, gone: set[str]) -> bool:
    """Removes the documents from one split, and returns whether any is left.

    A document without a case stays listed, so that a later purge finds it.
    """
    dataset = part.dataset
    documents = [document for document in dataset.documents if document.id not in gone]
    if len(documents) in (0, len(dataset.documents)):
        return bool(documents)
    documents_of = find_suite(suite).documents_of
    part.cases[:] = [text for text in part.cases if gone.isdisjoint(documents_of(json.loads(text)))]
    cases = [json.loads(text) for text in part.cases]
    for index in reversed(range(len(dataset.documents))):
        if dataset.documents[index].id in gone:
            del dataset.documents[index]
    dataset.case_ids[:] = [case["id"] for case in cases]
    dataset.digest = digest_of(cases, dataset.documents)
    dataset.notices[:] = dict.fromkeys([*dataset.notices, _NOTICE])
    return True
