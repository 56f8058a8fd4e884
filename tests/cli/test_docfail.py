import hashlib
import json
import shutil
from collections import Counter

import pymupdf
import pytest

from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet_suites import find_suite
from parsefleet_suites.assertions.docfail.params import FACT_MODELS
from parsefleet_suites.assertions.docfail.rules import RULES
from parsefleet_suites.dataset import load_dataset
from parsefleet_suites.suite import MissingSplitError
from tests.support.commands import by_arm
from tests.support.hub_standin import HubStandIn
from tests.support.needs import ROOT
from tests.support.quiet import Quiet
from tests.support.standin import DROP, Reply

EXAMPLE = ROOT / "examples/checks"
SUITE = find_suite("docfail")
DOCFAIL = ("--suite", "docfail", "--dataset")


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False), "utf-8")
    return path


def read(path):
    return json.loads(path.read_text("utf-8"))


def check(id_, type_="text_presence", **params):
    return {"id": id_, "type": type_, "params": params}


def load(location, split="all"):
    return load_dataset(SUITE, open_dataset(str(location)), split, False, Quiet())


def verdicts(report, arm):
    return {case["id"]: case["score"] for case in report["cases"] if case["arm"] == arm}


def test_the_example_runs_on_single_pages_and_its_export_scores_the_same(parsefleet, tmp_path):
    assert parsefleet.json("validate", *DOCFAIL, EXAMPLE)["splits"]["all"]["pages"] == 3
    report = parsefleet.json("run", *DOCFAIL, EXAMPLE, "--arms", "strike,pymupdf-text", "--cases", "--run-id", "a")
    assert {case["type"] for case in report["cases"]} == set(RULES.types) - set(FACT_MODELS)
    strike, plain = verdicts(report, "strike"), verdicts(report, "pymupdf-text")
    for id_ in ("office-rent", "shanghai-revenue", "total-placed"):
        assert (strike[id_], plain[id_]) == (1, 0)
    row = by_arm(report)["pymupdf-text"]
    assert row["failures_by_type"]["table_grid_cell"] == row["by_severity"]["blocker"]["failed"] == 2
    assert {name: group["cases"] for name, group in row["by_language"].items()} == {"en": 8, "zh": 7, "mixed": 4}
    assert "pymupdf-text gave no boxes" in " ".join(report["notices"])

    parsefleet("export", "a", "--out", "out")
    out = tmp_path / "out"
    lease = read(out / "predictions_pymupdf-text.json")["predictions"][0]
    assert "Warehouse lease" in lease["markdown"]
    assert "仓储" not in lease["markdown"]
    compatible = by_arm(parsefleet.json("report", "a", "--scoring", "compatible"))
    assert read(out / "eval_strike.json")["summary"]["score"] == compatible["strike"]["score"]
    assert [one["label"] for one in read(out / "leaderboard.json")["parsers"]] == ["pymupdf-text", "strike"]
    again = parsefleet.json("score", *DOCFAIL, out / "cases.json", "--outputs", "strike=out", "--cases")
    assert verdicts(again, "strike") == strike

    claim = ("validate", *DOCFAIL, EXAMPLE, "--submission", "out/predictions_strike.json", "--results")
    assert "Every verdict is the same" in parsefleet(*claim, "out/eval_strike.json").stdout
    assert "office-rent fails in the file" in parsefleet(*claim, "out/eval_pymupdf-text.json", exit_code=1).stderr

    private = parsefleet("report", "a", "--private", "--cases", "--format", "json").stdout
    assert not any(word in private for word in ("lease", "74,400", "上海", "contract"))
    parsefleet("purge", "--document", EXAMPLE / "warehouse.pdf")
    assert not list((parsefleet.store / "documents").iterdir())


