"""Every suite gives the same figures in pods as on this machine.

Each Job reads its dataset from the bucket, so that the slim image does all that a laptop would.
"""

import base64
import csv
import json
import shutil

import openpyxl
import pymupdf
import pytest

from tests.cluster.contracts import CONTRACTS
from tests.cluster.neighbours import command_arms
from tests.support.commands import Parsefleet, by_arm, figures
from tests.support.folders import make_folder
from tests.support.needs import ROOT, need_katex, need_parser
from tests.support.word import write_docx

pytestmark = pytest.mark.cluster

EXAMPLES = ROOT / "examples"
UPLOAD = """
import base64, os
from parsefleet.store import open_store
store = open_store("s3://parsefleet/given")
for key, content in %r.items():
    store.put(key, base64.b64decode(content))
print("null")
"""
RUNS = {
    "math": ("--suite", "olmocr", "--scoring", "compatible", "--arms", "pymupdf-text,strike"),
    "folder": ("--suite", "unlabelled", "--arms", "pymupdf-text,strike"),
    "word": ("--split", "word", "--arms", "oracle,liteparse"),
    "references": ("--suite", "dpbench", "--arms", "strike"),
    "checks": ("--suite", "docfail", "--arms", "strike"),
    "lab": ("--suite", "lab", "--arms", "words"),
    "invoices": ("--suite", "extraction", "--arms", "ours"),
}


def write_math(folder):
    """A page that spells out LaTeX. Two of its tests pass only as they are rendered, and one fails."""
    (folder / "pdfs").mkdir(parents=True)
    with pymupdf.open() as document:
        document.new_page().insert_text((72, 72), r"We have $\dfrac a b$ and $\sum_{i=1}^{n} x^{2}$ here.")
        document.save(folder / "pdfs/a.pdf")
    formulas = enumerate([r"\frac{a}{b}", r"\sum^n_{i=1} x^2", r"\frac{b}{a}"])
    rows = [{"pdf": "a.pdf", "page": 1, "id": f"m{number}", "type": "math", "math": math} for number, math in formulas]
    (folder / "math.jsonl").write_text("\n".join(map(json.dumps, rows)))


def write_folder(folder, scratch):
    """A PDF, a picture that takes OCR, and a Word file."""
    make_folder(scratch, documents=2, qualities={}).documents.rename(folder)
    with pymupdf.open(folder / "doc-02.pdf") as document:
        document[0].get_pixmap(dpi=150, clip=(0, 0, 612, 200)).save(folder / "scan.png")
    (folder / "doc-02.pdf").unlink()
    write_docx(folder / "lease.docx", f"# Lease\n\n{CONTRACTS['lease']}")


def as_workbook(labels):
    workbook = openpyxl.Workbook()
    for row in csv.reader(labels.read_text().splitlines()):
        workbook.active.append(row)
    workbook.save(labels.with_suffix(".xlsx"))
    labels.unlink()


@pytest.fixture(scope="module")
def datasets(release, contracts, tmp_path_factory):
    """A folder of datasets, which is in the bucket too."""
    need_katex()
    folder = tmp_path_factory.mktemp("suites") / "given"
    shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("ci", "arms.yaml", "__pycache__"))
    shutil.copytree(contracts, folder / "word")
    write_math(folder / "math")
    write_folder(folder / "folder", folder.parent)
    as_workbook(folder / "invoices/labels.csv")
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    release.python("scorer", UPLOAD % {key: base64.b64encode(path.read_bytes()) for key, path in files.items()})
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_a_suite_scores_as_it_does_on_a_laptop(name, datasets, laptop, tmp_path):
    (tmp_path / "here").mkdir()
    here, run_id = Parsefleet(tmp_path / "here"), f"suite-{name}"
    here.configure(arms=command_arms(EXAMPLES / "invoices", EXAMPLES / "lab"))
    if name == "word":
        here.environment["PARSEFLEET_ARMS_DIR"] = str(need_parser("liteparse").parent)
    job = laptop.start(
        "submit", *RUNS[name], "--dataset", f"s3://parsefleet/given/{name}", "--run-id", run_id, "--watch"
    )
    wanted = here.json("run", *RUNS[name], "--dataset", datasets / name, "--cases")
    job.finish()
    report = laptop.json("report", run_id, "--cases")

    for case in (*report["cases"], *wanted["cases"]):
        case.pop("mean_elapsed_seconds", None)  # The lab has it.
    assert figures(report) == figures(wanted)
    assert any(row["completion"] == 1 for row in report["ranking"])
    if name == "math":
        maths = [case for case in report["cases"] if (case["arm"], case["type"]) == ("pymupdf-text", "math")]
        assert [case["score"] for case in maths] == [1, 1, 0]
    if name == "folder":
        assert report["dataset"]["cases"] == 3
    if name == "word":
        assert by_arm(report)["liteparse"]["completion"] == 1
