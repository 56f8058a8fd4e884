"""The suite `extraction`: a team's own folder of documents, one schema, and their labels."""

import csv
import io
import json
import re
import shutil

import pytest

from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet.store import open_store
from parsefleet_api.progress import Notices
from parsefleet_scorer.board.build import build_board
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import load_dataset
from tests.support.commands import by_arm
from tests.support.invoices import write_json

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
SCHEMA = {
    "type": "object",
    "properties": {
        "number": TEXT,
        "total": NUMBER,
        "status": {"enum": ["paid", "open", "failed"]},
        "order": TEXT,
        "iban": TEXT,
        "lines": {"type": "array", "items": {"type": "object", "properties": {"item": TEXT, "price": NUMBER}}},
    },
}
ROPE, TAR = {"item": "rope", "price": 1200}, {"item": "tar", "price": 0.5}
LABELS = {
    "a": {"number": "0071", "total": 1200.5, "status": "paid", "order": None, "lines": [ROPE, TAR]},
    "b": {"number": "0072", "total": 1200, "status": "open", "order": "P-1", "lines": [ROPE]},
    "c": {"number": "0073", "total": 0.5, "status": "open", "order": None, "lines": [TAR]},
    "d": {"number": "0074", "total": 0, "status": "open", "order": None, "lines": []},
}
SHEETS = {
    "labels.csv": "file,number,total,status,order\na.txt,0071,1200.50,paid,\nb.txt,0072,1200,open,P-1\n"
    "c.txt,0073,0.50,open,\nd.txt,0074,0,open,\n",
    "lines.csv": "file,item,price\na.txt,rope,1200\na.txt,tar,0.5\nb.txt,rope,1200\nc.txt,tar,0.5\n",
}
KEYED = {"labels.json": {f"{id_}.txt": label for id_, label in LABELS.items()}}
FORMS = {
    "sheets": SHEETS,
    "list": {"labels.json": [{"File": f"scans\\{id_}.TXT", **label} for id_, label in reversed(LABELS.items())]},
    "files": {f"labels/{id_}.json": label | {"total": str(label["total"])} for id_, label in LABELS.items()},
}


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return root


def folder(root, labels=KEYED, documents="", schema=SCHEMA):
    return write(root, {f"{documents}{id_}.txt": f"Invoice {id_}" for id_ in LABELS} | {"schema.json": schema} | labels)


def load(location, suite="extraction"):
    found = find_suite(suite)
    return load_dataset(found, open_dataset(str(location)), found.splits[0], False, Notices())


def outputs_of(dataset, location):
    loaded = load(dataset)
    read = find_suite("extraction").read_outputs_for
    return {id_: one for id_, (one,) in read(open_dataset(str(location)), "ours", loaded.dataset, loaded.fetch).items()}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_answers_saved_another_way_are_the_same_dataset(tmp_path, form):
    schema = "\ufeff" + json.dumps(SCHEMA, indent=4).replace("\n", "\r\n")
    other = load(folder(tmp_path / "other", FORMS[form], "documents/2026/", schema))
    assert other.dataset.digest == load(folder(tmp_path / "keyed")).dataset.digest
    assert len({file.sha256 for file in other.dataset.documents if file.role == "schema"}) == 1


def test_a_folder_in_a_bucket_is_the_same_dataset(tmp_path, s3_location):
    dataset, bucket = folder(tmp_path, SHEETS), open_store(s3_location)
    bucket.create()
    for file in dataset.iterdir():
        bucket.put(file.name, file.read_bytes())
    assert load(s3_location).dataset.digest == load(dataset).dataset.digest


def test_only_documents_with_a_label_are_taken(tmp_path):
    others = ["README.txt", "~$labels.xlsx", ".~lock.labels.csv#", "outputs/a.txt", "gpt_output/b.txt", "new.pdf"]
    loaded = load(write(folder(tmp_path, SHEETS), dict.fromkeys([*others, "guidelines.md"], "Use EUR.\r\n")))
    files = loaded.dataset.documents
    assert [file.path for file in files if file.role == "source"] == ["a.txt", "b.txt", "c.txt", "d.txt"]
    assert {loaded.fetch(file) for file in files if file.role == "guidelines"} == {b"Use EUR."}
    assert loaded.dataset.notices[-1].endswith("1 file, new.pdf.")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (SHEETS, "has labels in labels.csv and labels.json"),
        ({"labels/a.json": {}}, "has labels in labels.json and labels/"),
        ({"old/A.pdf": ""}, "a.txt and old/A.pdf have one name"),
        ({"labels.json": {"a": {"total": "soon"}}}, "entry 'a': `total` is text, and the schema wants a number"),
        ({"labels.json": {"a": {"Totl": 1}}}, "`Totl` is not in the schema. Did you mean `total`"),
        ({"labels.json": {"a": {"status": "late"}}}, "`status` is none of the schema's choices"),
        ({"labels.json": {"a": {}, "a.txt": {}}}, "are both for a.txt"),
        ({"labels.json": {"e.pdf": {}}}, "is for e.pdf, and there is no such document"),
        ({"labels.json": [{"total": 1}]}, "names no documents"),
        ({"labels.json": {}}, "has no labels"),
        ({"schema.json": {"total": "number"}}, "schema.json names no fields"),
        ({"schema.json": ""}, "has no schema.json"),
    ],
)
def test_a_fault_in_the_folder_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        load(write(folder(tmp_path), files))


