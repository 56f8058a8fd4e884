"""`--split word`: the arms get the Word file, and the report says whether the input format matters."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import parsefleet as api
from parsefleet.formats.word import word_text
from parsefleet.pdf.document import measure, plain_pages
from parsefleet_cli.commands.demo import DEMO_DATASET
from tests.support.browser import chromium_tab
from tests.support.commands import by_arm, read_rows, write_rows

# It reads a Word file with its tracked changes accepted.
PROGRAM = """
import sys
from parsefleet.formats.word import word_text
data = sys.stdin.buffer.read()
assert sys.argv[1].endswith(".docx"), sys.argv[1]
sys.stdout.buffer.write(word_text(data).encode())
"""


def either(document):
    return word_text(document) if document.startswith(b"PK") else "\n".join(plain_pages(document))


def only_pdfs(pdf):
    return "\n".join(plain_pages(pdf))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def contracts(tmp_path):
    """Two of the demo's contracts, with a few questions on each."""
    dataset = Path(shutil.copytree(DEMO_DATASET, tmp_path / "contracts"))
    rows = read_rows(dataset)
    write_rows(dataset, [row for row in rows if row["id"][:3] in ("002", "003") and int(row["id"][-3:]) <= 4])
    return dataset


def test_the_report_says_when_the_format_changes_a_result(parsefleet):
    arms = ["oracle", "pymupdf-text", either, only_pdfs]
    printed = api.run(dataset=DEMO_DATASET, arms=arms, run_id="pdf")
    assert "--reuse pdf --split word" in printed["notices"][-1]

    word = api.run(reuse="pdf", split="word", arms=arms, run_id="word")
    rows = by_arm(word)
    assert rows["oracle"]["score"] == 1
    assert rows["either"]["score"] > 0.9
    for arm in ("pymupdf-text", "only_pdfs"):
        assert [rows[arm][name] for name in ("status", "score", "completion", "tier")] == ["unsupported", *[None] * 3]
    assert {record["arm"] for record in parsefleet.records("word", "parses")} == {"oracle", "either"}
    assert "Left out" not in " ".join(word["summary"])

    (compared,) = word["input_formats"]
    assert (compared["arm"], compared["verdict"], compared["pdf_run_id"]) == ("either", "better", "pdf")
    assert (compared["word_score"], compared["pdf_score"]) == (rows["either"]["score"], 0)
    assert word["summary"][-1].startswith("The input format changes the result of either")
    assert word["summary"][-1].endswith("0.0% on their PDFs. Give it the Word file.")
    assert "Accuracy by input format: runs word and pdf" in str(word)
    for named in (["pdf"], ["pdf", "word"], ["word", "--private"]):
        (again,) = parsefleet.json("report", *named)["input_formats"]
        assert (again["verdict"], again["difference"]) == ("better", pytest.approx(compared["difference"]))


def test_another_dataset_or_a_changed_parser_is_no_counterpart(contracts):
    api.run(dataset=contracts, arms=[("ours", lambda document: either(document) + ".")], run_id="changed")
    other = Path(shutil.copytree(contracts, "other"))
    with (other / "documents/002-logistics-puffin.pdf").open("ab") as pdf:
        pdf.write(b"\n")
    api.run(dataset=other, arms=[("ours", either)], run_id="other")
    word = api.run(dataset=contracts, split="word", arms=[("ours", either)], run_id="word")
    assert "input_formats" not in word.data
    assert "--reuse word --split tagged" in word["notices"][-1]


