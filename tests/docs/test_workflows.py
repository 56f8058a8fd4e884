"""Runs the commands of the workflows in examples/ci, on an empty runner: a fresh clone, with no store or home."""

import os
import shlex
import shutil
import subprocess

import pytest
import yaml
from junitparser import Error, JUnitXml

from tests.support.commands import Parsefleet
from tests.support.needs import ROOT, need_program

WORKFLOWS = {name: (ROOT / f"examples/ci/{name}.yml").read_text("utf-8") for name in ("github-actions", "gitlab-ci")}
INSTALL = "pip install -r requirements.txt"


def git(folder, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    subprocess.run([need_program("git"), *settings, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "examples/invoices", folder / "examples/invoices")
    laptop = Parsefleet(folder)
    laptop.environment["PARSEFLEET_ARMS"] = "examples/invoices/arms.yaml"
    laptop("run", "--suite", "extraction", "--dataset", "examples/invoices", "--arms", "ours", "--run-id", "first")
    laptop("baseline", "save", "first", "--out", "baseline.json")
    git(folder, "init")
    git(folder, "add", "examples", "baseline.json")
    git(folder, "commit", "--message", "Add a baseline")
    return folder


@pytest.fixture
def runner(repository, parsefleet):
    git(parsefleet.folder, "clone", repository, ".")
    parsefleet.environment |= {"HOME": f"{os.devnull}/home", "GITHUB_STEP_SUMMARY": "step-summary"}
    return parsefleet


def run_command(runner, line, exit_code):
    if line == INSTALL:  # The tests have it installed.
        return
    if line.startswith("parsefleet "):
        runner(*shlex.split(line)[1:], exit_code=exit_code)
    else:
        subprocess.run(["bash", "-ec", line], cwd=runner.folder, env=os.environ | runner.environment, check=True)


def on_github(runner, exit_code):
    """Returns the files that it publishes: the tests, and the summary."""
    job = yaml.safe_load(WORKFLOWS["github-actions"])["jobs"]["gate"]
    runner.environment |= job["env"]
    has_failed, tests = False, None
    for step in job["steps"]:
        assert "continue-on-error" not in step
        if has_failed and step.get("if") != "always()":
            continue
        if "run" in step:
            run_command(runner, step["run"], exit_code)
            has_failed |= bool(exit_code) and step["run"].startswith("parsefleet ")
        tests = step.get("with", {}).get("report_paths", tests)
    return tests, runner.environment["GITHUB_STEP_SUMMARY"]


def on_gitlab(runner, exit_code):
    job = yaml.safe_load(WORKFLOWS["gitlab-ci"])["gate"]
    runner.environment |= job["variables"]
    assert "allow_failure" not in job
    assert job["artifacts"]["when"] == "always"
    for line in job["script"]:
        run_command(runner, line, exit_code)
    return job["artifacts"]["reports"]["junit"], *job["artifacts"]["paths"]


def published(runner, workflow, exit_code):
    tests, summary = workflow(runner, exit_code)
    cases = [case for suite in JUnitXml.fromfile(str(runner.folder / tests)) for case in suite]
    assert cases
    return {case.name: case.result[0] for case in cases if case.result}, (runner.folder / summary).read_text("utf-8")


@pytest.mark.parametrize("workflow", [on_github, on_gitlab])
def test_an_unchanged_extractor_passes(runner, workflow):
    failed, summary = published(runner, workflow, 0)
    assert failed == {}
    assert "passes the gate, against baseline.json" in summary


@pytest.mark.parametrize("workflow", [on_github, on_gitlab])
def test_a_broken_extractor_fails_and_the_field_is_named(runner, workflow):
    program = runner.folder / "examples/invoices/extract.py"
    program.write_text(program.read_text().replace('.replace(",", "")', '.replace(",", "").replace(".99", "99")'))
    failed, summary = published(runner, workflow, 1)
    assert failed.keys() == {"ours passes the gate", "document 1004 is no worse"}
    assert failed["document 1004 is no worse"].message == "total: expected 19999.99, got 1999999.0"
    assert "| `1004` | `total` | `19999.99` | `1999999.0` |" in summary
    assert "in the field total" in (runner.folder / "0.err").read_text().splitlines()[-1]


def test_an_error_replaces_the_last_builds_pass(runner):
    (runner.folder / "gate.xml").write_text('<testsuite><testcase name="passed"/></testsuite>')
    (runner.folder / "baseline.json").write_text("<<<<<<< HEAD\n")
    failed, summary = published(runner, on_github, 2)
    (error,) = failed.values()
    assert isinstance(error, Error)
    assert "merge conflict" in error.message
    assert summary.startswith("# The gate gave no verdict")


def test_a_run_that_stops_at_its_cap_does_not_pass(runner):
    arms = runner.folder / "examples/invoices/arms.yaml"
    arms.write_text(f"{arms.read_text()}    price: {{usd_per_page: 1}}\n")
    runner.environment["PARSEFLEET_ARMS"] = str(arms)
    run = ("run", "--suite", "extraction", "--dataset", "examples/invoices", "--arms", "ours", "--concurrency", 1)
    printed = runner(*run, "--baseline", "baseline.json", "--max-cost-usd", 5, "--format", "junit", exit_code=3).stdout
    report = JUnitXml.fromstring(printed.encode())
    assert report.errors + report.failures


def test_a_command_that_has_no_gate_says_what_to_type(runner):
    assert "parsefleet gate RUN --baseline" in runner.refused("report", "first", "--format", "junit")
    assert "Give --baseline or --min-score" in runner.refused("run", "--dataset", "examples/invoices", "--out", "x.xml")
    assert "baseline save" in runner.refused("gate", "first", "--baseline", "baseline.json", "--out", "baseline.json")


def test_the_guide_shows_the_workflows_as_they_are():
    guide = (ROOT / "docs/guides/ci.md").read_text("utf-8")
    for workflow in WORKFLOWS.values():
        _, rest = workflow.split("\n", 1)
        assert f"```yaml\n{rest}```" in guide
