"""Makes a store with runs of six suites, in which a marker is planted wherever users' text can be."""

import json
import shutil

import yaml

from tests.support.commands import write_rows
from tests.support.invoices import write_json
from tests.support.needs import ROOT
from tests.support.pdfs import page_with
from tests.support.vendors.extractors import Extend

MARKER = "zanzibar"
PLACES = "folder file text id question answer tag setting error status approval output field reference lab".split()  # noqa: SIM905
PLACES.append("submitter")
"""Each marker is the word and one of these, so a test can tell which an analyst is shown."""

RUNS = ("first", "low", "broken", "checks", "references", "invoices", "lab", "folder")
FOLDER_ARMS = ("wallaby", "quokka")


def planted(place):
    assert place in PLACES
    return MARKER + place


def make_runs(parsefleet):
    folder = parsefleet.folder / planted("folder")
    _redline_runs(parsefleet, folder / "contracts")
    for run_id, (suite, dataset, outputs) in {
        "checks": ("docfail", *_checks(folder / "checks")),
        "references": ("dpbench", *_references(folder / "references")),
        "invoices": ("docubench", *_invoices(folder / "invoices")),
        "lab": ("lab", *_lab(folder / "lab")),
    }.items():
        parsefleet("score", "--suite", suite, "--dataset", dataset, "--outputs", f"ours={outputs}", "--run-id", run_id)
    _folder_run(parsefleet, folder / "unlabelled")


def _write_pdf(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page_with(text).parent.tobytes())


def _redline_runs(parsefleet, dataset):
    rows = []
    for number in range(3):
        name = f"{planted('file')}-{number}"
        text = f"The fee of {planted('text')} number {number} is due within {planted('answer')} days of each invoice."
        _write_pdf(dataset / f"documents/{name}.pdf", text)
        rows.append(
            {
                "id": f"{planted('id')}-{number}",
                "task_type": "replaced_words",
                "question": f"{planted('question')}: what does the agreed text have between “due within” and “days”?",
                "answer": planted("answer"),
                "documents": [name],
                "pdf": [f"documents/{name}.pdf"],
                "tags": [planted("tag")],
                "match_correct": [planted("answer")],
                "match_stale": ["thirty"],
            }
        )
    (dataset / "data").mkdir()
    write_rows(dataset, rows)

    def program(script):
        return {"like": "command", "command": ["sh", "-c", script], "settings": {"build": planted("setting")}}

    answering = f"echo '{planted('output')} is due within {planted('answer')} days'"
    picky = f"cmp -s - '{dataset}/{rows[0]['pdf'][0]}' && exit 1; {answering}"
    parsefleet.configure(arms={"ours": program(picky), "broken": program("exit 127")})
    run = ("run", "--dataset", dataset, "--run-id")
    with Extend() as vendor:
        parsefleet.environment |= vendor.environment() | {"PARSEFLEET_POLL_SECONDS": "0.01"}
        parsefleet.environment["PARSEFLEET_CALLER"] = planted("submitter")
        paid = ("--arms", "ours,extend", "--max-cost-usd", 5, "--approval-id", planted("approval"))
        parsefleet(*run, "first", *paid, "--baseline", "monthly", "--create-baseline")
    parsefleet(*run, "low", "--arms", "ours", "--baseline", "monthly", "--min-score", 0.99, exit_code=1)
    parsefleet(*run, "broken", "--arms", "broken", "--smoke", exit_code=2)
    # Our own messages quote no document, but a viewer must not depend on that.
    state = parsefleet.store / "runs/broken/state.json"
    write_json(state, json.loads(state.read_text()) | {"message": planted("status")})
    parsefleet(*run, "gone", "--arms", "ours")
    parsefleet("purge", "--run", "gone")


def _folder_run(parsefleet, dataset):
    """Every item of its review has the marker in its words."""
    name, words = planted("file"), [f"{planted('text')}{letter}" for letter in "abcdefghijkl"]
    _write_pdf(dataset / f"{name}.pdf", "\n".join(words))
    texts = " ".join(words), " ".join(reversed(words))
    outputs = [
        f"{arm}={_outputs(dataset.with_name(arm), f'{name}.md', text)}"
        for arm, text in zip(FOLDER_ARMS, texts, strict=True)
    ]
    parsefleet("score", "--suite", "unlabelled", "--dataset", dataset, "--outputs", *outputs, "--run-id", "folder")


def _checks(dataset):
    case, text = planted("id"), planted("text")
    _write_pdf(dataset / f"{planted('file')}.pdf", f"A deposit of {text} euros")
    check = {"id": case, "type": "text_presence", "description": planted("question"), "params": {"text": text}}
    about = {"title": planted("question"), "profile": {"language": planted("tag"), "document_type": planted("tag")}}
    cases = [
        {"case_id": case, "document": {"path": f"{planted('file')}.pdf", "page": 1}, "assertions": [check]} | about
    ]
    (dataset / "cases.yaml").write_text(yaml.safe_dump({"cases": cases}))
    return dataset, _outputs(dataset, f"{case}.md", planted("output"))


def _references(dataset):
    _write_pdf(dataset / f"{planted('file')}.pdf", planted("text"))
    (dataset / f"{planted('file')}.md").write_text(f"# {planted('reference')}\n\nSome {planted('text')} here.")
    return dataset, _outputs(dataset, f"{planted('file')}.md", f"Some {planted('output')} here.")


def _invoices(dataset):
    field = planted("field")
    for name in (planted("file"), "failed"):
        _write_pdf(dataset / f"documents/{name}.pdf", f"{planted('text')} in {name}")
        write_json(dataset / f"schemas/{name}.json", {"type": "object", "properties": {field: {"type": "string"}}})
        write_json(dataset / f"labels/{name}.json", {field: planted("answer")})
    outputs = _outputs(dataset, f"{planted('file')}.json", json.dumps({"data": {field: planted("output")}}))
    write_json(outputs / "failed.json", {"data": None, "status": "failed", "error": planted("error")})
    return dataset, outputs


def _lab(dataset):
    shutil.copytree(ROOT / "examples/lab", dataset)
    for file in [dataset / "suite.yaml", *dataset.glob("replay/retrieval.ferry.json")]:
        text = file.read_text("utf-8").replace("retrieval.ferry", f"retrieval.{planted('lab')}")
        file.unlink()
        file.with_name(file.name.replace("ferry", planted("lab"))).write_text(text, "utf-8")
    return dataset / "suite.yaml", dataset / "replay"


def _outputs(dataset, name, text):
    folder = dataset.with_name(f"{dataset.name}-outputs")
    folder.mkdir()
    (folder / name).write_text(text)
    return folder
