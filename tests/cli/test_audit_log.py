"""Each act, done as a user would, is in the audit log. One that cannot be recorded does not happen."""

import csv
import io
import json
import shutil
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import grpc
import pytest

from parsefleet import audit_log
from parsefleet.errors import InputError, UnavailableError
from parsefleet.rpc import grants
from parsefleet.rpc.callers import Caller, Credential, Role
from parsefleet.store import codec, layout
from parsefleet.store.folder import FolderStore
from parsefleet.v1.audit_log_pb2 import AuditRecord
from parsefleet.v1.scorer_pb2 import LaunchRunRequest, ListAuditRecordsRequest, PurgeRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api import cluster
from parsefleet_api.locations import ask_scorer
from parsefleet_jobs.planning.spec import Spec
from parsefleet_scorer.admin.audit_log import find_records, pack_days
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.admin.runs import cancel
from tests.support.commands import Parsefleet, read_rows, write_rows
from tests.support.folders import make_folder
from tests.support.quiet import Quiet
from tests.support.samples import SAMPLE_DATASET

TOKEN = "opens-every-service"


def acts(store, **filters):
    records = find_records(FolderStore(store), ListAuditRecordsRequest(**filters))
    return [(record.act, record.outcome, record.object) for record in records]


@pytest.fixture(scope="module")
def stored_run(tmp_path_factory):
    command = Parsefleet(tmp_path_factory.mktemp("audited"))
    dataset = shutil.copytree(SAMPLE_DATASET, command.folder / "ours")
    write_rows(dataset, read_rows(dataset)[:2])
    command.environment["PARSEFLEET_CALLER"] = "=ana"
    command("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "r", "--team", "red", "--max-cost-usd", 1)
    return command


@pytest.fixture
def store(stored_run, parsefleet):
    return shutil.copytree(stored_run.store, parsefleet.store)


def test_each_act_is_named_and_outlives_a_purge(parsefleet, stored_run, store):
    parsefleet.environment["PARSEFLEET_CALLER"] = "ben"
    state = json.loads((store / "runs/r/state.json").read_text())
    (store / "runs/r/state.json").write_text(json.dumps(state | {"status": "RUN_STATUS_UNFINISHED"}))
    parsefleet("cancel", "r")
    parsefleet("run", "--run-id", "r", "--max-cost-usd", 2)
    parsefleet("report", "r", "--private")
    parsefleet("report", "r", "--cases")
    parsefleet("publish", "r", "--out", "bundle")
    parsefleet("import", "bundle", "--run-id", "theirs")
    parsefleet("dataset", "push", stored_run.folder / "ours")
    parsefleet("baseline", "set", "monthly", "r", "--reason", "Clause 7 is right now.")
    parsefleet.refused("export", "none", "--out", "nothing")
    document = read_rows(stored_run.folder / "ours")[0]["documents"][0]
    parsefleet("purge", "--document", document, "--dry-run")
    parsefleet("purge", "--dataset", stored_run.folder / "ours")

    records = parsefleet.json("audit-log")["records"]
    assert [(one["who"], one["act"], one["run_ids"], one["object"].partition("@")[0]) for one in records] == [
        ("=ana", "submitted", ["r"], ""),
        ("ben", "cancelled", ["r"], ""),
        ("ben", "resumed", ["r"], ""),
        ("ben", "exported", ["r"], "report with cases"),
        ("ben", "published", ["r"], "bundle"),
        ("ben", "imported", ["theirs"], "bundle"),
        ("ben", "pushed", [], "store://ours"),
        ("ben", "moved-baseline", ["r"], "baseline monthly"),
        ("ben", "purged", ["r", "theirs"], "dataset ours"),
    ]
    assert {(one["outcome"], one["role"], one["identified_by"]) for one in records} == {("done", "admin", "none")}
    assert "cap $2.00, from $1.00" in parsefleet("audit-log", "--act", "resumed", "--team", "Red").stdout
    (row,) = csv.DictReader(io.StringIO(parsefleet("audit-log", "--who", "=ana", "--format", "csv").stdout))
    assert (row["who"], row["teams"], row["max_cost_usd"]) == ("'=ana", "red", "1.0")
    stored = [json.loads(file.read_text()) for file in (store / "audit-log").rglob("*.json")]
    assert {one["id"] for one in stored} == {one["id"] for one in records}
    assert not any(word in str(stored) for word in ("Clause 7", document, str(stored_run.folder)))
    assert not (parsefleet.folder / "bundle/audit-log").exists()

    parsefleet("report", "r", "--cases", "--store", "bundle")
    assert not (parsefleet.folder / "bundle/audit-log").exists()


def test_a_review_and_an_export_are_named_but_not_each_picture(parsefleet, tmp_path):
    folder, file = make_folder(tmp_path, documents=2), tmp_path / "items.jsonl"
    parsefleet("score", *folder.flags, "--run-id", "r")
    parsefleet("review", "r", "--export", file, "--count", 4, "--pictures")
    items = [json.loads(line) for line in file.read_text().splitlines()]
    file.write_text("".join(json.dumps(item | {"answer": "yes"}) + "\n" for item in items))
    parsefleet("review", "r", "--import", file)
    parsefleet("export", "r", "--out", "checks")
    assert acts(parsefleet.store)[1:] == [
        ("exported", "done", "review items"),
        ("exported", "done", "pictures of review items"),
        ("reviewed", "done", "answers in a file"),
        ("exported", "done", "outputs"),
    ]


def test_a_refusal_by_role_is_named_and_only_an_admin_reads_the_log(parsefleet, store):
    parsefleet.environment["PARSEFLEET_TOKEN"] = TOKEN
    log = parsefleet.serve(["scorer"])["scorer"].started.err
    runner = Caller("cy", Role.RUNNER, ("blue",), credential=Credential.KUBERNETES, token_id="jti-1")
    parsefleet.environment["PARSEFLEET_TOKEN"] = grant = grants.sign(runner, time.time() + 3_600, TOKEN)
    parsefleet.refused("purge", "--run", "r")
    assert "needs the role admin" in parsefleet.refused("audit-log")

    first, second = find_records(FolderStore(store), ListAuditRecordsRequest(act="refused", team="blue"))
    assert (first.who, first.role, first.identified_by, first.token_id) == ("cy", "runner", "kubernetes", "jti-1")
    assert (first.object, first.run_ids, first.teams, second.object) == ("Purge", ["r"], ["red"], "ListAuditRecords")
    refused = next(line for line in map(json.loads, log.read_text().splitlines()) if line["event"] == "rpc_refused")
    assert (refused["caller"], refused["team"], refused["run_id"], refused["rpc"]) == ("cy", "blue", "r", "Purge")
    assert grant not in parsefleet.everything_written()


def test_a_refused_launch_names_its_run(parsefleet, store):
    parsefleet.environment["PARSEFLEET_TOKEN"] = TOKEN
    parsefleet.serve(["scorer"])
    headers = [("authorization", f"Bearer {grants.sign(Caller('cy', Role.VIEWER), time.time() + 3_600, TOKEN)}")]
    request = LaunchRunRequest(command=["run", "--max-cost-usd=9", "--run-id=r"])
    address = parsefleet.environment["PARSEFLEET_SCORER_ADDRESS"]
    with grpc.insecure_channel(address) as channel, pytest.raises(grpc.RpcError, match="needs the role runner"):
        ScorerServiceStub(channel).LaunchRun(request, metadata=headers)
    (record,) = find_records(FolderStore(store), ListAuditRecordsRequest(act="refused"))
    assert (record.object, record.run_ids, record.teams) == ("LaunchRun", ["r"], ["red"])


def test_a_job_is_recorded_as_a_job_and_a_cancel_says_if_it_stopped_no_run(store, monkeypatch):
    cancel(FolderStore(store), "r", job_deleted=True)
    monkeypatch.setenv("PARSEFLEET_JOB_TOKEN_FILE", "token")
    audit_log.record_act(FolderStore(store), "resumed", ["r"])
    _, cancelled, resumed = find_records(FolderStore(store), ListAuditRecordsRequest())
    assert (cancelled.role, cancelled.detail) == ("admin", "only its Job; no run was under way")
    assert (resumed.role, resumed.identified_by) == ("job", "job")


class Unwritable(FolderStore):
    """Takes nothing until something is deleted."""

    error = UnavailableError

    def put(self, key, data):
        if self.error:
            raise self.error("No room.")
        super().put(key, data)

    def delete(self, key):
        self.error = None if self.size(key) else self.error
        super().delete(key)


def test_a_full_disk_stops_an_act_but_not_a_purge_whose_record_comes_later(store):
    full = Unwritable(store)
    with pytest.raises(UnavailableError, match="Nothing was exported, since the audit log could not be written"):
        audit_log.record_act(full, "exported", ["r"], per_visit=True)
    with pytest.raises(UnavailableError), audit_log.recording(full, "pushed"):
        pytest.fail("It went ahead.")
    with audit_log.recording(full, "cancelled", ["r"]):
        pass
    purge(full, PurgeRequest(run_id="r"))
    audit_log.record_act(full, "exported", ["r"], per_visit=True)
    assert not full.keys("documents/")
    assert [act[:2] for act in acts(store)[1:]] == [("cancelled", "done"), ("purged", "done"), ("exported", "done")]


def test_a_read_only_store_can_be_read_and_the_record_goes_to_the_log(store, caplog):
    read_only = Unwritable(store)
    read_only.error = InputError
    audit_log.record_act(read_only, "exported", ["r"], object="outputs")
    assert caplog.records[0].fields["record"]["object"] == "outputs"
    with pytest.raises(InputError):
        audit_log.record_act(read_only, "resumed", ["r"])


def test_an_act_that_fails_or_is_cut_off_is_not_shown_as_done(tmp_path):
    store = FolderStore(tmp_path)
    with pytest.raises(UnavailableError), audit_log.recording(store, "purged"):
        raise UnavailableError("Down.")
    with audit_log.recording(store, "pushed"):
        assert acts(tmp_path) == [("purged", "failed", ""), ("pushed", "started", "")]


def test_old_days_are_read_from_packs_and_only_as_far_back_as_is_asked(tmp_path):
    class Counting(FolderStore):
        def get(self, key):
            read.append(key)
            return super().get(key)

    read, store, now = [], Counting(tmp_path), datetime.now(UTC)
    for number in range(60):
        record = AuditRecord(id=f"{number:02}", act="exported", outcome="done", who=f"é{number % 2}")
        record.time.FromDatetime(now - timedelta(days=5 + number // 3, microseconds=number))
        store.put(audit_log.key_of(record), codec.encode(record))
    pack_days(store)

    def found(**filters):
        read.clear()
        return [int(record.id) for record in find_records(store, ListAuditRecordsRequest(**filters))]

    assert (found(who="é1"), len(read)) == (list(range(59, 0, -2)), 20)
    assert (found(limit=4), len(read) < 10) == ([3, 2, 1, 0], True)
    assert found(since_time=now - timedelta(days=5, hours=1)) == [2, 1, 0]
    store.put(store.keys(layout.AUDIT_PACKS)[0], b"damaged")
    assert len(found()) == 60


@pytest.mark.parametrize(
    ("flags", "said"),
    [(("--act", "purge"), "Did you mean purged?"), (("--since", "6m"), "such as 12h"), (("--run", ""), "is empty")],
)
def test_a_bad_filter_is_named(parsefleet, flags, said):
    assert said in parsefleet.refused("audit-log", *flags)


def test_a_purge_by_age_spares_what_is_needed_and_does_nothing_twice(parsefleet, stored_run, store):
    parsefleet("baseline", "set", "monthly", "r", "--reason", "The first.")
    for run_id in ("old", "busy"):
        shutil.copytree(store / "runs/r", store / "runs" / run_id)
        manifest = json.loads((store / "runs/r/manifest.json").read_text())
        (store / "runs" / run_id / "manifest.json").write_text(json.dumps(manifest | {"run_id": run_id}))
    waiting = {"status": "RUN_STATUS_RUNNING", "wait": {}, "lease_seconds": 3_600}
    state = json.loads((store / "runs/r/state.json").read_text())
    (store / "runs/busy/state.json").write_text(json.dumps(state | waiting))
    parsefleet("dataset", "push", stored_run.folder / "ours")
    (pushed,) = (store / "datasets/ours").glob("*.json")
    shutil.copytree(pushed.parent, store / "datasets/unused")
    copy = json.loads(pushed.read_text()) | {"name": "unused"}
    (store / "datasets/unused" / pushed.name).write_text(json.dumps(copy))
    parsefleet.environment["PARSEFLEET_RETAIN"] = "store://ours store://not-yet"

    assert not purge(FolderStore(store), PurgeRequest(before_time=datetime.now(UTC) - timedelta(days=1))).runs
    done = parsefleet.json("purge", "--before", "0h")
    assert ([run["run_id"] for run in done["runs"]], done["datasets"]) == (["old"], [f"store://unused@{pushed.stem}"])
    assert done["spared"] == {
        "r": "it is the baseline monthly",
        "busy": "busy is waiting",
        f"store://ours@{pushed.stem}": "a schedule uses it",
    }
    assert done["file_count"] == 0
    assert "Nothing that old is left" in parsefleet("purge", "--before", "0h").stdout


def test_a_misspelt_team_uploads_nothing_and_a_purge_reaches_what_a_refused_run_left(stored_run, tmp_path, monkeypatch):
    async def refuse(scorer, release, run_id, words):
        raise InputError("Over the budget.")

    def submit(run_id, team):
        spec = Spec(dataset=str(stored_run.folder / "ours"), run_id=run_id, team=team)
        ask_scorer(str(tmp_path), cluster.submit, spec, SimpleNamespace(accounts=[]), Quiet())

    monkeypatch.setattr(cluster, "launch", refuse)
    monkeypatch.setenv("PARSEFLEET_TEAMS", "search=5")
    store = FolderStore(tmp_path)
    with pytest.raises(InputError, match="Did you mean search"):
        submit("a", "serch")
    assert not store.keys(layout.DOCUMENTS)
    for request in (PurgeRequest(run_id="a"), PurgeRequest(before_time=datetime.now(UTC) + timedelta(hours=1))):
        with pytest.raises(InputError, match="Over the budget"):
            submit("a", "Search")
        assert store.keys(layout.DOCUMENTS)
        purge(store, request)
        assert not store.keys(layout.DOCUMENTS) + store.keys(layout.DATASETS)
    assert find_records(store, ListAuditRecordsRequest(act="purged"))[0].run_ids == ["a"]
