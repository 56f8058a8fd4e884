"""Counts the strikes of all a run's parses. Much text is shared out among worker processes."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from parsefleet import limits
from parsefleet.formats import userfiles
from parsefleet.processes.workers import Workers
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.v1.run_pb2 import Document
from parsefleet_suites.redline import strikes
from parsefleet_suites.redline.strikes import StrikeCounts
from parsefleet_suites.redline.units import Work

_WORTH_WORKERS_BYTES = 30 * limits.MB  # Less is counted before they would have started.
_FETCHING_THREADS = 2  # Beside one for each worker, so that none waits for the store. Each holds a document's parses.


@dataclass(frozen=True)
class DocumentStrikes:
    """The counts for one document."""

    by_arm: dict[str, StrikeCounts]
    """Over all repeats."""
    passages: int


@contextlib.contextmanager
def counting_strikes(
    work: Work, records: RunRecords, strict: bool
) -> Iterator[Callable[[], dict[str, DocumentStrikes]]]:
    """Starts the count, and yields a function that waits for it and returns each document that has an oracle view."""
    views = {document: view for document in work.document_ids if (view := work.files.get((document, "oracle")))}
    texts = {document: _counted_texts(work, records, strict, document) for document in views}

    def measure(workers: Workers | None, document: str) -> DocumentStrikes:
        return _measure(records, views[document], texts[document], workers)

    if sum(parse.text_bytes for parse in records.parses.values()) < _WORTH_WORKERS_BYTES:
        yield lambda: {document: measure(None, document) for document in views}
        return
    workers = Workers(timeout_seconds=None)  # A limit would leave a run that is paid for without its board.
    with ThreadPoolExecutor(workers.count + _FETCHING_THREADS) as pool, contextlib.closing(workers):
        counts = {document: pool.submit(measure, workers, document) for document in views}
        try:
            yield lambda: {document: count.result() for document, count in counts.items()}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _counted_texts(work: Work, records: RunRecords, strict: bool, document: str) -> dict[str, list[str]]:
    """Returns, by arm, the hashes of a document's parses that count. A failure's is empty."""
    return {
        arm.name: [
            parse.text_sha256
            for repeat in work.repeats(arm)
            if (parse := records.parses.get(work.parses[arm.name, document, repeat].id)) is not None
            and (succeeded(parse) or (strict and is_result(parse)))
        ]
        for arm in work.arms
    }


def _measure(
    records: RunRecords, file: Document, texts: dict[str, list[str]], workers: Workers | None
) -> DocumentStrikes:
    view = userfiles.decode(records.document(file.sha256), file.path)
    names = list(dict.fromkeys(name for hashes in texts.values() for name in hashes))
    count = partial(strikes.measure, [records.text(name) if name else "" for name in names])
    counts, passages = workers.run(count, view).result if workers else count(view)
    by_text = dict(zip(names, counts, strict=True))
    return DocumentStrikes(
        {arm: sum(map(by_text.__getitem__, hashes), StrikeCounts()) for arm, hashes in texts.items()}, passages
    )
