"""What `watch` makes of the way in which a Job's pod ended."""

from types import SimpleNamespace

import pytest

from parsefleet.kube.job import Job
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RunState
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_api.cluster import _why_incomplete
from parsefleet_jobs.kube.diagnosis import why_stuck

COMPLETE = RunSummary(run_id="r", state=RunState(status=RUN_STATUS_COMPLETE, launch_id="uid"))
TRACEBACK = 'Traceback (most recent call last):\n  File "x", line 1\nImportError: y'


def job(container, code, message, *conditions):
    status = {"name": container, "state": {"terminated": {"exitCode": code, "message": message}}}
    kind = "containerStatuses" if container == "run" else "initContainerStatuses"
    pod = {"metadata": {"name": "pod", "creationTimestamp": ""}, "status": {"phase": "Failed", kind: [status]}}
    release = SimpleNamespace(cluster=SimpleNamespace(find=lambda *arguments, **selectors: [pod]))
    met = [{"type": one, "status": "True"} for one in conditions]
    return Job(release, {"metadata": {"name": "job", "uid": "uid"}, "spec": {}, "status": {"conditions": met}})


@pytest.mark.parametrize(("code", "message"), [(1, "The gate tripped."), (2, "The judges differ."), (3, "The cap.")])
def test_an_ending_that_no_resume_would_mend_is_passed_on(code, message):
    assert why_stuck(job("run", code, message)) == ""
    error = _why_incomplete("r", COMPLETE, job("run", code, message, "Failed"), "store")
    assert (error.exit_code, str(error)) == (code, message)


@pytest.mark.parametrize("ending", [("run", 70, TRACEBACK), ("run", 1, TRACEBACK), ("trust", 1, "cat: no such file")])
def test_a_crash_is_no_tripped_gate(ending):
    error = _why_incomplete("r", COMPLETE, job(*ending, "Failed"), "store")
    assert (error.exit_code, f"exited with code {ending[1]}" in str(error)) == (4, True)


def test_a_resume_is_promised_only_while_one_can_come():
    assert "another will resume" in why_stuck(job("run", 70, TRACEBACK))
    assert why_stuck(job("run", 70, TRACEBACK, "FailureTarget")) == ""


def test_a_sidecar_hides_no_ending_and_is_named_if_it_stays():
    failed = job("run", 3, "The cap.", "Failed")
    status = failed.pods()[0]["status"]
    status["initContainerStatuses"] = [{"name": "native", "state": {"terminated": {"exitCode": 137}}}]
    assert str(_why_incomplete("r", COMPLETE, failed, "store")) == "The cap."
    status["phase"] = "Running"
    status["containerStatuses"].append({"name": "classic", "state": {"running": {}}})
    assert "the sidecar classic keeps its Job active" in why_stuck(failed)
