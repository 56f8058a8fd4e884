"""The Explore RPC: its parts are the file's, never older than their page, and gone with a purge."""

import asyncio
import json
import re
import shutil
from contextlib import closing

import pytest

from parsefleet.errors import InputError, NotFoundError
from parsefleet.store import codec, layout
from parsefleet.v1.run_pb2 import Manifest
from parsefleet.v1.scorer_pb2 import ExploreRequest, PurgeRequest, ReportRequest
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.explorer import evidence
from parsefleet_scorer.reports import served
from parsefleet_scorer.reports.run import run_report
from parsefleet_scorer.reports.served import ServedExplorers
from parsefleet_scorer.service import Scorer
from tests.support.explorer import data_of, parts_of
from tests.support.released import count_every_run_as_large, released_store


@pytest.fixture
def store(tmp_path):
    return released_store(tmp_path)


@pytest.fixture
def scorer(store):
    with closing(ServedExplorers(store)) as explorers:
        yield explorers


class OpenPage:
    """A served page, which asks for parts as its script does."""

    def __init__(self, scorer, run_id):
        self.html = scorer.explore(ExploreRequest(run_id=run_id)).decode()
        self.data, self._run_id = data_of(self.html), run_id
        self.cases = [case for lane in self.data.get("lanes", [self.data]) for case in lane["cases"]]
        self._edition = re.search(r'name="edition" content="([^"]+)"', self.html)[1]

    def part(self, scorer, name):
        return json.loads(scorer.explore(ExploreRequest(run_id=self._run_id, part=f"{name}.{self._edition}")))


def verdicts(case):
    return {outcome["verdict"] for arm in case["arms"] for outcome in arm["outcomes"]}


def test_every_suites_parts_are_those_of_its_file_whether_kept_or_not(store, scorer, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", "24")
    count_every_run_as_large(monkeypatch)

    def shown(case, load):
        """What a case's dialog shows. A file's page has the marks of its other cases too."""
        part = load(case["part"])
        page = load(part["page"]) if "page" in part else {}
        marks = [entry for entry in page.get("cases", []) if entry["id"] == case["id"]]
        return part | {"page": page | {"cases": marks}}

    for run_id in ("paid", "docubench", "docfail", "lab", "dpbench"):
        page = OpenPage(scorer, run_id)
        assert not parts_of(page.html)
        cases = page.cases[:: max(len(page.cases) // 2, 1)] + page.cases[-1:]
        made = [shown(case, lambda name, page=page: page.part(scorer, name)) for case in cases]
        file = parts_of(run_report(store, ReportRequest(run_id=run_id, format="html")).decode())
        assert made == [shown(case, file.get) for case in cases], run_id
        scorer.forget()
        with monkeypatch.context() as patch:
            patch.setattr(evidence, "_explained", None)
            assert made == [shown(case, lambda name, page=page: page.part(scorer, name)) for case in cases], run_id


def test_a_private_page_has_no_parts_and_may_fetch_nothing(scorer):
    page = OpenPage(scorer, "paid")
    private = scorer.explore(ExploreRequest(run_id="paid", private=True)).decode()
    assert "connect-src 'self'" in page.html
    assert not any(text in private for text in ("connect-src", 'name="edition"', page.cases[0]["id"], 'id="part-'))
    with pytest.raises(InputError, match="private"):
        scorer.explore(ExploreRequest(run_id="paid", private=True, part=page.cases[0]["part"]))


def test_a_name_that_is_no_part_is_refused_and_not_repeated(scorer):
    for name in ("../manifest.json", "case", "case-", "case-a\n", "Case-a", "case-a.b", "case-٣", "case-" + "a" * 999):
        with pytest.raises(InputError, match=r"^That is not the name of a part of the explorer\.$"):
            scorer.explore(ExploreRequest(run_id="paid", part=name))
    for name in ("case-0", "other-0", OpenPage(scorer, "docfail").cases[0]["part"]):
        with pytest.raises(NotFoundError, match="paid does not have this"):
            scorer.explore(ExploreRequest(run_id="paid", part=name))


def test_while_a_run_goes_on_no_part_is_older_than_its_page(store, scorer, tmp_path):
    log = tmp_path / ".parsefleet/runs/paid/verdicts"
    shutil.move(log, tmp_path / "later")
    with closing(ServedExplorers(store)) as other:
        early = OpenPage(scorer, "paid")
        name = early.cases[0]["part"]
        assert verdicts(early.part(other, name)) == {"unscored"}
        shutil.move(tmp_path / "later", log)
        assert verdicts(early.part(scorer, name)) == {"unscored"}  # As its page says.
        late = OpenPage(scorer, "paid")
        assert late.data["arms"][0]["score"] is not None
        assert "unscored" not in verdicts(late.part(other, name))


def test_a_page_follows_the_operators_prices(scorer, tmp_path, monkeypatch):
    arm = OpenPage(scorer, "docfail").data["arms"][0]["arm"]
    (tmp_path / "prices.yaml").write_text(f"arms: {{{arm}: {{usd_per_page: 0.002}}}}")
    monkeypatch.setenv("PARSEFLEET_PRICES", str(tmp_path / "prices.yaml"))
    prices = {row["arm"]: row["usd_per_1k_pages"] for row in OpenPage(scorer, "docfail").data["arms"]}
    assert prices[arm] == pytest.approx(2)


def test_another_run_of_the_same_id_is_not_taken_for_the_pages(store, scorer):
    page, key = OpenPage(scorer, "paid"), layout.manifest("paid")
    manifest = codec.decode(store.get(key), Manifest, key)
    manifest.create_time.seconds += 1
    store.put(key, codec.encode(manifest))
    with pytest.raises(NotFoundError, match="Another run"):
        page.part(scorer, page.cases[0]["part"])


def test_what_another_scorer_purged_is_not_served_and_leaves_the_memory(store, scorer):
    page = OpenPage(scorer, "paid")
    gone, left = page.cases[0], page.cases[-1]
    page.part(scorer, gone["part"])
    before = page.part(scorer, left["part"])
    purge(store, PurgeRequest(document_id=page.data["documents"][gone["documents"][0]]))
    with pytest.raises(NotFoundError, match="purged"):
        page.part(scorer, gone["part"])
    assert page.part(scorer, left["part"]) == before

    OpenPage(scorer, "docfail")
    purge(store, PurgeRequest(run_id="paid", include_baselines=True))
    scorer.sweep()
    assert list(scorer._held) == [("docfail", False)]
    with pytest.raises(NotFoundError, match="purged"):
        page.part(scorer, left["part"])


def test_a_scorers_own_purge_empties_its_memory(store):
    async def open_and_purge():
        service = Scorer(store, "id")
        assert [piece async for piece in service.Explore(ExploreRequest(run_id="docfail"), None)]
        assert service._explorers._held
        await service.Purge(PurgeRequest(run_id="docfail"), None)
        return service._explorers._held

    assert not asyncio.run(open_and_purge())


def test_only_the_runs_last_used_are_held(scorer, monkeypatch):
    monkeypatch.setattr(served, "_MOST_HELD", 2)
    for run_id in ("docfail", "docubench", "docfail", "longextract"):
        OpenPage(scorer, run_id)
    assert {run_id for run_id, _ in scorer._held} == {"docfail", "longextract"}
    monkeypatch.setattr(served, "_IDLE_SECONDS", 0)
    scorer.sweep()
    assert not scorer._held