def test_predictions_are_scored_as_upstream_does_and_strictly(parsefleet, tmp_path):
    absent = check("clean", "text_absence", text="draft")
    placed = check("placed", "element_grounded", text="合计", bbox=[100, 100, 140, 112])
    cases = [
        {"case_id": "one", "assertions": [check("total", text="合计"), placed, absent]},
        {"case_id": "crashed", "assertions": [absent]},
        {"case_id": "left-out", "assertions": [absent]},
        {"case_id": "idle"},
    ]
    element = {"text": "合计 88", "poly": [0, 0, 9, 0, 9, 4]}
    predictions = [
        {"case_id": "one", "parser": "first", "markdown": "overwritten"},
        {"case_id": "one", "markdown": "合计 88", "elements": [element]},
        {"case_id": "crashed", "markdown": "", "metadata": {"returncode": -1}},
        {"case_id": "unknown", "markdown": "x"},
    ]
    given = (*DOCFAIL, write(tmp_path / "cases.json", cases))
    outputs = ("--outputs", f"p={write(tmp_path / 'p.json', predictions)}")
    report = parsefleet.json("score", *given, *outputs, "--cases", "--scoring", "compatible")
    wanted = {"total": 1, "placed": 1, "one:clean": 1, "crashed:clean": 1, "left-out:clean": 0}
    assert verdicts(report, "p") == wanted
    strict = parsefleet.json("report", report["run_id"], "--scoring", "strict", "--cases")
    assert verdicts(strict, "p") == wanted | {"placed": 0, "crashed:clean": 0}
    results = parsefleet.json("validate", *given, "--submission", "p.json")
    assert results["parser"] == "first"
    assert results["summary"] == {
        **{"case_count": 4, "assertion_count": 5, "passed": 4, "failed": 1, "score": 0.8},
        "by_type": {"text_presence": 1, "element_grounded": 1, "text_absence": 3},
        "by_severity": {"major": 5},
        "failures_by_type": {"text_absence": 1},
        "case_scores": {"one": 1, "crashed": 1, "left-out": 0, "idle": 0},
    }
    assert "lacks the documents of 4" in parsefleet.refused("run", *given, "--arms", "strike")


def test_broken_checks_are_all_named_before_anything_runs(tmp_path):
    broken = [check("a", "text_presense", text="x"), check("b"), check("c", "regex_match", pattern="("), check("b")]
    with pytest.raises(InputError) as refusal:
        load(write(tmp_path / "cases.json", {"cases": [{"case_id": "p", "assertions": broken}, {"case_id": "p"}]}))
    for words in ("Did you mean text_presence", "case p, b:", "case p, c:", "earlier assertion", "earlier case"):
        assert words in str(refusal.value)
    twice = [{"case_id": "p", "assertions": [check("a", text="Total"), check("b", text="**total**")]}]
    (flaw,) = load(write(tmp_path / "cases.json", twice)).flaws
    assert "b is a duplicate of a" in flaw


def test_names_that_would_silently_have_no_effect_are_flaws(tmp_path):
    slipped = [
        check("a", "table_shape", rows=4, cols=4),
        check("b", "caption_binding", anchor="x", caption="y", max_line=1),
        check("c", text="x") | {"severity": "bloker"},
        check("d", "no_repeated_ngram_tail") | {"n": 2},
        check("sound", text="y", source="a note") | {"severity": "Blocker", "review": {}},
    ]
    cases = [{"case_id": "p", "notes": "", "page": 2, "assertions": slipped}, {"case_id": "q", "assertion": []}]
    flaws = load(write(tmp_path / "cases.json", cases)).flaws
    assert [flaw.split("`")[1] for flaw in flaws] == ["page", "rows", "cols", "max_line", "bloker", "n", "assertion"]


def test_yaml_that_cuts_a_text_at_its_comma_is_refused(tmp_path):
    written = "- {case_id: p, assertions: [{id: a, type: text_presence, params: {text: 1,200}}]}"
    (tmp_path / "cases.yaml").write_text(written)
    with pytest.raises(InputError, match="Put the value in quotes"):
        load(tmp_path)


def test_no_choice_is_made_between_the_predictions_of_two_releases(tmp_path):
    for release_ in ("combined", "hosted_safe"):
        write(tmp_path / f"{release_}_predictions_marker.json", [{"case_id": "p", "markdown": release_}])
    with pytest.raises(InputError, match="Name the file"):
        SUITE.read_outputs(open_dataset(str(tmp_path)), "marker", ["p"])


