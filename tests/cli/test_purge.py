import gzip
import itertools
import json
import os
import re
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from minio.versioningconfig import VersioningConfig

from parsefleet.errors import UnavailableError
from parsefleet.store import open_store
from parsefleet.store.folder import FolderStore
from parsefleet.v1.scorer_pb2 import PurgeRequest
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.board.build import build_board
from tests.support import pdfs
from tests.support.commands import by_arm, read_rows, write_rows
from tests.support.minio import Bucket
from tests.support.model_standin import MODELS
from tests.support.needs import wait_for
from tests.support.standin import Reply

MARKER = "Zanzibar7391"
NDA = "mutual-nda"
CAP = ("--max-cost-usd", 50)


def contents(store):
    objects = {key: store.get(key) for key in store.keys("")}
    return {key: gzip.decompress(data) if key.endswith(".gz") else data for key, data in objects.items()}


def holding_the_marker(store):
    """The kinds of object that do."""
    marked = (key for key, data in contents(store).items() if MARKER.encode() in data)
    return {re.match(r"(?:runs/[^/]+/)?([a-z]+)", key)[1] for key in marked}


@pytest.fixture
def marked(dataset):
    """One document has the marker in its PDF, its views and its questions."""
    pdf = dataset / f"documents/{NDA}.pdf"
    pdf.write_bytes(pdfs.lengthened(pdf.read_bytes(), MARKER) + f"% {MARKER}\n%%EOF\n".encode())
    for view in dataset.glob(f"views/{NDA}.*"):
        view.write_text(f"{view.read_text('utf-8')}\n\n{MARKER}\n", "utf-8")
    rows = read_rows(dataset)
    write_rows(dataset, [row | {"answer_detail": MARKER} if NDA in row["documents"] else row for row in rows])
    return dataset


@pytest.mark.parametrize("kind", ["folder", "minio"])
def test_a_purged_document_leaves_no_text_and_the_rest_of_the_run_stands(
    parsefleet, marked, vendor, model, request, kind
):
    location = request.getfixturevalue("s3_location") if kind == "minio" else str(parsefleet.store)
    parsefleet.environment["PARSEFLEET_STORE"] = location
    store, standin = open_store(location), vendor("mistral-ocr")

    def quoting_vendor(request):
        reply = standin.submit(request)
        if len(reply["pages"]) == 3:
            reply["pages"][0]["markdown"] += f" {MARKER}"
        return Reply(reply)

    def quoting_model(call):
        if MARKER not in call.prompt:
            return None
        return model.usual(call).replace("So.", MARKER) if call.is_judging else f"It says {MARKER}."

    standin.intercept, model.intercept = quoting_vendor, quoting_model
    run = ("run", "--dataset", marked, "--arms", "oracle,strike,mistral-ocr", *MODELS, *CAP)
    before = parsefleet.json(*run, "--run-id", "r", "--cases")
    parsefleet(*run, "--run-id", "copy", "--reuse", "r")
    assert holding_the_marker(store) >= {"documents", "cases", "texts", "exchanges", "answers", "verdicts"}
    spend, untouched = parsefleet.json("spend"), contents(store)

    command = ("purge", "--document", marked / f"documents/{NDA}.pdf")
    told = parsefleet.json(*command, "--dry-run")
    assert contents(store) == untouched
    hosts = {run["run_id"]: {(one["host"], one["sent_by"]) for one in run["recipients"]} for run in told["runs"]}
    vendor_host, model_host = (one.url.removeprefix("http://") for one in (standin, model))
    assert hosts == {
        "copy": set(),
        "r": {(vendor_host, "mistral-ocr"), (model_host, "the reader"), (model_host, "the judge")},
    }
    assert f"{vendor_host}, by mistral-ocr" in parsefleet(*command).stdout
    assert holding_the_marker(store) == set()
    assert parsefleet.json("spend") == spend
    assert parsefleet.json(*command)["runs"] == told["runs"]

    calls = (len(standin.requests), len(model.calls))
    after = parsefleet.json("run", "--run-id", "r", "--cases")
    gone = {row["id"] for row in read_rows(marked) if NDA in row["documents"]}
    kept = [case for case in before["cases"] if case["id"] not in gone]
    assert sorted(map(json.dumps, after["cases"])) == sorted(map(json.dumps, kept))
    assert (after["status"], after["spend"], (len(standin.requests), len(model.calls))) == (
        "complete",
        before["spend"],
        calls,
    )
    assert any("Purged" in notice for notice in after["notices"])
    assert "would bring them back" in parsefleet.refused(*run, "--run-id", "r")
    assert holding_the_marker(store) == set()

    again = parsefleet.json(*run, "--reuse", "r")  # A purged record is never served.
    assert (len(standin.jobs), by_arm(again)["oracle"]["score"]) == (8, by_arm(before)["oracle"]["score"])


