"""What each role can do, by every RPC. The expectations here share nothing with the product's table."""

import asyncio
import re
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from parsefleet.errors import UnavailableError
from parsefleet.rpc import grants, session
from parsefleet.rpc.callers import Caller, Role
from parsefleet.rpc.client import Peer, RefusedError
from parsefleet.rpc.security import Access, private_folder
from parsefleet.rpc.server import serving
from parsefleet.store import layout
from parsefleet.store.folder import FolderStore
from parsefleet.v1.scorer_pb2 import PushFileRequest, SignInResponse
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.fleet import new_service
from tests.support.callers import METHODS, TOKEN, WEB_TOKEN, fleet_over, service_of
from tests.support.released import released_store

PEOPLE = {role: Caller("ann", Role(role)) for role in ("viewer", "reviewer", "analyst", "runner", "admin")}
PEOPLE["runner"] = replace(PEOPLE["runner"], teams=("legal",))
JOB = Caller("ann", Role.JOB, ("legal",), "own", baseline="monthly")
CALLERS = PEOPLE | {"web": WEB_TOKEN, "job": JOB, "shared": TOKEN}

BOARDS = {"DescribeScorer", "ListRuns", "GetRun", "GetSpend", "Report", "Explore", "Compare", "Gate"}
ANSWERING = {"GetReview", "NextItems", "DrawItem", "AnswerItem", "UndoAnswer"}
VIEWER = BOARDS | {"DescribeCaller", "SignIn"}
REVIEWER = VIEWER | ANSWERING | {"ImportAnswers"}
ANALYST = REVIEWER | {
    "Export",
    "Publish",
    "SampleAnswers",
    "Audit",
    "MakeBaselineFile",
    "ListBaselines",
    "ListDatasets",
}
RUNNER = ANALYST | {"LaunchRun", "CancelRun", "PushDataset", "PushFile", "ChooseModelItems"}
OF_NO_RUN = {"SignIn", "DescribeCaller", "DescribeScorer", "DescribeReader", "DescribeJudge", "ListArms"}
OF_NO_RUN |= {"RenderFormulas", "PrintWordFiles", "FreeSlots"}
WORK = {"Parse", "Extract", "Read", "Judge", "AskModel"}
OF_ITS_RUN = WORK | {"GetRun", "Report", "Gate", "MakeBaselineFile", "GetReview", "ChooseModelItems", "DrawModelItem"}
MAY_CALL = {
    "viewer": VIEWER,
    "reviewer": REVIEWER,
    "analyst": ANALYST,
    "runner": RUNNER,
    "admin": set(METHODS),
    "shared": set(METHODS),
    "web": BOARDS | ANSWERING | {"SignIn", "RecordRefusal"},
    "job": OF_NO_RUN | OF_ITS_RUN,
}

WRITES = {"Report.save", "Gate.save", "Gate.create_baseline", "Gate.can_rerun"}
OTHER_NAMES = {"AnswerItem.reviewer", "UndoAnswer.reviewer", "ImportAnswers.reviewer"}
MAY_NOT_SET = {
    "viewer": WRITES | {"Explore.part"},
    "reviewer": WRITES | OTHER_NAMES | {"Explore.part"},
    "analyst": WRITES | OTHER_NAMES,
    "runner": WRITES | OTHER_NAMES | {"ChooseModelItems.count", "CancelRun.job_deleted"},
    "web": WRITES
    | {f"Report.{field}" for field in ("scoring", "width", "margin", "scan_share", "place_flags")}
    | {f"Compare.{field}" for field in ("cases", "width", "margin")}
    | {f"Gate.{field}" for field in ("arms", "scoring", "width", "baseline_file", "for_log")},
    "job": {f"{name}.run_id" for name in OF_ITS_RUN - WORK}
    | {f"Report.{field}" for field in ("more_run_ids", "scoring", "margin", "scan_share", "private")}
    | {f"Gate.{field}" for field in ("baseline", "create_baseline", "arms", "scoring", "private")}
    | {"MakeBaselineFile.scoring", "GetReview.blind"},
}


