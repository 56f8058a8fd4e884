"""`forge --questions`, with a stand-in behind the model."""

import json
import re
import signal
import threading

import pytest

from parsefleet.text.markup import live_text
from tests.support import word
from tests.support.commands import by_arm, read_rows
from tests.support.model_standin import error
from tests.support.needs import wait_for
from tests.support.standin import DROP

CONTRACT = """\
The Customer shall pay each invoice within {--30--}{++45++} days of receiving it.
Either party may end this Agreement on a notice of {--60--}{++90++} days given in writing.
The liability of the Supplier is capped at {--$10,000--}{++$25,000++} for all claims together.
"""
# For each term: its wording, and the words after which a reader finds it.
TERMS = {
    "45": ("How long does the Customer have to pay an invoice?", "within"),
    "90": ("How long is the notice period?", "notice of"),
    "$25,000": ("What is the cap on the Supplier's liability?", "capped at"),
}
FORGE = ("forge", "msa.docx", "--out", "D", "--no-scans", "--questions", "gpt-6-luna")
CAP = ("--max-cost-usd", 1)


def term_of(call):
    """The term that a call asks a wording for, or None if it is a reader's."""
    return json.loads(call.prompt.rpartition("\n")[2])["term"] if call.prompt.startswith('{"contract"') else None


def plays_its_part(call):
    if term := term_of(call):
        return TERMS[term][0]
    text, _, question = call.prompt.rpartition("Question: ")
    leads = [lead for wording, lead in TERMS.values() if question.startswith(wording)]
    return re.search(rf"{leads[0]} (\S+)", live_text(text))[1] if leads else None


@pytest.fixture(scope="module")
def printed(libreoffice, tmp_path_factory):
    """The contract with its PDF, so that no test waits for LibreOffice."""
    from parsefleet_suites.redline.forge.build import Options, forge
    from tests.support.quiet import Quiet

    folder = tmp_path_factory.mktemp("printed")
    source = word.write_docx(folder / "msa.docx", CONTRACT)
    forge([source], folder / "D", Quiet(), Options(20, None))
    return {"msa.docx": source.read_bytes(), "msa.pdf": (folder / "D/documents/msa.pdf").read_bytes()}


@pytest.fixture
def out(parsefleet, printed, model):
    model.intercept = plays_its_part
    for name, data in printed.items():
        (parsefleet.folder / name).write_bytes(data)
    return parsefleet.folder / "D"


def wording_log(out):
    return json.loads((out / "forge.json").read_text())["wording"]


def counts(log):
    return {name: number for name, number in log["outcomes"].items() if number}


def test_kept_wordings_are_marked_everywhere_and_each_reader_gets_the_form_that_it_can_answer(parsefleet, out, model):
    model.intercept = lambda call: (
        "Which cap is twenty-five grand?" if term_of(call) == "$25,000" else plays_its_part(call)
    )
    said = parsefleet(*FORGE, *CAP)
    assert "Model-written, by gpt-6-luna: 2. Rule-made: 1." in said.stdout
    log, rows = wording_log(out), read_rows(out)
    assert (counts(log), log["rule_made"]) == ({"model_written": 2, "gives_answer": 1}, {"msa-003": "gives_answer"})
    assert (len(model.calls), log["spent_usd"]) == (7, pytest.approx(model.billed_usd))
    assert [row.get("worded_by") for row in rows] == ["gpt-6-luna", "gpt-6-luna", None]
    assert rows[1]["question"].startswith("How long is the notice period? ")
    assert "2 by gpt-6-luna" in parsefleet("validate", "--dataset", out).stdout

    run = ("run", "--dataset", out, "--arms", "oracle,blind", "--cases", "--run-id")
    literal, natural = parsefleet.json(*run, "a"), parsefleet.json(*run, "b", "--reader", "gpt-6-luna", *CAP)
    for report, asked in ((literal, rows[0]["rule_made_question"]), (natural, rows[0]["question"])):
        assert [(by_arm(report)[arm]["score"], by_arm(report)[arm]["n"]) for arm in ("oracle", "blind")] == [
            (1, 3),
            (0, 3),
        ]
        assert {case["question"] for case in report["cases"] if case["id"] == "msa-001"} == {asked}
    assert any("rule-made form of 2 model-written" in notice for notice in literal["notices"])
    assert "model-written questions, by gpt-6-luna" in parsefleet("report", "b", "--private").stdout
    assert "cannot be compared" in parsefleet.refused("compare", "a:oracle", "b:oracle")


