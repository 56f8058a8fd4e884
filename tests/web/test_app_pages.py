"""What the pages say."""

import html
import json
import re
import shutil

import pytest

from parsefleet.datasets.lineage import without_revision
from parsefleet.demo import DEMO_FOLDER
from parsefleet.store import open_store
from parsefleet_scorer.admin import listing
from tests.support.explorer import data_of
from tests.support.needs import ROOT
from tests.support.web import TOKEN, client, printed, text_of
from tests.web.planted import RUNS


def cell(response, id_):
    inner = re.search(rf'id="{id_}"[^>]*>(.*?)</t?d+>', response.text, re.S)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inner)).split())


def test_the_list_has_each_runs_status_spend_and_gate(team, analyst):
    page = analyst.get("/")
    listed = team.command.json("runs")["runs"]
    assert re.findall(r'<tr id="run:([^"]*)', page.text) == [run["run_id"] for run in listed]
    for run in listed:
        assert cell(page, f"status:{run['run_id']}").startswith(run["status"])
        assert cell(page, f"spent:{run['run_id']}").startswith(f"${run['spend']['total_usd']:.2f}")
    gates = {run_id: cell(page, f"gate:{run_id}") for run_id in ("first", "low", "checks")}
    assert gates == {"first": "passed", "low": "tripped by extend and ours", "checks": ""}
    assert "Run low trips the gate, against first" in text_of(gate := analyst.get("/runs/low/gate"))
    assert "is under the limit of 99.0%" in text_of(gate)
    for query, found in {"q=DOCFAIL+ours": ["checks"], "status=purged": ["gone"], "q=nothing": []}.items():
        assert re.findall(r'<tr id="run:([^"]*)', analyst.get(f"/?{query}&page=x").text) == found


def test_a_smoke_run_is_marked_as_a_trial(viewer):
    page = viewer.get("/")
    assert [run_id for run_id in RUNS if "quick trial" in cell(page, f"status:{run_id}")] == ["broken"]


def test_a_listing_reads_a_run_again_only_once_its_state_has_changed(team, tmp_path, monkeypatch):
    folder = shutil.copytree(team.command.store, tmp_path / "store")
    runs, read = listing.RunListing(open_store(str(folder))), []
    before = {run.run_id: run for run in runs.summaries()}
    real = listing.read_manifest
    monkeypatch.setattr(listing, "read_manifest", lambda store, run_id: read.append(run_id) or real(store, run_id))
    state = folder / "runs/low/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"update_time": "2030-01-01T00:00:00Z"}))
    after = {run.run_id: run for run in runs.summaries()}
    assert sorted(read) == ["broken", "low"]  # The first has only just stopped, and may yet be charged.
    assert (before["low"].HasField("gate"), after["low"].HasField("gate")) == (True, False)


def test_the_months_spend_is_that_of_the_command(team, analyst):
    spend, page = team.command.json("spend"), analyst.get("/spend")
    total = spend["total_usd"]
    assert total > 0
    assert float(re.search(r'id="total"><data value="([^"]*)', page.text)[1]) == total
    assert f"${total:.2f} of a ceiling of $40.00" in text_of(page)
    assert f"${40 - total:.2f} is left" in text_of(page)
    for line in spend["lines"]:
        assert f"{line['run_id']} Approval {line['approval_id']} {line['vendor']} ${line['parse_usd']:.2f}" in text_of(
            page
        )
    earlier = analyst.get("/spend?month=2020-12")
    assert "Nothing was bought" in text_of(earlier)
    assert re.findall(r'href="\?month=([^"]*)', earlier.text) == ["2020-11", "2021-01"]
    assert analyst.get("/spend?month=2020-13").status_code == 400


def test_a_comparison_has_the_verdicts_of_the_command(team, analyst):
    page = text_of(analyst.get("/compare?run=low&run=first&parser=ours&parser=extend"))
    (pair,) = team.command.json("compare", "low:ours", "first:extend")["comparisons"]
    assert pair["summary"] in page
    assert f"{pair['first']['score']:.1%} {pair['second']['score']:.1%} {100 * pair['difference']:+.1f}" in page
    assert all(case["id"] in page for case in pair["flipped"])


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/compare?run=checks&run=first", 422, "checks is of the suite docfail, and first is of redline"),
        ("/compare?run=first&run=first", 422, "Both sides are the same"),
        ("/compare?run=broken&run=first", 422, "no parser in common"),
        ("/compare?run=low&run=first&parser=&parser=extend", 422, "Only one of the runs has extend"),
        ("/compare?run=gone&run=first", 422, "There is no run gone with a board"),
        ("/compare?run=low&run=first&run=lab", 422, "Choose two runs"),
        ("/compare?run=first", 200, "Compare two runs"),
        ("/runs/absent/", 404, "There is no run absent"),
        ("/runs/%3Cb%3E%00/", 404, "There is no run <b>"),
        ("/runs/gone/", 200, "This run has been purged"),
        ("/runs/gone/report.json", 404, "has been purged"),
        ("/runs/first/report.pdf", 404, "There is no such page"),
        ("/runs/checks/gate", 404, "checks has no gate"),
        ("/datasets/absent", 404, "There is no such page"),
    ],
)
def test_what_cannot_be_shown_is_explained(analyst, address, status, said):
    page = analyst.get(address)
    assert page.status_code == status
    assert said in text_of(page)