@pytest.fixture
def call(monkeypatch):
    with fleet_over(None, monkeypatch) as call:
        yield call


def is_refused(reply):
    return reply.code in ("PERMISSION_DENIED", "UNAUTHENTICATED")


def about(name, run_id, **more):
    """The fields with which a request names this run."""
    if name == "Extract":
        return {"work": {"run_id": run_id} | more}
    return {"run_id": run_id} | more if "run_id" in METHODS[name].input_type.fields_by_name else {}


def some_value(field):
    if field.message_type:
        is_map = field.message_type.GetOptions().map_entry
        return {"other": 1} if is_map else [{}] if field.is_repeated else {}
    value = {field.TYPE_STRING: "other", field.TYPE_BYTES: b"other", field.TYPE_BOOL: True}.get(field.type, 1)
    return [value] if field.is_repeated else value


def test_each_role_may_make_these_calls_and_no_others(call):
    for role, caller in CALLERS.items():
        served = {name for name in METHODS if not is_refused(call(caller, name, **about(name, "own")))}
        assert served == MAY_CALL[role], role


def test_each_role_may_set_every_field_of_its_calls_to_the_scorer_but_these(call):
    for role, forbidden in MAY_NOT_SET.items():
        refused = {
            f"{name}.{field.name}"
            for name in MAY_CALL[role]
            for field in METHODS[name].input_type.fields
            if service_of(name) == "scorer"
            and is_refused(call(CALLERS[role], name, **about(name, "own") | {field.name: some_value(field)}))
        }
        assert refused == forbidden, role


def test_a_job_is_served_for_its_own_run_its_free_reruns_and_the_run_that_it_reviews_alone(call):
    def served(caller, run_id, names=METHODS, **more):
        return {name for name in names if not is_refused(call(caller, name, **about(name, run_id, **more)))} - OF_NO_RUN

    rerun = "own-rerun-0123456789ab"
    for other in ("other", "", "monthly", "own2", "own-rerun-other", "other-rerun-0123456789ab"):
        assert not served(JOB, other), other
    assert served(JOB, rerun) == served(JOB, rerun, WORK, allowance={}) == WORK  # A driver sends an empty one.
    assert not served(JOB, rerun, WORK, allowance={"usd": 1})
    reviewing = replace(JOB, reviewed_run_id="ranked")
    assert served(reviewing, "ranked") == {"GetReview", "ChooseModelItems", "DrawModelItem", "Report"}
    assert not is_refused(call(JOB, "Gate", run_id="own", baseline="monthly"))
    creating = replace(JOB, creates_baseline=True)
    assert not is_refused(call(creating, "Gate", run_id="own", baseline="monthly", create_baseline=True))
    assert is_refused(call(creating, "Gate", run_id="own", baseline="other", create_baseline=True))


def test_no_call_passes_with_a_grant_that_is_old_altered_or_anothers(call):
    later = time.time() + 600
    admin, viewer = (grants.sign(PEOPLE[role], later, TOKEN) for role in ("admin", "viewer"))
    altered = f"{admin.rpartition('.')[0]}.{viewer.rpartition('.')[2]}"
    expired = grants.sign(PEOPLE["admin"], time.time() - 1, TOKEN)
    for token in (altered, expired, grants.sign(PEOPLE["admin"], later, WEB_TOKEN), "", "grant1.."):
        assert {name for name in METHODS if call(token, name).code != "UNAUTHENTICATED"} == {"SignIn"}