def test_no_cap_buys_nothing_and_a_low_one_is_resumed_without_paying_twice(parsefleet, out, model):
    refusal = parsefleet.refused(*FORGE)
    assert re.search(
        rf"go to gpt-6-luna at {model.url[7:]}, in up to 9 calls. That is expected to cost \$0.00\d+, and \$0.0",
        refusal,
    )
    assert "Give --max-cost-usd" in refusal
    assert not model.calls

    assert "higher --max-cost-usd" in parsefleet(*FORGE, "--max-cost-usd", 0.0024, exit_code=3).stderr
    assert 0 < len(model.calls) < 9
    assert wording_log(out)["outcomes"]["unfinished"]
    log = parsefleet.json(*FORGE, *CAP)["wording"]
    assert counts(log) == {"model_written": 3}
    assert (len(model.calls), log["spent_usd"]) == (9, pytest.approx(model.billed_usd))
    assert "--replace" in parsefleet.refused(*FORGE, *CAP)


@pytest.mark.parametrize(("stop", "calls"), [(signal.SIGINT, 9), (signal.SIGKILL, 10)])
def test_a_stop_keeps_the_call_in_flight_and_a_kill_counts_it(parsefleet, out, model, stop, calls):
    release = threading.Event()

    def holds_the_fifth(call):
        assert len(model.calls) != 5 or release.wait(60)
        return plays_its_part(call)

    model.intercept = holds_the_fifth
    first = parsefleet.start(*FORGE, *CAP)
    wait_for(lambda: len(model.calls) == 5)
    assert "Another command" in parsefleet.refused(*FORGE, *CAP)
    first.process.send_signal(stop)
    threading.Timer(0.2, release.set).start()
    first.finish(4 if stop == signal.SIGINT else -stop)
    log = parsefleet.json(*FORGE, *CAP)["wording"]
    assert (counts(log), len(model.calls)) == ({"model_written": 3}, calls)
    assert bool(log["assumed_usd"]) == (stop == signal.SIGKILL)
    assert log["spent_usd"] >= model.billed_usd - 1e-12


def test_lost_replies_count_against_the_cap_and_no_key_or_text_is_shown(parsefleet, out, model):
    model.intercept = lambda call: DROP if len(model.calls) % 2 else error(500, message=f"{model.key} {call.prompt}")
    parsefleet(*FORGE, "--max-cost-usd", 0.01, exit_code=3)
    log = wording_log(out)
    assert (len(model.calls), counts(log)) == (4, {"unfinished": 3})
    assert 0.008 < log["assumed_usd"] == log["spent_usd"] <= 0.01
    written = parsefleet.everything_written() + (out / ".model-calls.jsonl").read_text()
    assert model.key not in written
    assert "invoice" not in written


@pytest.mark.parametrize(
    ("flags", "variable", "list_in", "message"),
    [
        (["--reader", "our-llama"], None, None, "our-llama has no price"),
        (["--reader", "literal"], None, None, "Only a model"),
        ([], "PARSEFLEET_APPROVAL_OVER_USD", None, "needs an approval"),
        ([], "PARSEFLEET_MONTHLY_CEILING_USD", None, "could not hold"),
        ([], None, "D", "does not allow"),
        ([], None, ".", "does not allow"),
    ],
)
def test_what_may_not_be_sent_is_refused_before_any_work(parsefleet, out, model, flags, variable, list_in, message):
    out.mkdir()
    parsefleet.environment |= {variable: "0.5"} if variable else {}
    if list_in:
        (parsefleet.folder / list_in / "destinations.yaml").write_text("allowed: []")
    assert message in parsefleet.refused(*FORGE, *CAP, *flags)
    assert not model.calls
    assert not (out / "data").exists()
