"""A large run's scores and evidence are kept. They must say what the records say, and go when those change."""

import gzip
import shutil
from dataclasses import dataclass

import pytest

from parsefleet.errors import UnavailableError
from parsefleet.records import cache, listing
from parsefleet.records.runs import RunRecords
from parsefleet.store.folder import FolderStore
from parsefleet.v1.scorer_pb2 import PublishRequest, PurgeRequest, ReportRequest
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.score_archive import UnsupportedValueError, read_archive, write_archive
from parsefleet_scorer.bundles.publish import bundle_files
from parsefleet_scorer.reports.run import run_report
from parsefleet_suites.suite import About, CaseScore, LazyList
from tests.support.explorer import evidence_of
from tests.support.released import RUNS, count_every_run_as_large, released_store


@pytest.fixture
def store(tmp_path, monkeypatch):
    count_every_run_as_large(monkeypatch)
    return released_store(tmp_path)


@pytest.fixture
def run(tmp_path):
    return tmp_path / ".parsefleet/runs/paid"


@pytest.fixture
def scorings(monkeypatch):
    """Gets an entry each time that a run's records are all read."""
    seen, read_all = [], RunRecords.read_all
    monkeypatch.setattr(RunRecords, "read_all", lambda records: seen.append(1) or read_all(records))
    return seen


def report(store, run_id="paid", **more):
    return run_report(store, ReportRequest(**{"run_id": run_id, "format": "json", "cases": True} | more))


def test_an_archive_gives_back_what_it_was_given():
    about = About("half a pair: \ud83d", tags={"Tag": ("a", "b")})
    odd = {"\0": "lazy", "of": {1: {2.0}, (3, "x"): frozenset("y")}, "whole": 1, "real": 1.0, "list": [(), []]}
    cases = [
        CaseScore(f"{n}", "c", n / 7, fields=odd | {"n": LazyList(str, range(n))}, about=about) for n in (0, 600, 5)
    ]
    back = read_archive(write_archive(cases))
    assert [list(case.fields.pop("n")) for case in back] == [list(case.fields.pop("n")) for case in cases]
    assert repr(back) == repr(cases)
    assert back[0].about is back[2].about


def test_an_archive_refuses_a_class_that_only_shares_a_name():
    with pytest.raises(UnsupportedValueError):
        write_archive([dataclass(type("About", (), {}))()])


def test_kept_scores_give_every_suites_reports_byte_for_byte(tmp_path, monkeypatch, scorings):
    store = released_store(tmp_path)
    asked = [{"run_id": run_id, "format": format_} for run_id in RUNS for format_ in ("json", "csv")]
    asked += [{"run_id": run_id, "format": "html", "private": True} for run_id in RUNS]
    asked += [{"scoring": "strict"}, {"scoring": "compatible"}, {"margin": 0.4, "monthly_pages": 777}]
    afresh = [report(store, **request) for request in asked]
    assert not list(tmp_path.rglob("_cache"))
    count_every_run_as_large(monkeypatch)
    scorings.clear()
    assert [report(store, **request) for request in asked] == afresh
    assert len(scorings) == len(RUNS) + 1  # One run is scored in both modes.


def test_a_new_price_needs_no_new_scoring(store, tmp_path, monkeypatch, scorings):
    arm = build_board(store, "docfail").arm_names[0]
    (tmp_path / "prices.yaml").write_text(f"arms: {{{arm}: {{usd_per_page: 0.002}}}}")
    monkeypatch.setenv("PARSEFLEET_PRICES", str(tmp_path / "prices.yaml"))
    assert build_board(store, "docfail").rows[arm]["usd_per_1k_pages"] == pytest.approx(2)
    assert len(scorings) == 1


def change_verdicts(run):
    for chunk in run.glob("verdicts/*/*"):
        chunk.write_bytes(gzip.compress(gzip.decompress(chunk.read_bytes()).replace(b"_CORRECT", b"_STALE")))


def change_cases(run):
    (cases,) = run.glob("cases-*")
    cases.write_text(cases.read_text().replace('"task_type": "', '"task_type": "new '))


