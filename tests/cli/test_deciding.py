"""From real runs to a decision: the gate with its baselines, compare, audits and private reports."""

import csv
import io
import json
import re

import pytest

from parsefleet.errors import InputError
from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import CompareRequest, GateRequest, ReportRequest, Side
from parsefleet_api.labels import read_labels
from parsefleet_scorer.compare.judge_audit import cohen_kappa
from parsefleet_scorer.monitoring.collector import StoreCollector
from parsefleet_scorer.reports.comparison import comparison_report
from parsefleet_scorer.reports.gate import gate_report
from parsefleet_scorer.reports.run import run_report
from tests.support.commands import read_rows, write_rows
from tests.support.drifting import DriftingParser
from tests.support.explorer import evidence_of
from tests.support.needs import wait_for

FORMATS = ("table", "md", "json", "csv", "html")


def gate_gauges(parsefleet):
    collector = StoreCollector(open_store(str(parsefleet.store)))
    samples = wait_for(lambda: [one for family in list(collector.collect())[1:] for one in family.samples])
    return {
        (one.name.removeprefix("parsefleet_gate_"), one.labels.get("arm") or one.labels.get("run_id")): one.value
        for one in samples
        if one.labels.get("baseline") == "monthly"
    }


def test_a_named_baseline_holds_until_it_is_moved_with_a_reason(parsefleet, dataset):
    write_rows(dataset, [row | {"pdf_scanned": row["pdf"]} for row in read_rows(dataset)])
    ours = DriftingParser(parsefleet, dataset)
    parsefleet.configure(arms=ours.arm)
    run = ("run", "--dataset", dataset, "--arms", "oracle,ours", "--baseline", "monthly", "--run-id")
    assert "jan is the baseline itself" in parsefleet(*run, "jan", "--create-baseline").stdout

    ours.behave(blind=list(ours.pdfs)[1:])
    feb = parsefleet.json(*run, "feb", exit_code=1)["gate"]
    assert (feb["baseline_run_id"], [row["tripped"] for row in feb["arms"]]) == ("jan", [False, True])
    assert gate_gauges(parsefleet) == {
        ("run", "feb"): 1,
        ("usable", None): 1,
        ("tripped", "oracle"): 0,
        ("tripped", "ours"): 1,
        ("score_change", "oracle"): 0,
        ("score_change", "ours"): feb["arms"][1]["difference"],
    }
    comparison = parsefleet.json("compare", "feb:ours", "jan")["comparisons"][0]
    assert (comparison["verdict"], comparison["difference"]) == ("worse", feb["arms"][1]["difference"])
    assert re.search(r"ours +feb .* worse", parsefleet("report", "feb", "jan").stdout)

    assert "only with a reason" in parsefleet.refused("baseline", "set", "monthly", "feb", "--reason", " ")
    moved = parsefleet.json("baseline", "set", "monthly", "feb", "--reason", "Accepted, for a lower price")
    assert [(move["run_id"], move["reason"][:8]) for move in moved["moves"]] == [
        ("jan", "The firs"),
        ("feb", "Accepted"),
    ]
    assert parsefleet.json("baseline", "list") == {"baselines": [moved]}
    assert gate_gauges(parsefleet) == {}

    ours.behave(failing=ours.pdfs)
    assert "ours: completion fell from 100.0% to 0.0%" in parsefleet(*run, "mar", exit_code=2).stdout
    parsefleet("gate", "mar", exit_code=1)
    assert "Give each split a baseline of its own" in parsefleet.refused(*run, "apr", "--split", "scanned")
    assert gate_gauges(parsefleet) == {("run", "apr"): 1, ("usable", None): 0}


