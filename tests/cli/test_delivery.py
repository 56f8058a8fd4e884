"""What commands write to files and to the terminal."""

import contextlib
import json
import os
import pty
import resource
import subprocess
import sys

import pytest

from tests.support.commands import Parsefleet, read_rows, write_rows
from tests.support.invoices import in_docubench_layout, label, write_json
from tests.support.samples import SAMPLE_DATASET

STEERING = "\x1b]0;title\x07\x9b2J\u202e"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The flags that reach a store with the run `r`."""
    command = Parsefleet(tmp_path_factory.mktemp("stored"))
    command("run", "--dataset", SAMPLE_DATASET, "--arms", "strike", "--run-id", "r")
    return "--store", command.store


def start(folder, *arguments, largest_file=resource.RLIM_INFINITY, **streams):
    """A limit on the size of files stands in for a disk that fills up halfway through one."""
    return subprocess.Popen(
        [sys.executable, "-B", "-m", "parsefleet_cli", *map(str, arguments)],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file)),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


def refusal(process):
    said = process.communicate()[1].decode()
    assert (process.returncode, len(said.splitlines())) == (2, 1), said
    return said


@pytest.mark.parametrize("name", ["x.pdf", "x.XLSX", "x.yaml", "x.json.gz", "x.gif"])
def test_a_name_that_promises_another_format_is_refused_before_the_store_is_read(parsefleet, name):
    for command in (("report", "r"), ("compare", "r", "s"), ("gate", "r", "--baseline", "s"), ("audit", "r")):
        assert "parsefleet writes no ." in parsefleet.refused(*command, "--out", name)


def test_a_name_and_a_format_must_agree(parsefleet, stored):
    assert "named as csv, but would hold json" in parsefleet.refused("report", "r", *stored, "--json", "--out", "x.csv")
    title = "which parser to use: run r"
    for name, start in (("x.htm", "<!doctype"), ("x.markdown", "#"), ("board.2026-01", title), ("x.txt", title)):
        parsefleet("report", "r", *stored, "--out", name)
        assert (parsefleet.folder / name).read_text("utf-8").lower().startswith(start)


def test_a_folder_is_not_given_the_name_of_an_archive(parsefleet):
    for command in (("export", "r"), ("publish", "r"), ("forge", "missing.docx")):
        assert "writes a folder" in parsefleet.refused(*command, "--out", "x.zip")


def test_a_report_that_does_not_fit_leaves_the_earlier_one(tmp_path, stored):
    (tmp_path / "x.html").write_text("The earlier report.")
    assert "x.html cannot be written" in refusal(
        start(tmp_path, "report", "r", *stored, "--out", "x.html", largest_file=2_000)
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["The earlier report."]


def test_an_export_that_does_not_fit_can_be_given_again(parsefleet, tmp_path, stored):
    export = ("export", "r", *stored, "--out", "out")
    assert "cannot be written" in refusal(start(tmp_path, *export, largest_file=2_000))
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == []
    assert len(parsefleet.json(*export)["files"]) == 7


def test_a_replaced_report_keeps_its_link_and_its_permissions(parsefleet, tmp_path, stored):
    (tmp_path / "real.json").touch(0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    parsefleet("report", "r", *stored, "--out", "link.json")
    assert json.loads((tmp_path / "real.json").read_text("utf-8"))["run_id"] == "r"
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [("report", "r", "--private", "--json"), ("runs",)])
def test_standard_output_that_does_not_fit_is_one_clear_message(tmp_path, stored, monkeypatch, command, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with (tmp_path / "out").open("w") as out:
        said = refusal(start(tmp_path, *command, *stored, largest_file=50, stdout=out))
    assert "Standard output cannot be written" in said


def test_control_characters_in_ids_are_spelt_out_and_json_keeps_them(parsefleet, tmp_path):
    id_ = f"a{STEERING}"
    in_docubench_layout(tmp_path / "D", [f"{id_}.txt"])
    write_json(tmp_path / f"out/{id_}.json", {"data": label(id_)})
    (tmp_path / "empty").mkdir()
    score = ("score", "--suite", "docubench", "--dataset", "D", "--outputs")
    assert parsefleet.json(*score, "ours=out", "--run-id", "r", "--cases")["cases"][0]["id"] == id_
    parsefleet("report", "r", "--cases", "--format", "csv")
    assert "a\\u001b]0;title" in parsefleet.refused(*score, "ours=empty")
    assert "a\\u001b]0;title" in parsefleet("purge", "--run", "r", "--dry-run").stdout
    printed = "".join(path.read_text("utf-8") for path in [*tmp_path.glob("*.out"), *tmp_path.glob("*.err")])
    assert set(printed).isdisjoint("\x1b\x07\x9b\u202e")


def test_a_terminal_gets_its_progress_bars_and_nothing_raw_from_a_dataset(tmp_path, dataset):
    rows = read_rows(dataset)
    write_rows(dataset, [*rows, rows[0] | {"id": "more", "documents": ["more"], "pdf": [f"a{STEERING}.pdf"]}])
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start(tmp_path, "validate", "--dataset", dataset, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:  # Linux ends it with an error.
        while piece := terminal.read(4096):
            shown += piece
    assert process.wait() == 2
    assert b"\x1b[?25l" in shown  # The bars hide the cursor.
    assert b"\\u001b[" not in shown
    assert b"a\\u001b]0;title\\u0007" in shown
