"""Baseline files, and the gate's account of what got worse, on six invoices whose every text holds a marker."""

import copy
import hashlib
import json
import re
import shutil

import pytest
from junitparser import Failure, JUnitXml
from markdown_it import MarkdownIt

import parsefleet
from parsefleet.records.runs import read_state
from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import GateRequest
from parsefleet_api.cluster import render_job
from parsefleet_api.locations import Where
from parsefleet_jobs.planning.spec import Spec, load_spec
from parsefleet_scorer.compare.baselines import read_run_gate
from parsefleet_scorer.reports.gate import gate_report
from tests.support.baselines import gate_both_ways
from tests.support.invoices import SCHEMA, write_json
from tests.support.needs import ROOT

MARKER = "Zq7marker"
IDS = "abcdef"
FILE = "baseline.json"
NOTES = {"type": "object", "additionalProperties": {"type": "string"}}  # Its keys are content too.


def label(id_):
    lines = [{"item": f"rope {MARKER}", "price": 4471.5}, {"item": f"tar {MARKER}{id_}", "price": 9182.25}]
    return {"number": f"{MARKER}-{id_}", "customer": f"{MARKER} and Sons", "lines": lines, "notes": {MARKER: "x"}}


class Invoices:
    """A dataset, and what an extractor answers for it. At first it is wrong in every customer, and thrice more in a."""

    def __init__(self, folder):
        self.folder, self.answers, self.calls = folder, {}, []
        properties = SCHEMA["properties"] | {"customer": {"type": "string"}, "notes": NOTES}
        write_json(folder / "invoices/schema.json", SCHEMA | {"properties": properties})
        for id_ in IDS:
            self.add(id_)
            self.answers[id_]["customer"] = f"{MARKER} Junior"
        self.answers["a"]["lines"][0]["price"] = 1
        self.answers["a"]["notes"] = {MARKER: "y", f"{MARKER} too": "z"}

    def add(self, id_, text=MARKER):
        (self.folder / "invoices/documents").mkdir(exist_ok=True)
        (self.folder / f"invoices/documents/{id_}.txt").write_text(f"{id_} {text}")
        self.relabel(id_, label(id_))
        self.answers.setdefault(id_, label(id_))

    def relabel(self, id_, value):
        write_json(self.folder / f"invoices/labels/{id_}.json", value)

    def remove(self, id_):
        for path in self.folder.glob(f"invoices/*/{id_}.*"):
            path.unlink()

    def run(self, run_id, **flags):
        answers, calls = self.answers, self.calls

        def ours(document):
            calls.append(id_ := chr(document[0]))
            if answers[id_] is None:
                raise parsefleet.DocumentError("unreadable", MARKER)
            return answers[id_]

        flags = {
            "suite": "extraction",
            "dataset": self.folder / "invoices",
            "store": self.folder / ".parsefleet",
        } | flags
        try:
            return parsefleet.run(arms=[ours], run_id=run_id, quiet=True, **flags).gate
        except parsefleet.CheckFailedError as error:
            return error.result.gate

    def report(self, run_id, format_, **how):
        saved = (self.folder / FILE).read_bytes()
        request = GateRequest(run_id=run_id, baseline=FILE, baseline_file=saved, format=format_, **how)
        return gate_report(open_store(str(self.folder / ".parsefleet")), request).content.decode()

    def verdict(self, run_id, **how):
        """The one arm's row, which is the same against the file as against the stored run."""
        return gate_both_ways(self.folder / ".parsefleet", run_id, "first", **how)["arms"][0]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    invoices = Invoices(tmp_path_factory.mktemp("first"))
    assert invoices.run("first", baseline=invoices.folder / FILE, create_baseline=True)["passed"]
    return invoices


@pytest.fixture
def invoices(first, tmp_path, monkeypatch):
    own = copy.deepcopy(first)
    own.folder = shutil.copytree(first.folder, tmp_path / "repository")
    own.calls.clear()
    monkeypatch.chdir(own.folder)
    return own


def checks(row):
    return [cause["check"] for cause in row["causes"]]


def worse(row):
    return {case["id"]: [mistake["path"] for mistake in case["mistakes"]] for case in row["worse"]}


