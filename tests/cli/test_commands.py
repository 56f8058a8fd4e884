import csv
import gzip
import io
import json
import shutil

import pytest

from tests.support import pdfs
from tests.support.commands import by_arm, read_rows, write_rows


def test_the_demo_and_everything_that_reads_its_run(parsefleet):
    assert "no runs" in parsefleet("runs").stdout
    assert not parsefleet.store.exists()
    result = parsefleet("demo", "--json", "--cases")
    report = json.loads(result.stdout)
    rows, run_id, questions = by_arm(report), report["run_id"], report["dataset"]["cases"]
    assert (report["suite"], report["status"], report["spend"]["total_usd"]) == ("redline", "complete", 0)
    assert rows["strike"]["tier"] < rows["pymupdf-text"]["tier"]
    assert all(row["ci95"][0] <= row["score"] == row["accuracy"] <= row["ci95"][1] for row in rows.values())
    assert (rows["oracle"]["median_seconds"], rows["oracle"]["parser_usd_per_1k_pages"]) == (None, None)
    assert rows["strike"]["median_seconds"] > 0
    assert len(report["cases"]) == 4 * questions
    assert all(answer["token_bucket"] for case in report["cases"] for answer in case["answers"])
    assert f"judge: {questions} of {questions}" in result.stderr

    assert parsefleet.json("report", run_id, "--cases") == report
    assert json.loads(gzip.decompress((parsefleet.store / "runs" / run_id / "report.json.gz").read_bytes())) == report
    for format_ in ("table", "md"):
        text = parsefleet("report", run_id, "--format", format_).stdout
        assert "Reader literal, judge token, strict scoring" in text
        assert "synthetic contracts. The run began" in text
        assert report["dataset"]["location"] not in text
        assert all(part in text for part in ("pymupdf-text", "100.0%", "replaced_numeral", "The judge agrees"))
    table = list(csv.DictReader(io.StringIO(parsefleet("report", run_id, "--format", "csv").stdout)))
    assert [(row["arm"], float(row["ci95_low"])) for row in table] == [(arm, rows[arm]["ci95"][0]) for arm in rows]
    assert [run["run_id"] for run in parsefleet.json("runs")["runs"]] == [run_id]
    assert "is complete" in parsefleet("watch", run_id).stdout
    assert "Choose from: table, md" in parsefleet.refused("report", run_id, "--format", "xml")
    assert "`parsefleet runs` lists" in parsefleet.refused("report", "no-such-run")


def test_the_demo_makes_no_scans_that_it_cannot_read(parsefleet):
    parsefleet.environment["PARSEFLEET_OCR_LANGUAGES"] = "none"
    assert "not installed" in parsefleet.refused("demo", "--split", "scanned")
    assert not parsefleet.store.exists()


def test_listings(parsefleet):
    parsefleet.environment["REDUCTO_API_KEY"] = "planted-key"
    arms = {arm["name"]: arm for arm in parsefleet.json("arms")["arms"]}
    assert list(arms)[:3] == ["oracle", "blind", "astra"]
    shown = [
        [arms[name][key] for key in ("usd_per_page", "price_as_of", "key_present")]
        for name in ("reducto", "pulse", "tika")
    ]
    assert shown == [[0.01, "2026-10-22", True], [0.015, "2026-10-22", False], [None, None, None]]
    parsers, extractors, adapters, _ = parsefleet("arms").stdout.split("\n\n")
    assert "Set PULSE_API_KEY" in parsers
    assert "\npulse-extract " in extractors
    assert "\ncommand-lab " in adapters
    assert "planted-key" not in parsefleet.everything_written()
    assert "tagged, scanned" in parsefleet("suites").stdout


def test_parse(parsefleet, dataset):
    pdf = dataset / "documents/cloud-services-agreement.pdf"
    assert "within ~~30~~45 days" in parsefleet("parse", pdf).stdout
    assert "within 3045 days" in parsefleet.json("parse", pdf, "--arm", "pymupdf-text")["markdown"]
    assert "Did you mean strike?" in parsefleet.refused("parse", pdf, "--arm", "strik")
    assert "no parser" in parsefleet.refused("parse", pdf, "--arm", "oracle")
    assert "none.pdf does not exist" in parsefleet.refused("parse", "none.pdf")
    pdf.write_bytes(pdfs.encrypted(pdf.read_bytes()))
    assert "without the password" in parsefleet.refused("parse", pdf)


def test_a_bad_pdf_costs_completion_and_the_run_goes_on(parsefleet, dataset):
    assert parsefleet.json("validate", "--dataset", dataset)["splits"]["tagged"]["documents"] == 7
    locked, cut = dataset / "documents/mutual-nda.pdf", dataset / "documents/office-lease.pdf"
    locked.write_bytes(pdfs.encrypted(locked.read_bytes()))
    cut.write_bytes(cut.read_bytes()[:20_000])
    message = parsefleet.refused("validate", "--suite", "redline", "--dataset", dataset)
    assert "mutual-nda.pdf: The PDF is encrypted" in message
    assert "office-lease.pdf: The PDF is damaged" in message

    report = parsefleet.json("run", "--dataset", dataset, "--run-id", "r", "--scoring", "compatible")
    strike, lost = (
        by_arm(report)["strike"],
        sum(row["pdf"][0].endswith((locked.name, cut.name)) for row in read_rows(dataset)),
    )
    assert (report["status"], strike["completion"], strike["failed"], strike["score"]) == ("complete", 5 / 7, lost, 1)
    assert "on mutual-nda. The PDF is encrypted. Save a copy" in parsefleet("report", "r").stdout
    strict = by_arm(parsefleet.json("report", "r", "--scoring", "strict"))["strike"]
    assert strict["score"] == 1 - lost / strike["rows"]
    assert strict["strike_recall"] < strike["strike_recall"] == 1


