"""Counts the strikes of all a run's parses. Much text is shared out among worker processes."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from parsefleet import limits, userfiles
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.workers import Workers
from parsefleet_suites.redline import strikes
from parsefleet_suites.redline.strikes import StrikeCounts
from parsefleet_suites.redline.work import Work

_WORTH_WORKERS_BYTES = 30 * limits.MB  # Less is counted before they would have started.
_FETCHING_THREADS = 2  # Beside one for each worker, so that none waits for the store. Each holds a document's parses.


@dataclass(frozen=True)
class Measured:
    """One document."""

    by_arm: dict[str, StrikeCounts]
    """Over all repeats."""
    passages: int


@contextlib.contextmanager
def measuring(work: Work, records: RunRecords, strict: bool) -> Iterator[Callable[[], dict[str, Measured]]]:
    """Starts the count, and yields what waits for it. That gives each document that has an oracle view."""
    documents = [document for document in work.document_ids if (document, "oracle") in work.files]
    measure = partial(_measure, work, records, strict)
    if sum(parse.text_bytes for parse in records.parses.values()) < _WORTH_WORKERS_BYTES:
        yield lambda: {document: measure(None, document) for document in documents}
        return
    workers = Workers(timeout_seconds=None)  # A limit would leave a run that is paid for without its board.
    with ThreadPoolExecutor(workers.count + _FETCHING_THREADS) as pool, contextlib.closing(workers):
        counts = {document: pool.submit(measure, workers, document) for document in documents}
        try:
            yield lambda: {document: count.result() for document, count in counts.items()}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _measure(work: Work, records: RunRecords, strict: bool, workers: Workers | None, document: str) -> Measured:
    file = work.files[document, "oracle"]
    view = userfiles.decode(records.document(file.sha256), file.path)
    counted = {
        arm.name: [
            parse.text_sha256
            for repeat in work.repeats(arm)
            if (parse := records.parses.get(work.parses[arm.name, document, repeat].id)) is not None
            and (succeeded(parse) or (strict and is_result(parse)))
        ]
        for arm in work.manifest.arms
    }
    names = list(dict.fromkeys(name for own in counted.values() for name in own))
    count = partial(strikes.measure, [records.text(name) if name else "" for name in names])  # A failure has no text.
    counts, passages = workers.run(count, view).result if workers else count(view)
    by_text = dict(zip(names, counts, strict=True))
    return Measured({arm: sum(map(by_text.__getitem__, own), StrikeCounts()) for arm, own in counted.items()}, passages)
