"""What a viewer and a reviewer can get, and what the app's own token allows."""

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
from tests.support.web import TOKEN, WEB_TOKEN
from tests.web.planted import MARKER, PLACES, RUNS

FORMATS = ("html", "json", "csv", "md")
PAIRS = [("low", "first"), ("broken", "first"), ("checks", "first"), ("gone", "first")]


def every_address(histories, parts, item_id):
    """Every route of the app's own table, with every run, format, part and history. A new parameter must be added."""
    found = [f"/compare?run={first}&run={second}" for first, second in PAIRS]
    found += ["/compare?run=first&run=first&parser=ours&parser=extend", "/?only=broken"]
    for route in create_app(None, OneTimeLink(0, None, print)).routes:
        for run_id in (*RUNS, "gone", "absent") if "run_id" in route.param_convertors else [""]:
            values = {"format": FORMATS, "history_id": histories, "part": parts.get(run_id, []), "": [""]}
            values["item_id"] = [item_id, f"{item_id}?whole"]
            (name,) = route.param_convertors.keys() - {"run_id"} or [""]
            found += [route.path.format(run_id=run_id, **{name: value}) for value in values[name]]
    return found


def everything_in(response):
    assert response.status_code < 500, response.url
    return f"{response.headers}{response.text}{json.dumps(parts_of(response.text))}".lower()


def test_a_viewer_gets_no_marker_by_any_route_and_an_analyst_gets_all(team, analyst, reviewer, viewer):
    pages = {path: analyst.get(path) for path in ("/", "/spend", "/runs/first/report.json")}
    parts = {}
    for run_id in RUNS:
        page, file = analyst.get(f"/runs/{run_id}/"), analyst.get(f"/runs/{run_id}/report.html")
        pages |= {page.url: page, file.url: file}
        edition = re.search(r'name="?edition"? content="([^"]*)', page.text)[1]
        parts[run_id] = [f"{name}.{edition}" for name in parts_of(file.text)]
        assert analyst.get(f"/runs/{run_id}/parts/{parts[run_id][0]}").status_code == 200
    shown = "".join(map(everything_in, pages.values()))
    assert [place for place in PLACES if MARKER + place not in shown] == []

    histories = set(re.findall(r'href="/datasets/(\w+)"', pages["/"].text))
    (item,) = analyst.post("/runs/folder/review/items", json={"tab": "a", "count": 1}).json()["items"]
    answers = {address: viewer.get(address) for address in every_address(histories, parts, item["id"])}
    assert [address for address, answer in answers.items() if MARKER in everything_in(answer)] == []
    assert [address for address, answer in answers.items() if parts_of(answer.text)] == []  # So no picture either.
    assert {answer.status_code for address, answer in answers.items() if "/parts/" in address} == {403}
    assert {answer.status_code for address, answer in answers.items() if "/pictures/" in address} == {403}
    # A reviewer is a viewer everywhere but in a review.
    of_folder = {
        address: reviewer.get(address) for address in answers if "/folder" in address or "/runs/" not in address
    }
    assert [address for address, answer in of_folder.items() if MARKER in everything_in(answer)] == []
    opened = [address for address, answer in of_folder.items() if answer.status_code != answers[address].status_code]
    assert {address.split("/")[3] for address in opened} == {"review"}
    boards = [f"/runs/{run_id}/{name}" for run_id in RUNS for name in ("", *(f"report.{one}" for one in FORMATS))]
    assert {answers[address].status_code for address in boards} == {200}
    full, private = (found["/runs/first/report.json"].json()["ranking"] for found in (pages, answers))
    assert [row["score"] for row in full] == [row["score"] for row in private]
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


def test_the_web_token_opens_only_the_calls_that_read_or_store_a_persons_answer(team, parsefleet):
    parsefleet.environment = {"PARSEFLEET_TOKEN": TOKEN, "PARSEFLEET_WEB_TOKEN": WEB_TOKEN}
    ports = {name: served.port for name, served in parsefleet.serve(SERVICES[:-1]).items()}
    codes = {}
    for name, port in (ports | {"scorer": team.scorer_port}).items():
        (service,) = importlib.import_module(f"parsefleet.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            for method in service.methods:
                call = channel.stream_stream(f"/{service.full_name}/{method.name}")
                codes[name, method.name] = code_of(call, iter([b""]), WEB_TOKEN)
    assert {code for (name, _), code in codes.items() if name != "scorer"} == {"UNAUTHENTICATED"}
    assert codes["scorer", "Purge"] == codes["scorer", "CancelRun"] == "PERMISSION_DENIED"
    allowed = {method for (_, method), code in codes.items() if code not in ("UNAUTHENTICATED", "PERMISSION_DENIED")}
    assert allowed == {"DescribeScorer", "ListRuns", "GetRun", "GetSpend", "Explore", "Report", "Compare", "Gate"} | {
        "GetReview",
        "NextItems",
        "DrawItem",
        "AnswerItem",
        "UndoAnswer",
        "RecordRefusal",
        "SignIn",  # It takes any caller, and gives nothing without a cluster's token.
    }


def test_the_web_token_cannot_have_a_reading_call_write(team):
    gate = {"run_id": "first", "baseline": "new", "format": "json"}
    with grpc.insecure_channel(f"127.0.0.1:{team.scorer_port}") as channel:
        stub = ScorerServiceStub(channel)
        codes = [code_of(stub.Report, pb.ReportRequest(run_id="first", format="json", save=True), WEB_TOKEN)]
        for write in ("save", "create_baseline", "can_rerun"):
            codes.append(code_of(stub.Gate, pb.GateRequest(**gate, **{write: True}), WEB_TOKEN))
        assert codes == ["PERMISSION_DENIED"] * 4
        assert code_of(stub.Gate, pb.GateRequest(**gate), WEB_TOKEN) == "NOT_FOUND"
    assert not (team.command.store / "baselines/new").exists()


@pytest.mark.parametrize("token", [{}, {"PARSEFLEET_TOKEN": WEB_TOKEN}])
def test_a_web_token_that_would_limit_nothing_is_refused(parsefleet, token):
    parsefleet.environment = {"PARSEFLEET_WEB_TOKEN": WEB_TOKEN} | token
    assert "limits nothing" in parsefleet.refused("serve", "scorer")