def test_a_run_takes_only_the_files_that_no_other_needs(parsefleet, marked, vendor):
    store, standin = FolderStore(parsefleet.store), vendor("reducto")
    for run_id in ("a", "b"):
        parsefleet("run", "--dataset", marked, "--arms", "reducto,strike", *CAP, "--run-id", run_id)
    parsefleet("purge", "--run", "a")
    assert "only its spend is left" in parsefleet.refused("report", "a")
    assert "only its spend is left" in parsefleet.refused("run", "--dataset", marked, "--run-id", "a")
    assert parsefleet.json("report", "b")["ranking"][0]["strike_recall"] == 1
    today = datetime.now(UTC)
    assert parsefleet.json("purge", "--before", f"{today - timedelta(days=1):%Y-%m-%d}")["runs"] == []
    parsefleet("purge", "--before", f"{today + timedelta(days=1):%Y-%m-%d}")
    assert (holding_the_marker(store), store.keys("documents/")) == (set(), [])
    assert b"Confidential" not in b"".join(contents(store).values())
    assert [run["status"] for run in parsefleet.json("runs")["runs"]] == ["purged", "purged"]
    assert parsefleet.json("spend")["total_usd"] == pytest.approx(standin.billed_usd)


def test_a_dataset_goes_from_every_run_and_a_mistake_removes_nothing(parsefleet, marked):
    store = FolderStore(parsefleet.store)
    parsefleet("run", "--dataset", marked, "--arms", "strike")
    parsefleet("parse", marked / f"documents/{NDA}.pdf", "--run-id", "single")
    untouched = contents(store)
    for wrong in (
        (),
        ("--run", ""),
        ("--run", "none"),
        ("--document", "nda"),
        ("--dataset", "."),
        ("--before", "2999-01-01"),
    ):
        parsefleet.refused("purge", *wrong)
    assert contents(store) == untouched
    assert [run["whole"] for run in parsefleet.json("purge", "--dataset", "dataset/")["runs"]] == [True, True]
    assert (holding_the_marker(store), store.keys("documents/")) == (set(), [])


def test_other_documents_keep_their_parses(parsefleet, marked):
    pair = {"documents": [NDA, "office-lease"], "pdf": [f"documents/{NDA}.pdf", "documents/office-lease.pdf"]}
    write_rows(marked, [row | pair if "office-lease" in row["documents"] else row for row in read_rows(marked)])
    parsefleet("run", "--dataset", marked, "--arms", "strike", "--run-id", "r")
    nda = shutil.copy(marked / f"documents/{NDA}.pdf", parsefleet.folder / "kept.pdf")
    for run_id, source in (("one", nda), ("two", marked / "documents/supply-agreement.pdf")):
        parsefleet("parse", shutil.copy(source, parsefleet.folder / "contract.pdf"), "--run-id", run_id)
    assert [run["run_id"] for run in parsefleet.json("purge", "--document", nda)["runs"]] == ["one", "r"]
    assert sum(record["attempt"]["purged"] for record in parsefleet.records("r", "parses")) == 1
    assert parsefleet.json("run", "--run-id", "r")["status"] == "complete"


def test_a_running_run_is_not_purged(parsefleet, marked, vendor):
    standin = vendor("reducto")
    standin.finishing.clear()
    run = parsefleet.start("run", "--dataset", marked, "--arms", "reducto", *CAP, "--run-id", "r")
    wait_for(lambda: standin.jobs)
    assert "r is running" in parsefleet.refused("purge", "--document", NDA)
    standin.finishing.set()
    run.finish()
    assert parsefleet.json("report", "r")["dataset"]["documents"] == 7


def test_a_purge_that_is_cut_off_at_any_step_is_finished_by_the_next(parsefleet, marked, tmp_path):
    parsefleet("run", "--dataset", marked, "--arms", "oracle,strike", "--run-id", "r")
    request, others = PurgeRequest(document_id=NDA), sum(NDA not in row["documents"] for row in read_rows(marked))

    class Failing(FolderStore):
        def step(self):
            self.steps_left -= 1
            if self.steps_left < 0:
                raise UnavailableError("Down.")

        def put(self, key, data):
            self.step()
            super().put(key, data)

        def delete(self, key):
            self.step()
            super().delete(key)

    for steps in itertools.count():
        folder = shutil.copytree(parsefleet.store, tmp_path / f"copy-{steps}")
        failing = Failing(folder)
        failing.steps_left = steps
        try:
            purge(failing, request)
        except UnavailableError:
            purge(FolderStore(folder), request)
        assert holding_the_marker(failing) == set()
        assert {row["n"] for row in build_board(failing, "r").report["ranking"]} == {others}
        if failing.steps_left >= 0:
            break
    assert steps > 8