def test_a_capped_run_exports_no_score_for_pages_that_it_never_sent(parsefleet, vendor, tmp_path):
    vendor("datalab")
    parsefleet("run", *DOCFAIL, EXAMPLE, "--arms", "datalab", "--max-cost-usd", 0.015, "--run-id", "a", exit_code=3)
    parsefleet("export", "a", "--out", "out")
    assert len(read(tmp_path / "out/predictions_datalab.json")["predictions"]) == 1
    assert read(tmp_path / "out/leaderboard.json")["parsers"] == []
    assert not (tmp_path / "out/eval_datalab.json").exists()


def test_yaml_keeps_a_text_as_it_was_written(tmp_path):
    written = "- {case_id: 007, notes: 2027-01-02, assertions: [{id: 1, type: text_presence, params: {text: 1.50}}]}"
    (tmp_path / "cases.yaml").write_text(written)
    (case,) = load(tmp_path).cases
    assert (case["page"], case["id"], case["params"]) == ("007", "1", {"text": "1.50"})


def test_paths_lead_from_the_top_of_a_clone_or_the_working_folder_and_nowhere_else(tmp_path, monkeypatch):
    def cases(path, page=2):
        case = {"case_id": "p", "document": {"path": path, "page": page}, "assertions": [check("a", text="x")]}
        return write(tmp_path / "clone/data/releases/cases.json", [case])

    def sources(path):
        return [one for one in load(cases(path)).dataset.documents if one.role == "source"]

    for folder in ("clone/data/pdfs", "here", "elsewhere"):
        shutil.copytree(EXAMPLE, tmp_path / folder)
    monkeypatch.chdir(tmp_path / "here")
    (tmp_path / "here/destinations.yaml").write_text("allowed: [vendor.example]")
    assert sources("data/pdfs/warehouse.pdf")[0].sha256 == sources("warehouse.pdf")[0].sha256
    assert load(cases("warehouse.pdf")).dataset.destinations.hosts == ["vendor.example"]
    assert sources("../elsewhere/warehouse.pdf") == sources(str(tmp_path / "elsewhere/warehouse.pdf")) == []
    with pytest.raises(InputError, match="no page 4: its last is 3"):
        load(cases("warehouse.pdf", 4))


def one_page(text, pages=1):
    with pymupdf.open() as document:
        for _ in range(pages):
            document.new_page().insert_text((72, 72), text)
        return document.tobytes()