@pytest.mark.parametrize("suite", ["docubench", "longextract", "redline"])
@pytest.mark.parametrize("form", ["sheets", "files"])
def test_another_suite_says_which_to_type(tmp_path, suite, form):
    with pytest.raises(InputError, match=f"Give: --suite extraction --dataset {tmp_path}\n"):
        load(folder(tmp_path, FORMS[form]), suite)


def test_a_schema_is_proposed_and_saved_only_when_asked(parsefleet, tmp_path):
    dataset = folder(tmp_path / "D", SHEETS)
    (dataset / "schema.json").unlink()
    flags = ("--suite", "extraction", "--dataset", dataset)
    with pytest.raises(InputError, match=r"`validate` proposes one .*\n.* --save-schema"):
        load(dataset)
    proposed = json.loads(parsefleet("validate", *flags, exit_code=2).stdout)
    assert not (dataset / "schema.json").exists()
    shown = parsefleet("validate", *flags, "--save-schema").stdout
    assert json.loads((dataset / "schema.json").read_text()) == proposed
    assert "1 schema, 4 label" in shown
    assert re.search(r"labels.csv +total +total +.*number.*1200.5", shown)


@pytest.mark.parametrize(
    "own",
    [
        {"data": {"total": 1}},
        {"result": {"total": 1}, "status": "ok"},
        {"status": "failed", "error": "E42"},
        {"data": "2026-03-05", "time_sec": 3},
    ],
)
def test_a_documents_own_fields_are_no_envelope(tmp_path, own):
    schema = {"properties": {name: {} for name in [*own, "total"]}}
    dataset = folder(tmp_path / "D", {"labels.json": {"a": own, "b": own}}, schema=schema)
    found = outputs_of(dataset, write(tmp_path / "out", {"a.json": own, "b.json": {"data": own, "_meta": {}}}))
    assert [(json.loads(one.text), one.failure) for one in found.values()] == [(own, None)] * 2


def test_outputs_are_found_and_opened(tmp_path):
    files = {"A.txt.json": {"data": LABELS["a"], "status": "ok"}, "b.json": [LABELS["b"]], "c.json": {"error": "500"}}
    found = outputs_of(folder(tmp_path / "D"), write(tmp_path / "out", files | {"old/d.json": LABELS["d"]}))
    assert [json.loads(found[id_].text) for id_ in "ab"] == [LABELS["a"], LABELS["b"]]
    assert found["c"].failure
    assert "d" not in found
    with pytest.raises(InputError, match=r"are both for a\.txt"):
        outputs_of(tmp_path / "D", write(tmp_path / "out", {"a.json": {}}))


def test_a_result_that_is_nested_too_deeply_counts_against_its_arm(parsefleet, tmp_path):
    write(tmp_path / "ours", {"a.json": '{"lines": ' + "[" * 150 + "]" * 150 + "}"})
    score = ("score", "--suite", "extraction", "--dataset", folder(tmp_path / "D"), "--outputs", "ours")
    case = parsefleet.json(*score, "--cases")["cases"][0]
    assert (case["failure"], case["score"], case["wholly_right"]) == ("too_deep", 0, 0)