def versions_with_the_marker(bucket):
    def text(version):
        data = bucket.read(version)
        return gzip.decompress(data) if version.object_name.endswith(".gz") else data

    return [version for version in bucket.versions() if MARKER.encode() in text(version)]


def keys_of(versions):
    return {version.object_name.removeprefix("team/ours/") for version in versions}


@pytest.fixture
def versioned(parsefleet, minio):
    bucket = Bucket(minio)
    bucket.client.set_bucket_versioning(bucket.name, VersioningConfig("Enabled"))
    parsefleet.environment = minio | {"PARSEFLEET_STORE": bucket.location}
    return bucket


@pytest.mark.parametrize("versioning", ["Enabled", "Suspended"])
def test_a_bucket_with_versioning_keeps_no_version_of_a_purged_document(parsefleet, marked, versioned, versioning):
    parsefleet("dataset", "push", marked)
    parsefleet("run", "--dataset", marked, "--arms", "oracle,strike", "--run-id", "r")
    versioned.client.set_bucket_versioning(versioned.name, VersioningConfig(versioning))
    assert versions_with_the_marker(versioned)
    parsefleet("purge", "--document", NDA)
    assert keys_of(versions_with_the_marker(versioned)) == set()
    others = sum(NDA not in row["documents"] for row in read_rows(marked))
    assert {row["n"] for row in parsefleet.json("report", "r")["ranking"]} == {others}


def test_locked_versions_are_named_and_the_same_purge_erases_them_once_they_are_free(parsefleet, marked, minio):
    bucket = Bucket(minio, object_lock=True)
    parsefleet.environment = minio | {"PARSEFLEET_STORE": bucket.location}
    parsefleet("dataset", "push", marked)
    locked = versions_with_the_marker(bucket)
    for version in locked:
        bucket.client.enable_object_legal_hold(bucket.name, version.object_name, version.version_id)
    command = ("purge", "--dataset", marked)
    said = parsefleet(*command, exit_code=1).stderr
    assert all(key in said for key in keys_of(locked))
    assert set(parsefleet.json(*command, exit_code=1)["keys_left"]) == keys_of(locked)
    assert parsefleet.json("dataset", "list")["datasets"] == []  # No locked version has become the object again.
    parsefleet.refused("purge", "--dataset", "a-typing-error")

    for version in locked:
        bucket.client.disable_object_legal_hold(bucket.name, version.object_name, version.version_id)
    assert "Nothing of it is left" in parsefleet(*command).stdout
    assert versions_with_the_marker(bucket) == []


def test_versions_that_the_key_may_not_erase_are_named(parsefleet, marked, versioned):
    rights = ("s3:ListBucketVersions", "s3:DeleteObjectVersion")
    parsefleet("run", "--dataset", marked, "--arms", "oracle", "--run-id", "r")
    parsefleet.environment |= versioned.limited_user(*rights, denied=["s3:DeleteObjectVersion"])
    named = parsefleet.json("purge", "--run", "r", exit_code=1)["keys_left"]
    left = keys_of(versions_with_the_marker(versioned))
    assert left
    assert left <= set(named)
    parsefleet.environment |= versioned.limited_user(*rights)
    parsefleet("purge", "--run", "r")
    assert versions_with_the_marker(versioned) == []


def test_a_file_that_a_writer_has_only_just_left_half_written_is_removed(parsefleet, marked):
    parsefleet("dataset", "push", marked)
    partial = parsefleet.store / "documents/.killed.partial"
    partial.write_text(MARKER)
    os.utime(partial, (time.time() - 16,) * 2)
    purge(FolderStore(parsefleet.store), PurgeRequest(document_id=NDA))
    assert not partial.exists()


def test_clearing_out_runs_does_not_take_a_baseline_by_accident(parsefleet, marked):
    parsefleet("run", "--dataset", marked, "--arms", "oracle", "--run-id", "r")
    parsefleet("baseline", "set", "monthly", "r", "--reason", "The first.")
    untouched = contents(FolderStore(parsefleet.store))
    assert "r is the baseline monthly" in parsefleet.refused("purge", "--run", "r")
    assert contents(FolderStore(parsefleet.store)) == untouched
    assert "monthly. Its gate is left with fewer cases" in parsefleet("purge", "--document", NDA).stdout
    assert "nothing to compare with" in parsefleet("purge", "--run", "r", "--include-baselines").stdout
    parsefleet("purge", "--run", "r")
