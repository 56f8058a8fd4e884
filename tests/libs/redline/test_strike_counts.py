from parsefleet.processes.workers import Workers
from parsefleet.records.runs import RunRecords, read_run
from parsefleet.store.folder import FolderStore
from parsefleet_suites.redline import strike_counts
from parsefleet_suites.redline.scoring import score
from tests.support.samples import SAMPLE_DATASET


def test_workers_count_the_same_strikes_however_long_they_take(parsefleet, monkeypatch):
    parsefleet("run", "--dataset", SAMPLE_DATASET, "--smoke", "--arms", "oracle,blind", "--run-id", "r")
    store = FolderStore(parsefleet.store)
    run, records = read_run(store, "r"), RunRecords(store, "r")
    alone = score(run, records, "strict")
    assert [arm.columns["strike_recall"] for arm in alone.arms] == [1, 0]

    sent, send = [], Workers.run
    monkeypatch.setattr(Workers, "run", lambda *arguments: sent.append(1) or send(*arguments))
    monkeypatch.setattr(Workers.__init__, "__defaults__", (None, 0))  # The limit for a PDF, at once.
    monkeypatch.setattr(strike_counts, "_WORTH_WORKERS_BYTES", 0)
    assert score(run, records, "strict") == alone
    assert sent