def release(folder, pdfs, pages_at):
    """A hosted-safe set with a case for each PDF. Returns its file of cases."""
    cases = {"cases": [{"case_id": id_, "assertions": [check("said", text="Some text")]} for id_ in pdfs]}
    canonical = json.dumps(cases, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    hashes = {id_: hashlib.sha256(pdf).hexdigest() for id_, pdf in pdfs.items()}
    pages = [{"sha256": hashes[id_], "size_bytes": len(pdfs[id_]), "hf_path": f"pages/{id_}.pdf"} for id_ in pdfs]
    (pages_at / "pages").mkdir(parents=True)
    for id_, pdf in pdfs.items():
        (pages_at / f"pages/{id_}.pdf").write_bytes(pdf)
    manifest = {"release_name": "R", "hf_repo_id": "o/r", "hf_revision": "a" * 40, "case_to_sha256": hashes}
    manifest |= {"pages": pages, "cases_sha256_canonical_json": hashlib.sha256(canonical.encode()).hexdigest()}
    stem = folder / "data/releases/docfailbench_v0_1_hosted_safe_rc"
    write(stem.with_name(f"{stem.name}_source_manifest.json"), manifest)
    return write(stem.with_name(f"{stem.name}_cases.json"), cases)


def test_a_hosted_safe_run_keeps_the_retry_rule_and_exports_a_valid_submission(parsefleet, vendor, tmp_path):
    troubles = {
        "fine": [],
        "second": [Reply({}, 429)],
        "third": [DROP, Reply({}, 503)],
        "never": [Reply({}, 503)] * 9,
        "refused": [Reply({}, 409)] * 9,
    }
    pdfs = {id_: one_page(id_) for id_ in troubles}
    release(tmp_path / "clone", pdfs, tmp_path / "hub")
    tika, sent = vendor("tika"), Counter()

    def intercept(request):
        id_ = next(id_ for id_, pdf in pdfs.items() if pdf in request.body)
        sent[id_] += 1
        return next(iter(troubles[id_][sent[id_] - 1 :]), None)

    tika.intercept = intercept
    with HubStandIn(tmp_path / "hub", "o/r", "a" * 40) as hub:
        parsefleet.environment |= {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "cache")}
        spec = ROOT / "jobs/specs/docfail-hosted-safe.yaml"
        report = parsefleet.json("run", spec, "--dataset", "clone", "--arms", "tika", "--run-id", "a")
    parsefleet("run", "--run-id", "a")
    assert sent == {"fine": 1, "second": 2, "third": 3, "never": 3, "refused": 1}
    assert (report["status"], report["ranking"][0]["score"]) == ("complete", 0.6)

    parsefleet("export", "a", "--out", "out")
    logs = {
        one["case_id"]: one["metadata"]["attempts"]
        for one in read(tmp_path / "out/predictions_tika.json")["predictions"]
    }
    assert [(one.get("error_class"), one.get("http_status")) for one in logs["third"]] == [
        ("transport", None),
        ("http", 503),
        (None, None),
    ]
    verified = parsefleet.json("validate", *DOCFAIL, "clone", "--submission", "out/predictions_tika.json")
    assert verified == read(tmp_path / "out/verification_tika.json")
    assert verified["verification_status"] == "artifact-verified/runtime-unverified"
    assert verified["reliability"] == {
        **{"case_count": 5, "first_attempt_successes": 1, "retry_successes": 2, "exhausted_retries": 1},
        **{"non_retryable_failures": 1, "successful_empty_markdown": 0, "total_attempts": 10, "retry_count": 5},
        "failures_by_error_class": {"http": 6, "transport": 1},
    }


def test_a_hosted_safe_run_reuses_nothing_that_had_more_chances(parsefleet, tmp_path):
    cases = release(tmp_path, {"a": one_page("a")}, tmp_path)
    write(tmp_path / "p.json", [{"case_id": "a", "markdown": "Some text"}])
    parsefleet("score", *DOCFAIL, cases, "--outputs", "p=p.json", "--run-id", "free")
    reusing = ("--split", "hosted-safe", "--arms", "strike", "--reuse", "free")
    assert "did not keep the retry rule" in parsefleet.refused("run", *DOCFAIL, cases, *reusing)


def test_one_bad_page_or_a_changed_case_refuses_the_hosted_safe_set(tmp_path):
    cases = release(tmp_path, {"long": one_page("a", 2), "cut": one_page("b"), "changed": one_page("c")}, tmp_path)
    cut, changed = tmp_path / "pages/cut.pdf", tmp_path / "pages/changed.pdf"
    cut.write_bytes(cut.read_bytes()[:-1])
    changed.write_bytes(changed.read_bytes()[:-1] + b" ")
    with pytest.raises(InputError, match=r"(?s)has 2 pages.*bytes, and the manifest says.*not have the hash"):
        load(tmp_path, "hosted-safe")
    cases.write_text(cases.read_text().replace("Some text", "Less"))
    with pytest.raises(InputError, match=r"cases\.json does not have the hash"):
        load(tmp_path, "hosted-safe")


def test_a_clone_with_one_release_only_lacks_the_other_split(tmp_path):
    release(tmp_path, {"a": b"a"}, tmp_path)
    with pytest.raises(MissingSplitError, match="combined_public_rc_cases"):
        load(tmp_path)


def attempt(number, outcome="error", **more):
    return {"attempt": number, "outcome": outcome, "elapsed_ms": 1, **more}