def test_a_history_has_the_complete_runs_of_one_dataset(viewer):
    def history(run_id):
        return viewer.get(re.search(r'href="(/datasets/\w+)"', viewer.get(f"/?only={run_id}").text)[1])

    assert [run["run_id"] for run in data_of(history("broken").text)["runs"]] == ["first", "low"]
    assert "has no history yet" in text_of(history("checks"))
    assert viewer.get("/datasets").text.count('<th scope="row">') == len(RUNS) - 2
    versions = ["store://a@1", "store://a@2", "hf://team/a@3", "/data/a@4", "s3://bucket/a@5"]
    assert list(map(without_revision, versions)) == ["store://a", "store://a", "hf://team/a", *versions[3:]]


def test_a_viewer_can_follow_an_alert_to_its_runbook(viewer):
    assert '<h2 id="parsefleetjobfailed">' in viewer.get("/runbook").text


def test_a_quick_trial_is_no_part_of_a_history_and_the_demo_has_a_name(team, parsefleet):
    shutil.copytree(team.command.store, parsefleet.store)
    for run_id, smoke in (("first", False), ("low", True)):
        file = parsefleet.store / f"runs/{run_id}/manifest.json"
        manifest = json.loads(file.read_text()) | {"smoke": smoke}
        manifest["dataset"]["location"] = f"/opt/installed/{DEMO_FOLDER}"
        file.write_text(json.dumps(manifest))
    ui = parsefleet.start("ui", "--port", 0, "--no-browser")
    link = printed(ui, ui.out, r"Open (\S+)\n")
    with client(link.partition("/sign-in")[0]) as owner:
        owner.get(link)
        history = re.search(r'href="(/datasets/\w+)"', owner.get("/?only=first").text)[1]
        pages = [text_of(owner.get(path)) for path in (history, "/datasets", "/runs/first/status")]
    assert "it has one. Quick trials do not count." in pages[0]
    assert [("The demo's synthetic contracts" in page, "/opt/installed" in page) for page in pages] == [
        (True, False)
    ] * 3


def test_downloads_are_the_commands_reports(team, analyst):
    download = analyst.get("/runs/checks/report.json")
    assert download.headers["content-disposition"] == 'attachment; filename="checks.json"'
    assert download.json() == team.command.json("report", "checks", "--cases")
    assert "app-bar" not in analyst.get("/runs/checks/report.html").text


def test_nothing_is_cached_framed_or_given_to_another_origin(team, analyst, stranger):
    pages = ["/", "/runs/first/", "/runs/first/report.json", "/runs/first/parts/none", "/absent"]
    for answer in [stranger.get("/"), *map(analyst.get, pages)]:
        assert (answer.headers["cache-control"], answer.headers["x-content-type-options"]) == ("no-store", "nosniff")
        assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
    for headers in ({"Origin": "https://other.example"}, {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}):
        assert analyst.get("/", headers=headers).status_code == 403
    assert analyst.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status_code == 200
    metrics = stranger.get(f"http://127.0.0.1:{team.app.metrics_port}/metrics").text
    assert 'parsefleet_http_seconds_count{code="200",fleet="local",route="/runs/{run_id}/"}' in metrics
    assert 'component="web"' in metrics


def test_a_scorer_that_is_down_or_refuses_the_token_is_said_to(team, analyst, dead_port):
    down = {"PARSEFLEET_SCORER_ADDRESS": f"127.0.0.1:{dead_port}", "PARSEFLEET_CONNECT_SECONDS": "0.1"}
    # Even where the pod has the full token by mistake, the app does not use it.
    wrong = {"PARSEFLEET_WEB_TOKEN": "", "PARSEFLEET_TOKEN": TOKEN}
    for settings, said in ((down, "did not answer"), (wrong, "the same PARSEFLEET_WEB_TOKEN")):
        url = team.another_app(**settings).url
        page = analyst.get(url)
        assert (page.status_code, said in text_of(page)) == (503, True)
        assert analyst.get(f"{url}/healthz").status_code == 200


def test_the_app_has_the_explorers_colours():
    def colours(path):
        return dict(re.findall(r"(--[\w-]+): (light-dark.*);", (ROOT / "services" / path).read_text("utf-8")))

    ours = colours("parsefleet_web/assets/app.css")
    assert ours
    assert ours.items() <= colours("parsefleet_scorer/explorer/web/base.css").items()
