"""A document that no question names counts toward the strike measures, through every command."""

import json
import shutil

import pytest

from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet_suites.redline.dataset import load
from tests.support.commands import by_arm, read_rows


def unask(dataset, document=None):
    """Takes away the questions of one document, or of all, and lists the documents. Returns the rows that are left."""
    rows = read_rows(dataset)
    listed = {id_: pdf for row in rows for id_, pdf in zip(row["documents"], row["pdf"], strict=True)}
    rows = [row for row in rows if document and document not in row["documents"]]
    for name, lines in (("eval", rows), ("documents", [{"id": id_, "pdf": pdf} for id_, pdf in listed.items()])):
        (dataset / f"data/{name}.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return rows


def test_it_is_scored_on_its_strikes_published_and_purged(parsefleet, dataset, tmp_path):
    rows = unask(dataset, "mutual-nda")
    outputs = tmp_path / "outputs"
    outputs.mkdir()
    for view in (dataset / "views").glob("*.oracle.md"):
        id_ = view.name.removesuffix(".oracle.md")
        shutil.copy(dataset / f"views/{id_}.{'blind' if id_ == 'mutual-nda' else 'oracle'}.md", outputs / f"{id_}.md")
    report = parsefleet.json("score", "--dataset", dataset, "--outputs", f"ours={outputs}", "--run-id", "r")
    ours = by_arm(report)["ours"]
    assert (ours["accuracy"], ours["n"], report["dataset"]["cases"]) == (1, len(rows), len(rows))
    assert 0 < ours["strike_recall"] < 1
    for name, flags in (("open", []), ("private", ["--private"])):
        parsefleet("publish", "r", "--out", name, *flags)
        parsefleet("verify", name, "--dataset", dataset)
    parsefleet("purge", "--document", "mutual-nda")
    ours = by_arm(parsefleet.json("report", "r"))["ours"]
    assert (ours["n"], ours["strike_recall"]) == (len(rows), 1)


def test_with_no_question_at_all_arms_are_ranked_by_their_strikes(parsefleet, dataset):
    unask(dataset)
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "oracle,blind")
    assert [(row["score"], row["strike_f1"]) for row in report["ranking"]] == [(1, 1), (0, 0)]


def test_a_smoke_run_skips_it_and_it_needs_an_oracle_view(dataset):
    unask(dataset, "mutual-nda")
    files = open_dataset(str(dataset))
    assert "mutual-nda" not in {file.document_id for file in load(files, "tagged", smoke=True).files}
    required = {
        file.role for file in load(files, "tagged", False).files if file.document_id == "mutual-nda" and file.named_at
    }
    assert required == {"source", "oracle"}
    (dataset / "data/documents.jsonl").write_text('{"id": "a", "pdf": "../a.pdf"}')
    with pytest.raises(InputError, match=r"documents\.jsonl, line 1"):
        load(files, "tagged", False)