BUSY = {"error_class": "http", "http_status": 503}
BACKEND = {"error_class": "backend_http", "backend_http_status": 502}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"attempts": [attempt(1, **BACKEND, provider_status="SUCCEEDED"), attempt(2, "success")]}, None),
        ({"attempts": [attempt(1, **BACKEND), attempt(2, "success")]}, "may not be retried"),
        ({"attempts": [attempt(1, "success"), attempt(2, "success")]}, "is final"),
        ({"attempts": [attempt(1, **BUSY)], "markdown": ""}, "must use all 3"),
        ({"attempts": [attempt(n, **BUSY) for n in (1, 2, 3)]}, "must be empty"),
        ({"attempts": [attempt(n, **BUSY) for n in (1, 2, 3, 4)]}, "1 to 3 attempts"),
        ({"attempts": [attempt(2, "success")]}, "must be 1"),
        ({"attempts": [attempt(1)]}, "needs an `error_class`"),
        ({"attempts": [attempt(1, "success", note="x")]}, "`note` is not allowed"),
        ({"attempts": [attempt(1, "success", elapsed_ms=-1)]}, "elapsed_ms"),
        ({"markdown": "See https://files.example/a?X-Amz-Signature=planted"}, r"predictions\[1\].markdown looks like"),
        ({"markdown": "Bearer planted"}, "looks like a credential"),
        ({"api_key": "planted"}, "api_key looks like"),
        ({"parser": "other"}, "same `parser`"),
        ({"case_id": "a"}, "It lacks b"),
        ({"source_manifest_sha256": "0"}, "source_manifest_sha256` must be"),
        ({"retry_policy": {"max_attempts": 4}}, "retry_policy` must be"),
    ],
)
def test_a_submission_is_held_to_the_protocol(tmp_path, change, fault):
    cases = release(tmp_path, {"a": b"a", "b": b"b"}, tmp_path)
    manifest = hashlib.sha256(next(cases.parent.glob("*manifest.json")).read_bytes()).hexdigest()
    policy = {"max_attempts": 3, "retryable": ["transport", "timeout", "408", "425", "429", "5xx"]}
    block = {"target": "R", "source_manifest_sha256": manifest, "retry_policy": policy}
    first, second = (
        {"case_id": id_, "parser": "p", "markdown": "Some text", "metadata": {"attempts": [attempt(1, "success")]}}
        for id_ in "ab"
    )
    for key, value in change.items():
        (block if key in block else second if key in second else second["metadata"])[key] = value
    file = write(tmp_path / "submission.json", {"submission": block, "predictions": [first, second]})
    if fault is None:
        assert SUITE.check_submission(open_dataset(str(cases)), "", file, None).data["reliability"]["retry_count"] == 1
        return
    with pytest.raises(InputError, match=fault) as refusal:
        SUITE.check_submission(open_dataset(str(cases)), "", file, None)
    assert "planted" not in str(refusal.value)


def test_a_box_in_quotes_grounds_its_text_unless_scoring_is_upstreams(parsefleet, tmp_path):
    cases = write(
        tmp_path / "cases.json", [{"case_id": "a", "assertions": [check("placed", "element_grounded", text="Rent")]}]
    )
    element = {"text": "Rent", "bbox": ["70", "90", "130", "110"]}
    outputs = write(tmp_path / "p.json", [{"case_id": "a", "markdown": "Rent", "elements": [element]}])
    for scoring, score in (("strict", 1), ("compatible", 0)):
        report = parsefleet.json("score", *DOCFAIL, cases, "--outputs", f"p={outputs}", "--cases", "--scoring", scoring)
        assert verdicts(report, "p") == {"placed": score}


@pytest.mark.parametrize("page", [0, "0", ""])
def test_a_case_whose_page_is_zero_or_blank_is_about_the_whole_file(parsefleet, tmp_path, page):
    with pymupdf.open() as pdf:
        for text in ("Rent is due", "Keys are returned"):
            pdf.new_page().insert_text((72, 72), text)
        pdf.save(tmp_path / "a.pdf")
    assertions = [check("first", text="Rent is due"), check("second", text="Keys are returned")]
    case = {"case_id": "a", "document": {"path": "a.pdf", "page": page}, "assertions": assertions}
    report = parsefleet.json("run", *DOCFAIL, write(tmp_path / "c.json", [case]), "--arms", "pymupdf-text", "--cases")
    assert verdicts(report, "pymupdf-text") == {"first": 1, "second": 1}