def test_the_file_holds_no_content_and_no_hash_that_a_guess_could_be_checked_against(invoices):
    saved = (invoices.folder / FILE).read_text()
    assert not re.search(rf"{MARKER}|4471\.5|9182\.25", saved)
    wrong = json.loads(saved)["arms"][0]["results"]["a"]["wrong"]
    assert [re.sub("#[0-9a-f]+", "#", place) for place in wrong] == ["#", "+#", "customer", "lines[0].price #"]
    for path in invoices.folder.glob("invoices/*/*"):
        assert hashlib.sha256(path.read_bytes()).hexdigest()[:8] not in saved

    # Whoever guesses every label and answer, and lacks the documents, gets other digests for each case.
    for id_ in IDS:
        invoices.add(id_, "another text")
    invoices.run("guess", baseline="guess.json", create_baseline=True)
    guessed = (invoices.folder / "guess.json").read_text()
    digests = [set(re.findall(r'(?:#|"label": "|"files": ")(\w+)', text)) for text in (saved, guessed)]
    assert len(digests[0]) == 15
    assert not digests[0] & digests[1]
    spares = [
        {one for case in json.loads(text)["cases"].values() for one in case["spare"]} for text in (saved, guessed)
    ]
    assert (len(spares[0]), spares[0] & spares[1]) == (12, set())


def test_the_same_results_give_the_same_bytes_and_a_diff_shows_what_moved(invoices):
    before = (invoices.folder / FILE).read_text()
    invoices.run("again", store="elsewhere", repeats=2)
    parsefleet.save_baseline("again", FILE, store="elsewhere")
    assert (invoices.folder / FILE).read_text() == before

    invoices.answers["c"] = label("c")
    invoices.run("better")
    parsefleet.save_baseline("better", FILE)
    lines = zip(before.splitlines(), (invoices.folder / FILE).read_text().splitlines(), strict=True)
    assert [new.strip() for old, new in lines if old != new] == ['"c": {"score": 1.0},']


def test_a_fall_that_repeats_trips_without_the_baselines_store_and_names_only_what_was_right(invoices):
    invoices.answers["a"]["lines"][1]["price"] = 2
    gate = invoices.run("second", baseline=FILE, store="empty")
    (row,) = gate["arms"]
    assert (gate["baseline_file"], checks(row), worse(row)) == (FILE, ["score"], {"a": ["lines[1].price"]})
    assert row["worse"][0]["mistakes"] == [{"path": "lines[1].price", "expected": "9182.25", "actual": "2"}]

    (invoices.folder / FILE).unlink()  # As for `watch` or the web app, on another machine.
    with pytest.raises(parsefleet.CheckFailedError, match=r"on 1 document, in the field lines\[\]\.price"):
        parsefleet.gate("second", store="empty")
    store = open_store("empty")
    recorded = read_run_gate(store, "second", read_state(store, "second"))
    request = GateRequest(run_id="second", baseline=recorded.baseline_run_id, format="html", private=True)
    assert gate_report(store, request).tripped_arms == ["ours"]


def test_a_field_that_breaks_as_another_is_fixed_is_named_and_trips_once_it_is_more_than_noise(invoices):
    invoices.answers["b"] = label("b") | {"number": "0"}
    assert invoices.run("one", baseline=FILE)["passed"]
    assert worse(invoices.verdict("one")) == {"b": ["number"]}
    assert "in the field number. That does not trip the gate." in invoices.report("one", "md")
    assert JUnitXml.fromstring(invoices.report("one", "junit").encode()).failures == 0

    for id_ in IDS:
        invoices.answers[id_] |= {"customer": label(id_)["customer"], "number": "0"}
    invoices.run("all")
    row = invoices.verdict("all")
    assert (row["difference"], checks(row)) == (0, ["field"])
    assert row["worse_fields"] == [{"field": "number", "broken": 6, "fixed": 0}]
    assert checks(invoices.verdict("all", private=True)) == ["field"]