def test_an_arm_that_fails_most_documents_cannot_lead_the_board(parsefleet, dataset):
    for pdf in sorted((dataset / "documents").iterdir())[1:]:
        pdf.write_bytes(b"")
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "strike,oracle,blind", "--scoring", "compatible")
    assert [(row["arm"], row["tier"]) for row in report["ranking"]] == [("oracle", 1), ("blind", 2), ("strike", None)]
    assert any("gets no tier" in notice for notice in report["notices"])


def test_questions_that_the_literal_reader_cannot_read(parsefleet, dataset):
    rows = read_rows(dataset)
    write_rows(dataset, [row | {"question": f"What did they agree on point {row['id']}?"} for row in rows])
    result = parsefleet("run", "--dataset", dataset, "--json", "--cases")
    assert result.stderr.index("strike measures alone") < result.stderr.index("parse:")
    report = json.loads(result.stdout)
    arms = by_arm(report)
    assert (report["headline"], arms["strike"]["accuracy"], arms["strike"]["score"]) == ("strike_f1", None, 1)
    assert arms["strike"]["tier"] < arms["pymupdf-text"]["tier"]
    assert len(report["cases"]) == 4 * 7
    assert "Strike F1" in parsefleet("report", report["run_id"], "--format", "md").stdout
    shutil.rmtree(dataset / "views")
    assert "nothing could be scored" in parsefleet.refused("run", "--dataset", dataset)


def test_views_are_optional(parsefleet, dataset):
    shutil.rmtree(dataset / "views")
    result = parsefleet("run", "--dataset", dataset, "--smoke", "--json")
    assert "oracle is left out" in result.stderr
    strike, plain = json.loads(result.stdout)["ranking"]
    assert [strike[name] for name in ("n", "score", "gap_closed", "strike_recall")] == [12, 1, None, None]
    assert plain["arm"] == "pymupdf-text"
    assert "no oracle view" in parsefleet.refused("run", "--dataset", dataset, "--arms", "oracle")


def test_names_from_a_dataset_stay_text(parsefleet, dataset):
    write_rows(dataset, [read_rows(dataset)[0] | {"id": "=1+1", "task_type": "[red]a|b\x1b<i>"}])
    assert "[red]a|b <i>" in parsefleet("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "r").stdout
    assert r"| \[red\]a\|b \<i\> |" in parsefleet("report", "r", "--format", "md").stdout
    assert "oracle,'=1+1," in parsefleet("report", "r", "--format", "csv", "--cases").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--arms", "oracle,strik"], "no arm 'strik'. Did you mean strike?"),
        (["--suite", "redlines"], "Did you mean redline?"),
        (["--repeats", "0"], "--repeats"),
        (["--max-cost-usd", "nan"], "--max-cost-usd"),
        (["--run-id", "../x"], "not a run id"),
        (["--dataset", "none"], "is not a folder"),
        (["--dataset", "~no-such-user/x"], "is not a folder"),
        (["--run-id", "caf\udce9"], "not UTF-8"),
        (["--dataset", "."], "eval.jsonl does not exist"),
        (["--dataset", "."], "give its --suite"),
        (["."], "give --dataset ."),
        (["--arms", "oracle", "strike"], "joined by commas"),
        (["--dataset", "hf://owner/name"], "@REVISION"),
        (["--store", "dataset/forge.json"], "--store names another"),
        (["--store", "s3://bucket"], "PARSEFLEET_S3_ENDPOINT"),
    ],
)
def test_bad_input_is_refused_before_anything_is_kept(parsefleet, dataset, flags, message):
    assert message in parsefleet.refused("run", "--dataset", dataset, *flags)
    assert not (parsefleet.store / "runs").exists()
    assert not (parsefleet.store / "documents").exists()


def test_settings_come_from_a_dotenv_file(parsefleet):
    (parsefleet.folder / ".env").write_bytes("\ufeffPARSEFLEET_STORE=from-file\r\n".encode())
    assert "from-file" in parsefleet("runs").stdout
    parsefleet.environment["PARSEFLEET_STORE"] = "from-environment"
    assert "from-environment" in parsefleet("runs").stdout


def test_an_outside_package_adds_an_arm(parsefleet, dataset, tmp_path):
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text("[parsefleet.arms]\nempty = theirs:ARM\n")
    parsefleet.environment["PYTHONPATH"] = str(tmp_path)
    assert "The plugin empty" in parsefleet.refused("arms")
    (tmp_path / "theirs.py").write_text(
        "from parsefleet_gateway.parser import Parsed, Parser\n"
        "async def parse(pdf, tools):\n"
        "    return Parsed(' ', seconds=0.1)\n"
        "ARM = Parser('empty', 'Returns nothing.', {}, parse, usd_per_page=0)\n"
    )
    (row,) = parsefleet.json("run", "--dataset", dataset, "--arms", "empty")["ranking"]
    assert (row["score"], row["completion"], row["failures"][0]["reason"]) == (0, 0, "empty_output")
