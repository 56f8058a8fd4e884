"""What docs/architecture.md promises to those who build on parsefleet."""

import importlib
import re
import shutil

from tests.support.explorer import evidence_of
from tests.support.needs import ROOT
from tests.support.samples import SAMPLE_DATASET

PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")


def test_the_stable_names_exist():
    section = PAGE.partition("## What stays stable")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| `(parsefleet[\w.]*)`[^|]*\|(.*)\|$", section)
    assert len(rows) >= 5
    for module, names in rows:
        found = importlib.import_module(module)
        assert not [name for name in re.findall(r"`(\w+)`", names) if not hasattr(found, name)], module


def test_an_outside_suite_ranks_the_arm_of_the_recipe(parsefleet, tmp_path, monkeypatch):
    recipe = re.search(r"(?s)```python\n(from parsefleet_gateway.parser .*?)```", PAGE)[1]
    (tmp_path / "their_arm.py").write_text(recipe.replace(": ...", ": return 'An agreement.'"))
    shutil.copy(ROOT / "tests/support/outside_suite.py", tmp_path / "their_suite.py")
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[parsefleet.arms]\nours = their_arm:ARM\n[parsefleet.suites]\nwords = their_suite:SUITE\n"
    )
    (tmp_path / "D").mkdir()
    shutil.copy(next(SAMPLE_DATASET.rglob("*.pdf")), tmp_path / "D/a.pdf")
    monkeypatch.syspath_prepend(tmp_path)
    parsefleet.environment["PARSEFLEET_EXPLORER_MB"] = "1"
    report = parsefleet.json("run", "--suite", "words", "--dataset", "D", "--arms", "ours", "--run-id", "r", "--cases")
    assert [(row["arm"], row["score"]) for row in report["ranking"]] == [("ours", 0.5)]
    assert [case["sought"] for case in report["cases"]] == [["AGREEMENT"], ["ZEPPELIN"]]
    assert "ZEPPELIN" in str(evidence_of((parsefleet.store / "runs/r/report.html").read_text("utf-8")))