def test_a_dataset_that_has_changed_gets_the_verdict_of_the_stored_run(invoices):
    invoices.add("b", "saved again")
    invoices.answers["b"]["number"] = "0"
    invoices.relabel("a", label("a") | {"lines": label("a")["lines"][::-1]})
    invoices.run("resaved")
    assert worse(invoices.verdict("resaved")) == {"b": ["number"]}

    invoices.add("b")
    invoices.add("g")
    invoices.answers["g"] = {}
    invoices.remove("c")
    invoices.relabel("d", label("d") | {"number": "corrected"})
    invoices.add("e", "another invoice")
    invoices.relabel("e", label("x"))
    invoices.answers["f"] = None
    invoices.run("changed")
    row = invoices.verdict("changed", max_drop=0.1, min_score=0.9)
    assert (row["cases"], worse(row)) == (3, {"f": ["$"], "b": ["number"]})
    assert checks(row) == ["completion", "max_drop", "min_score"]
    assert "New: g. Gone: c. Changed: d and e." in invoices.report("changed", "md")


def test_a_document_that_was_saved_again_is_checked_though_other_labels_changed_or_left(invoices):
    invoices.add("b", "saved again")
    invoices.answers["b"]["number"] = "0"
    invoices.remove("c")
    invoices.relabel("e", label("e") | {"number": "corrected"})
    invoices.run("resaved")
    row = invoices.verdict("resaved")
    assert (row["cases"], row["unchecked"], worse(row)) == (4, 1, {"b": ["number"]})
    for format_ in ("md", "junit"):
        assert "Not checked, being new or changed since the baseline: 1 document." in invoices.report(
            "resaved", format_
        )


@pytest.mark.parametrize(("changed", "text"), [(IDS, "another team's"), ("abcd", MARKER)])
def test_a_file_with_the_same_ids_and_mostly_other_labels_is_refused_before_any_work(invoices, changed, text):
    for id_ in changed:
        invoices.add(id_, text)
        invoices.relabel(id_, label("x"))
    with pytest.raises(parsefleet.InputError, match=f"{len(changed)} of the 6 cases with its ids have changed"):
        invoices.run("second", baseline=FILE)
    assert invoices.calls == []
    invoices.run("second")
    with pytest.raises(parsefleet.InputError, match="would go unchecked"):
        invoices.report("second", "md")


def test_outputs_with_one_broken_field_say_what_fails_them(invoices):
    invoices.answers["b"]["number"] = "0"
    for id_, answer in invoices.answers.items():
        write_json(invoices.folder / f"out/{id_}.json", answer)
    flags = {"suite": "extraction", "dataset": "invoices", "outputs": {"ours": "out"}, "baseline": FILE, "quiet": True}
    assert parsefleet.score(run_id="lenient", **flags).gate["passed"]
    for format_ in ("md", "junit"):
        assert "To fail on any fall of the score, give --max-drop 0." in invoices.report("lenient", format_)
        assert "To fail on any fall" not in invoices.report("first", format_)
    with pytest.raises(parsefleet.CheckFailedError, match="on 1 document, in the field number"):
        parsefleet.score(max_drop=0, **flags)


def test_a_critical_case_that_breaks_or_leaves_trips(invoices):
    write_json(invoices.folder / "invoices/sources.json", [{"doc_id": id_, "critical": True} for id_ in "bc"])
    invoices.answers |= {id_: label(id_) for id_ in "bc"}
    invoices.run("before")
    (invoices.folder / "invoices/sources.json").unlink()
    invoices.answers["b"]["number"] = "0"
    invoices.remove("c")
    invoices.run("after")
    assert gate_both_ways(".parsefleet", "after", "before")["arms"][0]["critical_failures"] == ["b", "c"]


