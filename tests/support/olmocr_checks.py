"""Carries out olmOCR-Bench's tests without a run."""

import json

from parsefleet_suites.assertions.checks import Check, Transcript
from parsefleet_suites.assertions.olmocr.rules import RULES
from tests.support.needs import need_data

FOLDERS = ("olmocr_pipeline", "pypdf_text", "perturbed")


def check(kind, **params):
    assert RULES.problems(kind, params) == []
    return Check(id="test", upstream_id="test", type=kind, params=params)


def verdict(markdown, kind, *, strict=False, **params):
    with RULES.checker(strict) as checker:
        return checker(check(kind, **params), Transcript(markdown))


def sample(folder):
    """Each test's id, its check and the folder's output, with the automatic baselines."""
    root = need_data("olmocr-sample")
    rows = [json.loads(line) for file in root.glob("*.jsonl") for line in file.read_text().split("\n") if line.strip()]
    bare = {row["pdf"] for row in rows} - {row["pdf"] for row in rows if row["type"] == "baseline"}
    rows += [{"pdf": pdf, "page": 1, "id": f"{pdf}_baseline", "type": "baseline"} for pdf in sorted(bare)]
    for row in rows:
        output = root / folder / f"{row.pop('pdf').removesuffix('.pdf')}_pg{row.pop('page')}_repeat1.md"
        yield row.pop("id"), check(row.pop("type"), **row), Transcript(output.read_text())


def sample_verdicts(checker, folder, *, math):
    return {name: checker(test, page) for name, test, page in sample(folder) if (test.type == "math") == math}