def test_a_run_leads_with_fields_and_survives_a_bundle_a_push_and_a_new_save(parsefleet, tmp_path):
    dataset = folder(tmp_path / "D")
    spelt = {"total": "$1,200.50", "status": "PAID", "iban": "not labelled", "confidence": 1, "lines": [TAR, ROPE]}
    results = {"a.json": LABELS["a"] | spelt, "b.txt.json": LABELS["b"] | {"number": 72, "lines": [ROPE, TAR]}}
    write(tmp_path / "ours", results | {"c.json": '{"number": '})
    score = ("score", "--suite", "extraction", "--outputs", "ours")
    report = parsefleet.json(*score, "--dataset", dataset, "--run-id", "first", "--cases")
    assert [(case["score"], case["wholly_right"]) for case in report["cases"]] == [(1, 1), (10 / 14, 0), (0, 0), (0, 0)]
    assert by_arm(report)["ours"]["wholly_right"] == 0.25
    counts = {row["field"]: (row["right"], row["values"]) for row in report["by_field"]}
    lines = {"lines[].item": (3, 5), "lines[].price": (3, 5)}
    assert counts == {"number": (1, 4), "total": (2, 4), "status": (2, 4), "order": (1, 1), **lines}
    assert [(loss["path"], loss["expected"]) for loss in report["cases"][3]["losses"]] == [
        ("number", "0074"),
        ("status", "open"),
        ("total", 0),
    ]
    assert report["summary"][1].startswith("ours got 25.0% of the documents wholly right. The weakest fields")
    text = parsefleet("report", "first").stdout
    assert text.index("Documents wholly right") < text.index("Tier")
    assert "(invalid_json) on c." in text
    assert "(no_output) on d." in text
    (row,) = csv.DictReader(io.StringIO(parsefleet("report", "first", "--format", "csv").stdout))
    assert (row["wholly_right"], row["number accuracy"]) == ("0.25", "0.25")

    for bundle, flags in (("full", ()), ("private", ("--private",))):
        parsefleet("publish", "first", "--out", bundle, *flags)
        (verified,) = parsefleet.json("verify", bundle, "--dataset", dataset)["runs"]
        assert by_arm(verified)["ours"]["wholly_right"] == 0.25
    assert "lines[]" not in json.dumps(verified)

    (dataset / "labels.json").unlink()
    head, *rows = SHEETS["lines.csv"].splitlines()
    write(dataset, SHEETS | {"lines.csv": "\n".join([head, *reversed(rows)])})
    write_json(dataset / "schema.json", SCHEMA | {"description": "An invoice."})
    parsefleet("dataset", "push", dataset, "--suite", "extraction", "--name", "invoices")
    shutil.rmtree(tmp_path / "ours")
    parsefleet("export", "first", "--out", tmp_path)
    parsefleet(*score, "--dataset", "store://invoices", "--run-id", "second")
    first, second = (build_board(open_store(str(parsefleet.store)), run).arm("ours") for run in ("first", "second"))
    assert [(one.about.version, one.score) for one in first.cases] == [
        (one.about.version, one.score) for one in second.cases
    ]


@pytest.mark.parametrize("name", ["answers.xlsx", "labels - Sheet1.csv", "labels.txt"])
def test_answers_under_another_name_are_pointed_out(tmp_path, name):
    with pytest.raises(InputError, match=f"If they are in {name}, rename that file"):
        load(folder(tmp_path, {name: SHEETS["labels.csv"]}))


def test_a_vendor_is_sent_only_labelled_documents_and_the_schema(parsefleet, vendor, tmp_path):
    standin = vendor("gpt-extract")
    files = SHEETS | {"labels.yaml": "dash: zero", "e.txt": "Invoice e", "README.txt": "Invoice notes"}
    dataset = folder(tmp_path / "dataset", files)
    parsefleet.json("run", "--suite", "extraction", "--dataset", dataset, "--arms", "gpt-extract", "--max-cost-usd", 50)
    sent = "\n".join(request.body.decode() for request in standin.requests)
    assert sorted(re.findall(r"Invoice (\w+)", sent)) == list(LABELS)
    assert '"iban"' in sent
    assert not re.search(r"\b(007\d|1200|P-1|rope|tar|labels|[a-d]\.txt)\b", sent)


def test_the_answer_and_the_board_give_one_interval(parsefleet, tmp_path):
    outputs = LABELS | {"a": LABELS["a"] | {"total": 1}}
    write(tmp_path / "out", {f"{id_}.json": output for id_, output in outputs.items()})
    flags = ["--dataset", folder(tmp_path / "dataset"), "--outputs", f"ours={tmp_path / 'out'}", "--run-id", "near"]
    assert 0.9995 < parsefleet.json("score", "--suite", "extraction", *flags)["ranking"][0]["ci95"][1] < 1
    page = parsefleet("report", "near", "--format", "md").stdout
    low = re.search(r"would score between (\S+) and 99\.9%", page)[1]
    assert f"{low} to 99.9%" in page
