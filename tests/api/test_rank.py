"""`rank`, through the commands and the functions that a folder meets."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import parsefleet
from parsefleet import identity
from parsefleet.money.teams import Limits
from parsefleet.store import open_store
from parsefleet.v1.catalog_pb2 import SELECTION_ALL, SELECTION_DEFAULT, Account, Arm, ArmPrice, OpenSource
from parsefleet.v1.gateway_pb2 import Readiness
from parsefleet_api import cluster
from parsefleet_api.locations import ask_scorer
from parsefleet_cli.app import app
from parsefleet_gateway.catalog import all_arms
from parsefleet_jobs.planning.offer import Offer
from parsefleet_jobs.planning.rivals import with_free_parsers_by_default
from parsefleet_jobs.planning.spec import Spec
from parsefleet_suites.unlabelled.units import engine_of
from tests.support.answering import answer_next
from tests.support.folders import as_pdf, make_folder, make_page
from tests.support.quiet import Quiet

ARMS = "strike,pymupdf-text"


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def ids(result):
    return {case["id"] for case in result.cases}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Three documents of three pages, of which four pages are ranked. The store is within the folder."""
    folder = make_folder(tmp_path_factory.mktemp("rank"), documents=3, pages=3)
    store = folder.documents / "results"
    words = ["rank", folder.documents, "--pages", 4, "--run-id", "first", "--store", store, "--json", "--cases"]
    done = CliRunner().invoke(app, [*map(str, words), "--arms", ARMS], catch_exceptions=False)
    return SimpleNamespace(folder=folder, store=store, report=json.loads(done.stdout), said=done.stderr)