def test_documents_text_stays_text_and_stays_out_of_private_reports_and_logs(invoices):
    hostile = "]]> <b>\x00\x1b[2J\ufffe\ud800 a|b \\| `` @all [x](y) [[ATTACHMENT|z]]"
    invoices.answers["b"] |= {"number": hostile, "notes": {"<i>|\n@own": MARKER * 9_000}}
    invoices.answers["c"]["lines"] += [{"item": f"{MARKER}{n}", "price": n} for n in range(500)]
    invoices.run("hostile")

    (suite,) = JUnitXml.fromstring(invoices.report("hostile", "junit", max_drop=0).encode())
    failed = {case.name: case.result[0] for case in suite if case.result}
    assert failed.keys() == {"ours passes the gate", "document b is no worse", "document c is no worse"}
    assert (suite.tests, suite.failures) == (7, 3)
    assert all(isinstance(result, Failure) for result in failed.values())
    assert f'number: expected "{MARKER}-b", got "]]> <b>' in failed["document b is no worse"].text
    assert "[[ATTACHMENT|" not in failed["document b is no worse"].text
    assert "and 480 more" in failed["document c is no worse"].text

    markdown = invoices.report("hostile", "md")
    assert len(markdown) < 6_000
    page = MarkdownIt("commonmark").enable("table").render(markdown)
    assert re.search(r"<td><code>&quot;\]\]&gt; &lt;b&gt;[^<]*a\|b[^<]*`` @all \[x\]\(y\)[^<]*</code></td>", page)
    assert not re.search("<[bia]>|<a ", page)

    for format_ in ("table", "md", "json", "csv", "html", "junit"):
        assert not re.search(rf"{MARKER}|@own|lines\[|document b\b", invoices.report("hostile", format_, private=True))
    logged = invoices.report("hostile", "table", for_log=True)
    assert "in the fields lines[] and number" in logged
    assert not re.search(f"{MARKER}|@own", logged)


def with_fields(**fields):
    return lambda text: json.dumps(json.loads(text) | fields)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:300], "is damaged. It is not JSON"),
        (lambda text: "", "is empty"),
        (lambda text: text.replace('  "arms"', '<<<<<<< HEAD\n  "arms"'), "line 8: the baseline has a merge conflict"),
        (lambda text: text.replace('"score": 0.', '"score": 7.', 1), "damaged at `arms.0.results.a.score`"),
        (lambda text: re.sub(r' *"b": {"score.*\n', "", text), "b is in only one of"),
        (lambda text: json.dumps(SCHEMA), "is not a baseline file"),
        (lambda text: re.sub(r'"([a-f])":', r'"other-\1":', text), "is of another dataset"),
        (with_fields(parsefleet_baseline=2), "written by a later parsefleet"),
        (with_fields(scoring_version=0), "was scored by an earlier parsefleet"),
        (with_fields(suite="dpbench"), "has the suite dpbench, and this run has extraction"),
        (with_fields(scoring="compatible"), "Give --scoring compatible"),
        (None, "does not exist"),
    ],
)
def test_a_file_that_cannot_gate_is_refused_before_any_work(invoices, damage, said):
    path = invoices.folder / FILE
    if damage:
        path.write_text(damage(path.read_text()))
    else:
        path.unlink()
    with pytest.raises(parsefleet.InputError, match=re.escape(said)):
        invoices.run("second", baseline=FILE, create_baseline=bool(damage))
    assert invoices.calls == []


def test_a_file_is_read_however_it_was_saved(invoices):
    path, expected = invoices.folder / FILE, invoices.report("first", "json")
    text = json.dumps(json.loads(path.read_text()), indent="\t", sort_keys=True).replace(": 1.0", ": 1")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(text, encoding, newline="\r\n")
        assert invoices.report("first", "json") == expected


def test_what_cannot_take_a_file_says_what_to_do(invoices):
    with pytest.raises(parsefleet.InputError, match="exists, and is not a baseline file"):
        parsefleet.save_baseline("first", "invoices/schema.json")
    with pytest.raises(parsefleet.InputError, match=f"parsefleet gate RUN --baseline {FILE}"):
        parsefleet.compare("first", FILE)
    with pytest.raises(parsefleet.InputError, match="A Job cannot read the baseline file"):
        render_job(Spec(dataset="invoices", baseline=FILE), Where(), None)
    with pytest.raises(parsefleet.InputError, match="without labels cannot have a baseline file"):
        parsefleet.rank(ROOT / "examples/checks", arms=["strike", "pymupdf-text"], baseline=FILE, quiet=True)


def test_a_specs_baseline_file_lies_beside_it(tmp_path):
    (tmp_path / "spec.yaml").write_text(f"baseline: {FILE}")
    assert load_spec(tmp_path / "spec.yaml", {}).baseline == str(tmp_path / FILE)
