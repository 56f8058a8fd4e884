import re
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from parsefleet.kube.job import job_name
from parsefleet.progress import Silent
from parsefleet_api.model_review import ModelReview
from parsefleet_cli.app import app
from parsefleet_cli.commands import review, run
from parsefleet_jobs.planning.spec import Spec, as_flags

RELEASE = SimpleNamespace(description={"jobPrefix": "parsefleet-run-"})


@given(st.from_regex(r"[A-Za-z0-9][A-Za-z0-9._-]{0,98}", fullmatch=True))
def test_every_run_has_a_valid_job_name_of_its_own(run_id):
    alike = {run_id, run_id.lower(), run_id.replace("_", "-"), f"{run_id}-", f"{run_id}x"}
    names = {job_name(RELEASE, one) for one in alike}
    assert len(names) == len(alike)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{0,61}[a-z0-9]", name) for name in names)


def test_a_spec_reaches_its_job_whole(monkeypatch):
    spec = Spec(
        **{"suite": "s", "dataset": "store://d", "split": "scanned", "arms": ["a", "b"], "repeats": 2, "asks": 3}
        | {"reader": "r", "judge": "j", "smoke": True, "scoring": "strict", "max_cost_usd": 1e-7, "concurrency": 5}
        | {"run_id": "010", "reuse": "2026-12-01", "baseline": "monthly", "approval_id": "--PO 7, 'a'"}
        | {"allow_stale_gold": True, "create_baseline": True, "max_drop": 0.05, "min_score": 0.9}
        | {"monthly_pages": "400k", "core_hour_usd": 0.04, "pages": 250, "team": "legal"}
    )
    assert spec.model_fields_set == Spec.model_fields.keys()
    received = []
    monkeypatch.setattr(run, "run_spec", lambda spec, *rest: received.append(spec))
    CliRunner().invoke(app, ["run", *as_flags(spec)])
    assert received == [spec]
    assert as_flags(Spec(run_id="r")) == ["--run-id=r"]


def test_a_models_review_reaches_its_job_whole(monkeypatch):
    spec, received = Spec(max_cost_usd=2.5, approval_id="--PO 7", concurrency=3, team="legal"), []
    command = ModelReview("r", "org/model", 40, spec, RELEASE, Silent()).job_command
    monkeypatch.setattr(review, "_ask_model", lambda *arguments: received.append(arguments[:4]))
    CliRunner().invoke(app, command)
    assert received == [("r", "org/model", "40", spec.model_dump(exclude_unset=True))]
