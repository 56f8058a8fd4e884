"""A driver and a scorer with neither LibreOffice nor Chromium, as in the slim image, beside a gateway that has both."""

import json

from tests.support.commands import by_arm
from tests.support.folders import as_pdf, make_page
from tests.support.needs import need_katex
from tests.support.word import write_docx

NO_PROGRAMS = {"PATH": "/nowhere"}
MATH = ("--suite", "olmocr", "--scoring", "compatible", "--dataset", "D")


def write_math(folder):
    """Two tests. The output passes one, though only as it is rendered."""
    folder.mkdir()
    formulas = {"same": r"\frac{a}{b}", "other": r"\frac{b}{a}"}
    rows = [{"pdf": "a.pdf", "page": 1, "id": name, "type": "math", "math": math} for name, math in formulas.items()]
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "a_pg1_repeat1.md").write_text(r"$\dfrac a b$ and $\def\a{b}\frac{\a}{a}$")


def math_scores(parsefleet, *flags):
    report = parsefleet.json("report", "math", "--cases", *flags)
    return {case["test_id"]: case["score"] for case in report["cases"] if case["type"] == "math"}


def test_formulas_and_word_files_go_to_the_gateway_and_its_outage_is_an_error(parsefleet, tmp_path, libreoffice):
    need_katex()
    write_math(tmp_path / "D")
    (tmp_path / "W").mkdir()
    write_docx(tmp_path / "W/letter.docx", "# Letter\n\nPay in {--thirty--} {++ten++} days.")
    parsefleet.environment |= NO_PROGRAMS
    parsefleet("score", *MATH, "--outputs", "ours=D", "--run-id", "math")
    parsefleet.environment.clear()
    gateway = parsefleet.serve(["gateway"])["gateway"].started.process
    parsefleet.environment |= NO_PROGRAMS | {"PARSEFLEET_CONNECT_SECONDS": "3"}
    parsefleet.serve(["scorer"])

    assert math_scores(parsefleet) == {"same": 1, "other": 0}
    report = parsefleet.json("rank", "W", "--arms", "strike,pymupdf-text")
    assert by_arm(report)["strike"]["completion"] == report["dataset"]["cases"] == 1
    assert "~~thirty~~" in parsefleet.everything_written()

    gateway.kill()
    assert "The gateway at" in parsefleet("report", "math", "--scoring", "compatible", "--private", exit_code=4).stderr


def test_what_the_gateway_lacks_too_is_named(parsefleet, tmp_path):
    write_math(tmp_path / "D")
    write_docx(tmp_path / "D/letter.docx", "Pay in ten days.")
    (tmp_path / "D/page.pdf").write_bytes(as_pdf([make_page(1)]))
    parsefleet.environment |= NO_PROGRAMS
    parsefleet("score", *MATH, "--outputs", "ours=D", "--run-id", "math")
    parsefleet.serve(["gateway"])
    parsefleet.serve(["scorer"])
    assert "At the gateway: Math tests need" in parsefleet("report", "math", "--cases", "--json").stdout
    assert "At the gateway: Word files" in parsefleet("plan", "--suite", "unlabelled", "--dataset", "D").stderr
