"""A vision model answers review items, under every rule of money. The model is a stand-in, and proves no quality."""

import contextlib
import itertools
import json
import re
import shutil
import threading
from types import SimpleNamespace

import pytest

import parsefleet as api
from parsefleet.errors import CapReachedError, InputError, UnavailableError
from parsefleet.records.model_reviews import review_run_id
from parsefleet.store.folder import FolderStore
from parsefleet_scorer.monitoring.collector import StoreCollector
from tests.support.folders import make_folder
from tests.support.model_standin import error
from tests.support.needs import wait_for
from tests.support.standin import DROP

MODEL, OWN = "gpt-6-sol", review_run_id("r")
COMMAND = ("review", "r", "--reviewer", MODEL, "--count", 8, "--concurrency", 2, "--max-cost-usd", 5)


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    """The runs `r` and `later` on one folder, and `closed` on a copy that may go nowhere."""
    root = tmp_path_factory.mktemp("ranked")
    folder = make_folder(root, documents=3, qualities={"exact": 0.0, "poor": 0.4})
    closed = shutil.copytree(folder.documents, root / "closed")
    (closed / "destinations.yaml").write_text("allowed: []")
    for run_id, documents in {"r": folder.documents, "later": folder.documents, "closed": closed}.items():
        api.score(
            suite="unlabelled",
            dataset=documents,
            outputs=folder.outputs,
            run_id=run_id,
            store=root / "store",
            quiet=True,
        )
    return SimpleNamespace(folder=folder, store=root / "store")


@pytest.fixture
def review(ranked, parsefleet, model, monkeypatch):
    """Reviews in this process, in a copy of the store that the commands use too."""
    shutil.copytree(ranked.store, parsefleet.store)
    monkeypatch.setenv("PARSEFLEET_STORE", str(parsefleet.store))
    monkeypatch.setenv("PARSEFLEET_LEASE_SECONDS", "1")

    def by_model(run_id="r", **options):
        return api.review(run_id, **{"reviewer": MODEL, "count": 8, "max_cost_usd": 5} | options)

    return by_model


def asked(model):
    """Tells the items apart, by their words and their pictures."""
    return [(call.prompt, call.picture.tobytes()) for call in model.calls]


def test_a_model_answers_once_and_its_spend_shows_everywhere(review, parsefleet, model, ranked):
    done = parsefleet(*COMMAND)
    worst = float(re.search(r"8 items.* and \$([\d.]+) at worst", done.stderr)[1])
    assert worst == pytest.approx(sum(one["usd"] for one in parsefleet.records(OWN, "allowances")), abs=1e-4)
    assert "Model-labelled items: 8" in done.stdout
    (record,) = parsefleet.json("audit-log", "--act", "reviewed")["records"]
    assert (record["run_ids"], record["object"], record["detail"]) == (["r"], "a model's answers", f"8 by {MODEL}")
    assert done.stdout.endswith(f"Next: parsefleet review r --store {parsefleet.store}\n")
    assert len(set(asked(model))) == len(model.calls) == 8
    assert not any(re.search("exact|poor|doc-0", call.messages[0]["content"] + call.prompt) for call in model.calls)

    assert review().by_model["spent_usd"] == pytest.approx(model.billed_usd)
    assert review("later", max_cost_usd=None).by_model["answered"] == 8
    assert len(model.calls) == 8
    state = parsefleet.store / "runs" / OWN / "state.json"  # As if it had ended long ago. New spend is this month's.
    state.write_text(json.dumps(json.loads(state.read_text()) | {"update_time": "2020-01-01T00:00:00Z"}))
    review(count=10)
    assert len(set(asked(model))) == len(model.calls) == 10

    report = api.load("r")
    assert (report["status"], report["review"]["model_answers"], report["review"]["answers"]) == ("complete", 10, 0)
    assert report["answer"]["use"] == []
    assert report["spend"]["model_review"]["total_usd"] == pytest.approx(model.billed_usd)
    assert "A model's review of it has cost" in " ".join(str(report).split())
    assert parsefleet.json("spend")["total_usd"] == pytest.approx(model.billed_usd)
    gauges = {family.name: family.samples for family in StoreCollector(FolderStore(parsefleet.store)).collect()}
    spent = {sample.labels["run_id"]: sample.value for sample in gauges["parsefleet_run_spend_usd"]}
    assert spent[OWN] == pytest.approx(model.billed_usd)

    with pytest.raises(InputError, match="Its answers count in r"):
        api.load(OWN)

    items = api.review("r", count=4).items
    api.review("r", answers=[item | {"answer": ranked.folder.answer(item)} for item in items])
    assert api.load("r")["review"]["model_checked"] == 4
    parsefleet("publish", "r", "--out", "bundle")
    parsefleet("verify", "bundle")