@pytest.mark.parametrize("change", [change_verdicts, change_cases, lambda run: shutil.rmtree(run / "answers")])
def test_a_change_to_the_run_reaches_its_report(store, run, monkeypatch, change):
    monkeypatch.setattr(cache, "MANY_CHUNKS", 1)  # So that it has packs too.
    before = report(store)
    assert {"scores", "verdicts"} <= {copy.name.replace("-", ".").partition(".")[0] for copy in run.glob("_cache/*")}
    change(run)
    after = report(store)
    shutil.rmtree(run / "_cache")
    assert before != after == report(store)


def add_chunk(run, writer=None):
    last = max(run.glob("answers/*/*"))
    folder = run / "answers" / writer if writer else last.parent
    folder.mkdir(exist_ok=True)
    shutil.copy(last, folder / "00009999.jsonl.gz")


@pytest.mark.parametrize(
    "change",
    [
        add_chunk,
        lambda run: add_chunk(run, "another"),
        lambda run: min(run.glob("answers/*/*")).unlink(),
        lambda run: max(run.glob("verdicts/*/*")).unlink(),
        lambda run: shutil.rmtree(run / "answers"),
        lambda run: (run / "state.json").unlink(),
    ],
)
def test_a_kept_listing_is_used_until_the_run_changes(store, run, monkeypatch, change):
    monkeypatch.setattr(listing, "MANY_TO_LIST", 1)
    listed, take = [], listing.take_snapshot
    monkeypatch.setattr(listing, "take_snapshot", lambda *given: listed.append(1) or take(*given))
    assert listing.recall_snapshot(store, "paid") == listing.recall_snapshot(store, "paid") == take(store, "paid")
    assert len(listed) == 1
    change(run)
    assert listing.recall_snapshot(store, "paid") == take(store, "paid")
    assert len(listed) == 2


@pytest.mark.parametrize("part", ["_source_digest", "_installed"])
def test_other_code_scores_again(store, monkeypatch, scorings, part):
    report(store), report(store)
    monkeypatch.setattr(cache, part, lambda *_: "other")
    report(store)
    assert len(scorings) == 2


def test_kept_evidence_gives_the_same_file_but_a_failed_picture_is_not_kept(store, run, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", "0.5")
    read_document = RunRecords.document

    def away_for_pdfs(records, sha256):
        if (content := read_document(records, sha256)).startswith(b"%PDF"):
            raise UnavailableError("The store is away.")
        return content

    def html():
        return report(store, format="html", cases=False).decode()

    with monkeypatch.context() as patch:
        patch.setattr(RunRecords, "document", away_for_pdfs)
        assert "The store is away." in evidence_of(html())[0]["spots"][0]["note"]
    made = evidence_of(html())
    assert made[0]["spots"][0]["picture"]
    monkeypatch.setattr(RunRecords, "document", away_for_pdfs)
    assert evidence_of(html()) == made
    change_verdicts(run)
    assert "correct" not in {
        o["verdict"] for case in evidence_of(html()) for arm in case["arms"] for o in arm["outcomes"]
    }


def test_no_copy_enters_a_bundle_or_outlives_a_purge(store, run, tmp_path):
    board = build_board(store, "paid")
    assert list(run.glob("_cache/*"))
    assert not [path for path, _ in bundle_files(store, PublishRequest(run_ids=["paid"])) if "_cache" in path]
    bundle = FolderStore(tmp_path / "full")
    report(bundle)
    assert not list((tmp_path / "full").rglob("_cache"))

    purge(store, PurgeRequest(document_id=board.manifest.dataset.documents[0].id))
    assert build_board(store, "paid").report["dataset"]["cases"] < board.report["dataset"]["cases"]
    assert not list(run.glob("_cache/*"))


def test_scores_that_are_planted_in_a_bundle_are_not_read(store, run, tmp_path, scorings):
    report(store)
    (tmp_path / ".parsefleet/store.json").unlink()  # All that tells this store from a bundle.
    report(store)
    assert len(scorings) == 2