def test_a_marker_reaches_the_explorer_as_text_and_no_private_report(parsefleet, dataset, tmp_path):
    marker, rows = "zqxmarker", read_rows(dataset)
    for file in [*dataset.glob("views/*"), *dataset.glob("documents/*")]:
        if file.suffix == ".md":
            file.write_text(file.read_text("utf-8").replace(".\n", f". {marker}\n"), "utf-8")
        file.rename(file.with_name(marker + file.name))
    for row in rows:
        row |= {name: f"=<b>{marker}</b>*{row[name]}" for name in ("id", "question", "answer", "answer_detail")}
        row |= {"documents": [marker + row["documents"][0]], "pdf": [row["pdf"][0].replace("/", f"/{marker}")]}
        row |= {"tags": [marker], "critical": True, "pdf_scanned": row["pdf"]}
    rows[0]["task_type"] = marker
    write_rows(dataset, rows)
    (dataset / "forge.json").write_text(json.dumps({"forged_by": marker, "documents": [{"printed_by": marker}]}))
    dataset = dataset.rename(tmp_path / f"{marker}-set")
    ours = DriftingParser(parsefleet, dataset, marker.upper())
    ours.arm = {"ours": ours.arm.popitem()[1]}
    parsefleet.configure(arms=ours.arm)
    parsefleet.environment |= {"PARSEFLEET_EXPLORER_MB": "25", "PARSEFLEET_ENVIRONMENT": marker}
    run = ("run", "--dataset", dataset, "--arms", "strike,ours", "--approval-id", marker, "--run-id")
    parsefleet(*run, "old")
    del parsefleet.environment["PARSEFLEET_EXPLORER_MB"]
    ours.behave(blind=list(ours.pdfs)[:2], failing=list(ours.pdfs)[2:3])
    parsefleet(*run, "new")
    parsefleet(*run, "scans", "--split", "scanned")

    stored = (parsefleet.store / "runs/old/report.html").read_text("utf-8")
    evidence = evidence_of(stored)
    assert len(evidence) == len(rows)
    assert all(one["spots"][0]["picture"] for one in evidence)
    assert ["non-transferable", True] in evidence[0]["arms"][0]["excerpts"][0]["spans"]
    assert marker in json.dumps([one["arms"] for one in evidence])
    assert f"<b>{marker}" not in stored

    store = open_store(str(parsefleet.store))

    def every_report(format_, private):
        how = {"format": format_, "private": private}
        pair = {"first": Side(run_id="new"), "second": Side(run_id="old")}
        return [
            run_report(store, ReportRequest(run_id="new", cases=True, **how)).decode(),
            comparison_report(store, CompareRequest(**pair, cases=True, **how)).decode(),
            gate_report(store, GateRequest(run_id="new", baseline="old", **how)).content.decode(),
            run_report(store, ReportRequest(run_id="new", more_run_ids=["old"], **how)).decode(),
        ]

    assert all(marker in text for text in every_report("json", private=False))
    for format_ in FORMATS:
        decision = run_report(store, ReportRequest(run_id="new", more_run_ids=["scans"], format=format_)).decode()
        decision = decision.replace(f"run on {marker}", "")  # It names no document even when it is not private.
        assert format_ == "csv" or "favours" in decision
        for text in [*every_report(format_, private=True), decision]:
            assert not re.search(f"{marker}|agreed text|consulting|{tmp_path.name}", text, re.IGNORECASE)
            assert "ours" in text

    full, private = (json.loads(every_report("json", private)[0]) for private in (False, True))
    assert [(row["score"], row["ci95"]) for row in private["ranking"]] == [
        (row["score"], pytest.approx(row["ci95"])) for row in full["ranking"]
    ]
    assert private["ranking"][1]["failures"][0]["count"] == 1
    assert {(case["arm"], case["id"], case["score"]) for case in private["cases"]} == {
        (case["arm"], case["private_id"], case["score"]) for case in full["cases"]
    }
    assert r"=\<b\>zqxmarker\</b\>\*" in every_report("md", private=False)[0]
    assert not any(
        cell.startswith("=") for row in csv.reader(io.StringIO(every_report("csv", False)[0])) for cell in row
    )

    parsefleet("purge", "--document", rows[0]["documents"][0])
    assert not list(parsefleet.store.rglob("report.*"))


def test_an_audit_is_blind_and_weighs_its_strata_back(parsefleet, dataset, tmp_path):
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "oracle,blind", "--run-id", "r", "--cases")
    judged = {(case["question"], case["answers"][0]["answer"]): case["bucket"] for case in report["cases"]}
    parsefleet("audit", "r", "--size", 30, "--out", "sample.csv")
    text = (tmp_path / "sample.csv").read_text("utf-8-sig")
    assert "oracle" not in text
    assert "exists, and may hold labels" in parsefleet.refused("audit", "r", "--out", "sample.csv")

    rows = list(csv.DictReader(io.StringIO(text)))
    buckets = [judged[row["question"], row["answer"]] for row in rows]
    assert [buckets.count(one) for one in ("correct", "stale", "fused")] == [10, 10, 10]
    assert sorted(buckets) != buckets != buckets[:3] * 10
    with (tmp_path / "labels.csv").open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(
            row | {"label": one.replace("stale", "fused").title()} for row, one in zip(rows, buckets, strict=True)
        )
    result = parsefleet.json("audit", "r", "--labels", "labels.csv")
    assert (result["agreement"], result["cohen_kappa"], result["pass_kappa"]) == pytest.approx((2 / 3, 0.5, 1))
    assert result["weighted"]["agreement"] == pytest.approx(1 - list(judged.values()).count("stale") / len(judged))
    assert len(result["disagreements"]) == 10


def test_kappa():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert cohen_kappa(pairs, [1] * 50) == pytest.approx(0.4)
    assert cohen_kappa(pairs[:20], [1] * 20) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\na1,corect\n", "line 2: 'corect' is not a label. Did you mean correct"),
        ('id,label,answer\na1,stale,"two\nlines"\na1,other,\n', "line 4: line 2 has the id a1 too"),
        ("id,verdict\na1,stale\n", "no row that names the columns"),
        ("id,label\na1,\n", "has no label yet"),
        ("PK\x03\x04", "Save it as CSV"),
    ],
)
def test_a_bad_sheet_of_labels_is_refused_by_its_line(tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "labels.csv")