def test_a_refusal_names_the_role_that_is_needed_and_how_to_get_it(call):
    for role, name, fields, needed in (
        ("viewer", "NextItems", {}, "needs the role reviewer, and ann has the role viewer.* `roles.reviewer`"),
        ("reviewer", "Explore", {"part": "a"}, "`part` in Explore needs the role analyst"),
        ("analyst", "CancelRun", {}, "needs the role runner.* `teams.NAME.runners`"),
        ("runner", "Purge", {}, "needs the role admin.* `roles.admin`"),
    ):
        assert re.search(needed, call(PEOPLE[role], name, **fields).message)


def test_a_refusal_reaches_a_client_that_is_still_uploading(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_TOKEN", TOKEN)

    async def push(address):
        async with serving(new_service("scorer", FolderStore(tmp_path), ""), address, 0):
            scorer = Peer("scorer", address, Access(grants.sign(PEOPLE["analyst"], time.time() + 600, TOKEN)))
            for _ in range(3):
                with pytest.raises(RefusedError, match="needs the role runner"):
                    async with scorer.call() as channel:
                        await ScorerServiceStub(channel).PushFile(iter([PushFileRequest(content=bytes(2**20))] * 20))
            await scorer.close()

    with private_folder() as folder:
        asyncio.run(push(f"unix:{folder}/scorer"))


def test_a_name_is_the_clients_word_with_the_shared_token_and_never_with_a_grant(tmp_path, monkeypatch):
    named = [("parsefleet-caller-bin", "zoë\nadmin".encode())]
    with fleet_over(FolderStore(tmp_path), monkeypatch) as call:
        assert call(TOKEN, "DescribeCaller", named).pieces[0].name == "zoë?admin"
        assert call(PEOPLE["viewer"], "DescribeCaller", named).pieces[0].name == "ann"


def test_a_viewer_gets_the_private_form_unasked_and_a_runners_job_leaves_the_alerts_alone(tmp_path, monkeypatch):
    store = released_store(tmp_path)
    with fleet_over(store, monkeypatch) as call:
        side = {"run_id": "docfail"}
        for name, fields in (
            ("ListRuns", {}),
            ("GetRun", side),
            ("Report", side | {"format": "json", "cases": True}),
            ("Gate", side | {"format": "json", "baseline": "docfail"}),
        ):
            private = call(TOKEN, name, private=True, **fields)
            assert private.code == "OK"
            assert call(PEOPLE["viewer"], name, **fields) == call(PEOPLE["reviewer"], name, **fields) == private
        assert call(PEOPLE["analyst"], "GetRun", **side).pieces[0].run.dataset
        assert str(tmp_path) in call(PEOPLE["analyst"], "GetRun", run_id="none").message
        assert str(tmp_path) not in call(PEOPLE["viewer"], "GetRun", run_id="none").message
        assert call(PEOPLE["runner"], "CancelRun", **side).code == "PERMISSION_DENIED"

        assert call(TOKEN, "SetBaseline", name="ours", reason="First.", **side).code == "OK"
        for sets_alerts in (False, True):
            job = replace(JOB, run_id="docfail", baseline="ours", sets_alerts=sets_alerts)
            assert call(job, "Gate", baseline="ours", format="json", save=True, **side).code == "OK"
            assert bool(store.size(layout.gate_result("ours"))) == sets_alerts


def test_a_session_renews_its_grant_early_and_outlasts_a_scorer_that_is_down(monkeypatch):
    clock, replies = [0], ["first", UnavailableError("Down."), "second", UnavailableError("Down.")]
    monkeypatch.setattr(session, "time", SimpleNamespace(time=lambda: clock[0]))

    async def sign_in():
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        return SignInResponse(grant=reply, valid_seconds=600)

    async def grants_at(*times):
        held, seen = session.Session(sign_in), []
        for clock[0] in times:
            await asyncio.gather(held.refresh(), held.refresh())
            await asyncio.sleep(0)
            seen.append(held.grant)
        clock[0] = 2_000
        with pytest.raises(UnavailableError):
            await held.refresh()
        return seen

    assert asyncio.run(grants_at(0, 100, 200, 205, 220)) == ["first"] * 4 + ["second"]