def test_nothing_is_sent_without_a_cap_a_price_an_approval_room_or_leave(review, model, monkeypatch):
    for options, message in [
        ({"max_cost_usd": None}, "cost money. Give --max-cost-usd"),
        ({"reviewer": "unheard-of"}, "has no price"),
        ({"run_id": "closed"}, "destinations.yaml does not allow"),
        ({"count": 601}, "up to 600"),
    ]:
        with pytest.raises(InputError, match=message):
            review(**options)
    monkeypatch.setenv("PARSEFLEET_APPROVAL_OVER_USD", "1")
    with pytest.raises(InputError, match="needs an approval"):
        review()
    monkeypatch.setenv("PARSEFLEET_MONTHLY_CEILING_USD", "0.01")
    with pytest.raises(InputError, match="monthly ceiling"):
        review(approval_id="PO-7")
    assert model.calls == []


def test_the_cap_holds_over_all_calls_even_if_pictures_cost_more_than_expected(review, model):
    model.picture_tokens = 40_000  # $0.08 a call, and twice what is set aside at first.
    for _ in range(2):
        with pytest.raises(CapReachedError, match="higher cap") as stopped:
            review(max_cost_usd=0.3)
        assert stopped.value.result.by_model["answered"] == len(model.calls) == 3
    assert review(max_cost_usd=1).by_model["spent_usd"] == pytest.approx(model.billed_usd)
    assert len(set(asked(model))) == len(model.calls) == 8


def test_a_rival_is_refused_and_a_kill_loses_no_answer(review, parsefleet, model):
    release, serial = threading.Event(), itertools.count()
    model.intercept = lambda call: None if next(serial) < 3 else release.wait(120) and DROP
    with contextlib.ExitStack() as stack:
        stack.callback(release.set)
        started = parsefleet.start(*COMMAND)
        wait_for(lambda: len(model.calls) == 5 and len(parsefleet.records(OWN, "verdicts")) == 3)
        for run_id, message in {"r": "already reviewing r", "later": "same documents"}.items():
            with pytest.raises(InputError, match=message):
                review(run_id)
        started.process.kill()
        started.process.wait()
    assert len(model.calls) == 5
    model.intercept = lambda call: None
    done = review().by_model
    assert (done["answered"], len(model.calls)) == (8, 10)
    assert set(asked(model)[:3]).isdisjoint(asked(model)[3:])
    worst = max(one["usd"] for one in parsefleet.records(OWN, "allowances"))
    assert done["spent_usd"] - model.billed_usd == pytest.approx(2 * worst, rel=0.01)


def test_an_unclear_reply_is_unsure_and_no_reply_is_asked_again(review, model):
    replies = iter(
        ["**Yes.**", "It depends.", "", error(400, "content_policy_violation"), error(503), "No", "NO_PICTURE"]
    )
    model.intercept = lambda call: next(replies, None)
    with pytest.raises(UnavailableError, match="3 of the model's answers could not be had") as stopped:
        review(concurrency=1)
    assert (stopped.value.result.by_model["answered"], stopped.value.result.by_model["unsure"]) == (5, 1)
    first = asked(model)
    assert review().by_model["answered"] == 8
    assert sorted(asked(model)[len(first) :]) == sorted([first[2], first[3], first[6]])


@pytest.mark.parametrize("reply", [error(400, message="ours is not a multimodal model"), "NO_PICTURE"])
def test_a_model_that_cannot_see_is_asked_once(review, model, reply):
    model.intercept = lambda call: reply if call.body["model"] == MODEL else None
    with pytest.raises(InputError, match=f"{MODEL} at .* takes no pictures"):
        review()
    assert len(model.calls) == 1
    assert review(reviewer="gpt-6-luna", count=2).by_model["answered"] == 2


def test_a_page_that_cannot_be_drawn_holds_up_no_other(review, parsefleet, model):
    damaged = min((parsefleet.store / "documents").iterdir())
    damaged.write_bytes(bytes(damaged.stat().st_size))
    with pytest.raises(UnavailableError, match="picture could not be drawn") as stopped:
        review(count=12)
    assert 0 < stopped.value.result.by_model["answered"] == len(model.calls) < 12


def test_a_purge_names_the_host_and_leaves_no_text_but_the_spend(review, parsefleet, model, ranked):
    model.intercept = lambda call: f"Yes.\n{call.prompt}"
    review(count=12)
    exchanges = parsefleet.store / "runs" / OWN / "exchanges"
    (dropped,) = (run for run in parsefleet.json("purge", "--document", "doc-01")["runs"] if run["run_id"] == OWN)
    host = model.url.removeprefix("http://")
    assert dropped["recipients"] == [{"document_id": "doc-01", "host": host, "sent_by": "the model reviewer"}]
    kept = [record for record in parsefleet.records(OWN, "verdicts") if record.get("reply")]
    assert 0 < len(kept) < 12
    assert {path.parent.name for path in exchanges.glob("*/picture")} == {one["id"] for one in kept}
    assert review(count=len(kept) + 1).by_model["answered"] == len(kept) + 1

    words = [text for call in model.calls for text in json.loads(call.prompt.splitlines()[1]).values() if len(text) > 8]
    parsefleet("purge", "--dataset", ranked.folder.documents)
    assert not list(exchanges.rglob("picture"))
    written = parsefleet.everything_written()
    assert not [text for text in words if text in written]
    assert parsefleet.json("spend")["total_usd"] == pytest.approx(model.billed_usd)