@pytest.fixture
def store(first, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(first.store, tmp_path / ".parsefleet")


def test_it_parses_a_sample_and_names_no_winner(first):
    assert {(row["arm"], row["tier"]) for row in first.report["ranking"]} == {("strike", 1), ("pymupdf-text", 1)}
    assert len(first.report["cases"]) == 2 * 4
    assert "Taking 4 pages, from 3 documents. That is a sample of the folder's 9 pages" in first.said


def test_with_no_arms_it_takes_the_free_parsers_and_says_which_more_there_are(first, store, capsys):
    plan = parsefleet.plan(suite="unlabelled", dataset=first.folder.documents, smoke=True)
    assert {line["arm"] for line in plan["lines"]} == {"strike", "pymupdf-text", "pymupdf4llm"}
    assert "parsefleet arms install liteparse markitdown" in capsys.readouterr().err


def test_a_resume_keeps_the_sample_and_a_larger_one_pays_only_for_its_new_pages(first, store, vendor, capsys):
    parsefleet.rank(first.folder.documents, arms=ARMS, run_id="first")
    assert "already complete" in capsys.readouterr().err
    with pytest.raises(parsefleet.InputError, match="pages was 4, and is now 5"):
        parsefleet.rank(run_id="first", pages=5)

    vendor("reducto")
    plan = parsefleet.plan(reuse="first", pages=6, arms="strike,reducto")
    assert (plan["pages"], {line["arm"]: line["calls"] for line in plan["lines"]}) == (6, {"strike": 2, "reducto": 6})
    with pytest.raises(parsefleet.InputError, match="--max-cost-usd"):
        parsefleet.rank(reuse="first", arms="strike,reducto")


def test_a_pushed_folder_gives_the_same_sample_and_a_bundle_is_checked_against_the_folder(first, store):
    documents = first.folder.documents
    command("dataset", "push", documents, "--suite", "unlabelled", "--name", "ours", "--pages", 6)
    pushed = parsefleet.rank("store://ours", pages=4, arms=ARMS, reuse="first", run_id="pushed")
    assert pushed["dataset"]["digest"] == first.report["dataset"]["digest"]
    with pytest.raises(parsefleet.InputError, match="only a sample of 6 pages"):
        parsefleet.rank("store://ours", pages=7)
    assert parsefleet.plan(suite="unlabelled", dataset="store://ours", arms=ARMS)["cases"] == 6
    for kind in ([], ["--private"]):
        command("publish", "pushed", "--out", f"bundle{len(kind)}", *kind)
        assert "ALONE" not in command("verify", f"bundle{len(kind)}", "--dataset", documents)


def test_submit_uploads_only_the_sample_and_goes_back_to_the_folder_for_more(first, store, monkeypatch):
    async def launch(scorer, release, run_id, words):
        return words[1:]

    monkeypatch.setattr(cluster, "launch", launch)

    def submit(**flags):
        return ask_scorer(str(store), cluster.submit, Spec(**flags), SimpleNamespace(accounts=[]), Quiet())

    job = submit(suite="unlabelled", dataset=str(first.folder.documents), arms=ARMS, pages=2, run_id="job")
    assert len(json.loads(command("run", *job, "--json", "--cases"))["cases"]) == 2 * 2
    planned = json.loads(command("plan", *submit(reuse="job", pages=3, run_id="more"), "--json"))
    assert {line["arm"]: line["calls"] for line in planned["lines"]} == {"strike": 1, "pymupdf-text": 1}
    assert [one["case_count"] for one in json.loads(command("dataset", "list", "--json"))["datasets"]] == [3, 2]


def test_a_purge_takes_every_page_of_a_file_by_its_name_or_its_hash(first, store):
    cases = first.report["cases"]
    stem = max((case["id"][:6] for case in cases), key=[case["id"][:6] for case in cases].count)
    file = first.folder.documents / f"{stem}.pdf"
    its_pages = sorted({case["id"] for case in cases if case["id"].startswith(stem)})
    assert len(its_pages) == 2
    for name in (file, stem, file.name, identity.sha256(file.read_bytes())):
        (run,) = json.loads(command("purge", "--document", name, "--dry-run", "--json"))["runs"]
        assert run["document_ids"] == its_pages
    command("purge", "--document", file.name)
    assert ids(parsefleet.load("first")) == {case["id"] for case in cases} - set(its_pages)
    assert len(open_store(str(store)).keys("documents/")) == 2


def test_a_purge_follows_the_pages_of_a_file_into_a_run_on_its_exported_checks(first, store):
    answer_next(store, "first", first.folder.answer, 500)
    command("export", "first", "--out", "checks")
    command("run", "--suite", "docfail", "--dataset", "checks", "--arms", "strike", "--run-id", "checks")
    its_pages = sorted(id_ for id_ in ids(parsefleet.load("first")) if id_.startswith("doc-01"))
    removed = json.loads(command("purge", "--document", "doc-01.pdf", "--json"))["runs"]
    assert {run["run_id"]: run["document_ids"] for run in removed} == {"checks": its_pages, "first": its_pages}
    for page in (store.parent / "checks" / "documents").iterdir():
        assert (store / "documents" / identity.sha256(page.read_bytes())).exists() == (page.stem not in its_pages)


def test_a_purge_spares_another_file_of_the_same_name_or_with_the_same_page(tmp_path, monkeypatch, vendor):
    reducto = vendor("reducto")
    monkeypatch.chdir(tmp_path)
    for year in ("2025", "2026"):
        (tmp_path / year).mkdir()
        (tmp_path / year / "invoice.pdf").write_bytes(as_pdf([make_page(year), make_page("terms")]))
    ranked = parsefleet.rank(tmp_path, arms="strike,reducto", max_cost_usd=1, run_id="r")
    assert (ranked["status"], len(ids(ranked)), len(reducto.jobs)) == ("complete", 4, 3)
    assert ranked["spend"]["total_usd"] == pytest.approx(reducto.billed_usd)
    assert len(open_store(".parsefleet").keys("documents/")) == 3
    with pytest.raises(parsefleet.InputError, match=r"could be 2025/invoice\.pdf or 2026"):
        command("purge", "--document", "invoice.pdf")
    command("purge", "--document", "2025/invoice.pdf")
    left = parsefleet.load("r")
    assert ids(left) == {"2026/invoice-p1", "2026/invoice-p2"}
    assert all(case["score"] for case in left.cases if case["arm"] == "strike")


def test_saved_outputs_are_of_whole_documents(first, store):
    result = parsefleet.score(suite="unlabelled", dataset=first.folder.documents, outputs=first.folder.outputs)
    assert ids(result) == first.folder.truth.keys()
    assert result.ranking[-1]["arm"] == "poor"


def test_a_folder_in_a_bucket_is_the_same_dataset(first, s3_location):
    bucket = open_store(s3_location)
    bucket.create()
    for file in first.folder.documents.glob("*.pdf"):
        bucket.put(f"in/{file.name}", file.read_bytes())
    bucket.put("notes.txt", b"Notes")
    checked = json.loads(command("validate", "--suite", "unlabelled", "--dataset", s3_location, "--json"))
    contents = checked["splits"]["all"]
    assert (contents["documents"], contents["pages"], list(contents["skipped"])) == (3, 9, ["notes.txt"])


def test_what_cannot_be_ranked_is_refused_before_the_folder_is_read(first, store):
    refusals = {
        "A second parser is needed.*only strike.*add pymupdf-text.*arms install": {"arms": "strike"},
        "from 1 to 5,000": {"pages": 0},
        "use `parsefleet run`": {"suite": "dpbench"},
    }
    for message, flags in refusals.items():
        with pytest.raises(parsefleet.InputError, match=message):
            parsefleet.rank("no-such-folder", **flags)
    with pytest.raises(parsefleet.InputError, match="A second parser is needed"):
        parsefleet.score(suite="unlabelled", dataset="no-such-folder", outputs={"a": "a"})
    with pytest.raises(parsefleet.InputError, match="Drop --pages"):
        parsefleet.run(dataset="no-such-folder", pages=3)


@pytest.mark.parametrize("suite", ["redline", "dpbench", "docfail", "olmocr", "docubench"])
def test_other_suites_point_to_rank(tmp_path, suite):
    documents = make_folder(tmp_path, documents=1).documents
    with pytest.raises(parsefleet.InputError, match=re.escape(f"parsefleet rank {documents}")):
        command("validate", "--suite", suite, "--dataset", documents)


def test_by_default_it_takes_nothing_that_is_paid_unpriced_remote_or_a_twin():
    free, installed, program = ArmPrice(), OpenSource(version="1"), Account(self_hosted=True)
    arms = {
        "built-in": {"price": free, "selection": SELECTION_DEFAULT},
        "pypdf": {"price": free, "open_source": installed},
        "liteparse@1": {"price": free, "open_source": installed},
        "program": {"price": free, "account": program},
        "pypdf@1": {"price": free, "open_source": installed},
        "oracle": {"price": free, "selection": SELECTION_DEFAULT, "reference": True},
        "plugin-by-name": {"price": free},
        "unpriced": {"account": program},
        "paid": {"price": ArmPrice(usd_per_page=0.01), "account": program},
        "server": {"price": free, "account": program, "host": "parser.example"},
        "broken": {"price": free, "account": program},
    }
    offered = [Arm(name=name, **{"selection": SELECTION_ALL} | fields) for name, fields in arms.items()]
    readiness = {name: Readiness(obstacles=["It is broken."] if name == "broken" else []) for name in arms}
    offer = with_free_parsers_by_default(Offer(offered, readiness, None, None, {}, None, Limits()))
    assert [arm.name for arm in offer.arms if arm.selection == SELECTION_DEFAULT] == list(arms)[:4]


def test_an_engine_follows_from_what_an_arm_is():
    arms = {name: arm.describe() for name, arm in all_arms().items()}
    for arm in arms.values():
        arm.name = "anything"
    families = [
        ["strike", "pymupdf-text", "pymupdf4llm"],
        ["markitdown", "pdfplumber"],
        ["liteparse", "liteparse-ocr", "mineru-flash", "marker", "marker-server"],
        ["docling", "docling-local"],
        ["pypdf"],
        ["opendataloader"],
        ["reducto"],
    ]
    engines = [{engine_of(arms[name]) for name in family} for family in families]
    assert list(map(len, engines)) == [1] * len(families)
    assert len(set.union(*engines) - {""}) == len(families)
    assert engine_of(Arm(name="pymupdf4llm", supplied=True)) == engine_of(arms["http"]) == ""