def test_a_program_gets_the_original_once_the_operator_says_that_it_reads_word(parsefleet, contracts):
    program = {
        "like": "command",
        "command": [sys.executable, "-c", PROGRAM, "{input}"],
        "price": {"usd_per_page": 0.01},
    }
    parsefleet.configure(arms={"ours": program | {"reads_word": True}, "unasked": program})
    command = ("--dataset", contracts, "--split", "word", "--arms", "ours,unasked,textract", "--max-cost-usd", "1")
    pages = sum(measure(path.read_bytes())[0] for path in contracts.glob("documents/00[23]*.pdf"))

    plan = parsefleet.json("plan", *command)  # An unsupported arm needs no key, and is sent nothing.
    assert (plan["pages"], plan["obstacles"], plan["hosts"]) == (pages, [], [])
    report = parsefleet.json("run", *command, "--run-id", "word")
    rows = by_arm(report)
    assert [rows[arm]["status"] for arm in ("ours", "unasked", "textract")] == ["scored", "unsupported", "unsupported"]
    assert report["spend"]["total_usd"] == pytest.approx(0.01 * pages) == plan["expected_usd"]
    assert rows["ours"]["usd_per_1k_pages"] == pytest.approx(10)

    parsefleet("gate", "word", "--baseline", "word", "--min-score", "0.5")
    parsefleet("export", "word", "--out", "texts")
    assert [folder.name for folder in (parsefleet.folder / "texts").iterdir()] == ["ours"]
    for name, flags in {"whole": [], "private": ["--private"]}.items():
        parsefleet("publish", "word", "--out", name, *flags)
        assert "textract is UNSUPPORTED" in parsefleet("verify", name, "--dataset", contracts).stdout

    parsefleet.configure(arms={"ours": program, "unasked": program})
    assert "ours read Word files, and now does not" in parsefleet.refused("run", "--run-id", "word")


def test_a_run_in_which_no_parser_reads_word_says_so(parsefleet, contracts):
    report = parsefleet.json("run", "--dataset", contracts, "--split", "word", "--arms", "strike", "--run-id", "none")
    assert report["summary"][0].startswith("No parser in this test can do this work")
    assert "unsupported" in parsefleet("report", "none").stdout
    html = parsefleet("report", "none", "--format", "html").stdout.encode()
    with chromium_tab(parsefleet.folder) as tab:
        assert (
            "Not tested, for not supporting this kind of file: strike." in tab.open(html).locator("body").inner_text()
        )


def test_the_explorer_shows_a_word_files_passage_on_its_print(parsefleet, contracts, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", "5")
    api.run(dataset=contracts, split="word", arms=[either, "strike"], run_id="word")
    with chromium_tab(parsefleet.folder) as tab:
        page = tab.open((parsefleet.store / "runs/word/report.html").read_bytes(), "#case=003-licence-anvil-001")
        page.wait_for_selector("dialog[open] img")
        assert len(tab.rows("table.board", ".score")) == 1


def test_one_word_file_is_parsed_by_an_arm_that_reads_it():
    file = DEMO_DATASET / "documents/003-licence-anvil.docx"
    assert api.parse(file, arm=either).markdown == word_text(file.read_bytes())
    with pytest.raises(api.InputError, match=r"strike reads no Word files.* markitdown"):
        api.parse(file)


def test_word_files_are_not_ranked_by_their_strikes_alone(parsefleet, contracts):
    write_rows(contracts, [row | {"question": "What is the term?"} for row in read_rows(contracts)])
    assert "name a model with --reader" in parsefleet.refused("run", "--dataset", contracts, "--split", "word")


def test_word_files_are_found_in_any_letter_case_and_a_missing_one_is_named(parsefleet, contracts):
    word_file = contracts / "documents/002-logistics-puffin.docx"
    renamed = word_file.rename(word_file.with_name("002-Logistics-Puffin.DOCX"))
    assert set(parsefleet.json("validate", "--dataset", contracts)["splits"]) == {"tagged", "word"}
    renamed.unlink()
    for command in (["validate", "--dataset", contracts], ["dataset", "push", contracts, "--store", "pushed"]):
        assert "has no word split: it lacks documents/002-logistics-puffin.docx" in parsefleet(*command).stderr
    refusal = parsefleet.refused("run", "--dataset", contracts, "--split", "word")
    assert "it lacks documents/002-logistics-puffin.docx" in refusal


def test_forge_keeps_each_original_and_does_not_forge_its_own_copies(parsefleet, libreoffice):
    original = DEMO_DATASET / "documents/003-licence-anvil.docx"
    Path("ours").mkdir()
    shutil.copy(original, "ours/Licence.docx")
    command = ("forge", "ours", "--out", "ours/dataset", "--no-scans", "--replace")
    assert "comments and authors' names" in parsefleet(*command).stdout
    assert Path("ours/dataset/documents/Licence.docx").read_bytes() == original.read_bytes()

    parsefleet(*command, "--no-word")
    assert json.loads(Path("ours/dataset/forge.json").read_text())["left_out"] == []
    assert [path.name for path in Path("ours/dataset/documents").iterdir()] == ["Licence.pdf"]
