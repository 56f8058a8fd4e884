"""What a viewer can get, and what the app's own token allows."""

import importlib
import json
import re

import grpc
import pytest

from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_web.access.local import OneTimeLink
from parsefleet_web.app import create_app
from tests.support.commands import SERVICES
from tests.support.explorer import parts_of
from tests.support.web import READ_TOKEN, TOKEN
from tests.web.planted import MARKER, PLACES, RUNS

PAIRS = [("second", "first"), ("low", "first"), ("broken", "first"), ("checks", "first"), ("gone", "first")]


@pytest.fixture
def addresses(analyst):
    """Every route of the app's own table, with every run, format, part and history. A new parameter must be added."""
    histories = set(re.findall(r'href="/datasets/(\w+)"', analyst.get("/").text))
    found = [f"/compare?run={first}&run={second}" for first, second in PAIRS]
    found += ["/compare?run=first&run=first&parser=ours&parser=extend", "/?only=broken", "/?q=contracts"]
    for route in create_app(None, OneTimeLink(0, print)).routes:
        for run_id in (*RUNS, "gone", "absent") if "run_id" in route.param_convertors else [""]:
            others = {"format": ["html", "json", "csv", "md"], "history_id": histories, "part": []}
            if "part" in route.param_convertors and run_id in RUNS:
                edition = re.search(r'name="?edition"? content="([^"]*)', analyst.get(f"/runs/{run_id}/").text)[1]
                others["part"] = [
                    f"{name}.{edition}" for name in parts_of(analyst.get(f"/runs/{run_id}/report.html").text)
                ]
            (name,) = route.param_convertors.keys() - {"run_id"} or [""]
            found += [route.path.format(run_id=run_id, **{name: value}) for value in (others[name] if name else [""])]
    return [address for address in found if not address.startswith("/sign-in")]


def everything_in(response):
    assert response.status_code < 500, response.url
    return f"{response.headers}{response.text}{json.dumps(parts_of(response.text))}".lower()


def test_a_viewer_gets_no_marker_by_any_route_and_an_analyst_gets_all(team, addresses, analyst, viewer):
    parts = [address for address in addresses if "/parts/" in address]
    assert {address.split("/")[2] for address in parts} == set(RUNS)
    shown = "".join(everything_in(analyst.get(address)) for address in addresses)
    assert [place for place in PLACES if MARKER + place not in shown] == []
    assert "data:image" in shown

    answers = {address: viewer.get(address) for address in addresses}
    assert [address for address, answer in answers.items() if MARKER in everything_in(answer)] == []
    assert [address for address, answer in answers.items() if parts_of(answer.text)] == []
    assert {answers[address].status_code for address in parts} == {403}
    assert {answers[f"/runs/{run_id}/"].status_code for run_id in RUNS} == {200}
    scores = [
        [row["score"] for row in person.get("/runs/first/report.json").json()["ranking"]]
        for person in (analyst, viewer)
    ]
    assert scores[0] == scores[1]
    assert MARKER not in team.app.started.err.read_text()


def test_a_viewer_cannot_find_a_name_by_searching_for_it(analyst, viewer):
    found = ['id="run:first"' in person.get("/", params={"q": f"{MARKER}folder"}).text for person in (analyst, viewer)]
    assert found == [True, False]


def code_of(call, request, token):
    try:
        list(call(request, metadata=[("authorization", f"Bearer {token}")], timeout=30))
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def test_the_read_token_opens_only_the_scorers_reading_calls(team, parsefleet):
    parsefleet.environment = {"PARSEFLEET_TOKEN": TOKEN, "PARSEFLEET_READ_TOKEN": READ_TOKEN}
    ports = {name: served.port for name, served in parsefleet.serve(SERVICES[:-1]).items()}
    codes = {}
    for name, port in (ports | {"scorer": team.scorer_port}).items():
        (service,) = importlib.import_module(f"parsefleet.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            for method in service.methods:
                call = channel.stream_stream(f"/{service.full_name}/{method.name}")
                codes[name, method.name] = code_of(call, iter([b""]), READ_TOKEN)
    assert {code for (name, _), code in codes.items() if name != "scorer"} == {"UNAUTHENTICATED"}
    assert codes["scorer", "Purge"] == codes["scorer", "CancelRun"] == "PERMISSION_DENIED"
    allowed = {method for (_, method), code in codes.items() if code not in ("UNAUTHENTICATED", "PERMISSION_DENIED")}
    assert allowed == {"DescribeScorer", "ListRuns", "GetRun", "GetSpend", "Explore", "Report", "Compare", "Gate"}


def test_the_read_token_cannot_have_a_reading_call_write(team):
    gate = {"run_id": "first", "baseline": "new", "format": "json"}
    with grpc.insecure_channel(f"127.0.0.1:{team.scorer_port}") as channel:
        stub = ScorerServiceStub(channel)
        codes = [code_of(stub.Report, pb.ReportRequest(run_id="first", format="json", save=True), READ_TOKEN)]
        for write in ("save", "create_baseline", "can_rerun"):
            codes.append(code_of(stub.Gate, pb.GateRequest(**gate, **{write: True}), READ_TOKEN))
        assert codes == ["PERMISSION_DENIED"] * 4
        assert code_of(stub.Gate, pb.GateRequest(**gate), READ_TOKEN) == "NOT_FOUND"
    assert not (team.command.store / "baselines/new").exists()


@pytest.mark.parametrize("token", [{}, {"PARSEFLEET_TOKEN": READ_TOKEN}])
def test_a_read_token_that_would_limit_nothing_is_refused(parsefleet, token):
    parsefleet.environment = {"PARSEFLEET_READ_TOKEN": READ_TOKEN} | token
    assert "limits nothing" in parsefleet.refused("serve", "scorer")
