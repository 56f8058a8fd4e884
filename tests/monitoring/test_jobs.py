"""Which Jobs and CronJobs are in trouble. The objects hold what a cluster gives in each case."""

from datetime import UTC, datetime

import pytest

from parsefleet.store import codec, layout, open_store
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RunState
from parsefleet_scorer.monitoring.jobs import Problem, find_problems

NOW = datetime(2027, 3, 15, 12, tzinfo=UTC).timestamp()
HOUR, DAY = 3_600, 86_400
REFUSED = {"type": "Failed", "reason": "PodFailurePolicy", "message": "Container run failed with exit code 2 matching"}
COMPLETE = {"type": "Complete"}


def ago(seconds):
    return datetime.fromtimestamp(NOW - seconds, UTC).isoformat()


def metadata(name, age, owner=None):
    owners = {"ownerReferences": [{"uid": owner}]} if owner else {}
    return {"name": name, "uid": name, "creationTimestamp": ago(age), **owners}


def job(name, ending=None, age=HOUR, owner=None, args=("run", "--run-id=$(JOB_NAME)", "--team=legal")):
    conditions = [ending | {"status": "True", "lastTransitionTime": ago(age - 60)}] if ending else []
    template = {"metadata": {}, "spec": {"containers": [{"name": "run", "args": list(args)}]}}
    return {
        "metadata": metadata(name, age, owner),
        "spec": {"template": template},
        "status": {"conditions": conditions},
    }


def cron(schedule, status=None, changed=90 * DAY, **spec):
    writers = [{"time": ago(changed), "fieldsV1": {"f:spec": {}}}, {"time": ago(0), "fieldsV1": {"f:status": {}}}]
    spec |= {"schedule": schedule, "startingDeadlineSeconds": 6 * HOUR, "jobTemplate": job("")}
    return {"metadata": metadata("ours", 90 * DAY) | {"managedFields": writers}, "spec": spec, "status": status or {}}


@pytest.fixture
def store(tmp_path):
    return open_store(str(tmp_path))


def problems(store, jobs=(), pods=(), cronjobs=()):
    return find_problems({"jobs": jobs, "pods": pods, "cronjobs": cronjobs}.get, store, NOW)


def test_a_failure_is_reported_until_its_run_begins_or_a_later_firing_gets_through(store):
    def stored(run_id, launch_id, age):
        state = RunState(status=RUN_STATUS_COMPLETE, launch_id=launch_id, update_time={"seconds": int(NOW - age)})
        store.put(layout.state(run_id), codec.encode(state))

    stored("resume-refused", "earlier", DAY)
    stored("has-own-alerts", "has-own-alerts", HOUR)
    stored("resumed-since", "", 60)
    stored("begun", "begun", 0)
    alone = [job(name, REFUSED) for name in ("refused", "resume-refused", "has-own-alerts", "resumed-since")]
    alone += [job("old", REFUSED, 4 * DAY), job("late", {"type": "Failed", "reason": "DeadlineExceeded"})]
    firings = [
        *(job("mended", REFUSED, DAY, "a"), job("passed", COMPLETE, HOUR, "a")),
        *(job("mending", REFUSED, DAY, "b"), job("begun", None, HOUR, "b")),
        *(job("first", REFUSED, DAY, "c"), job("again", REFUSED, HOUR, "c"), job("starting", None, 60, "c")),
        *(job("purged", COMPLETE, DAY, "d"), job("retention", {"type": "Failed"}, HOUR, "d", ["purge"])),
    ]
    assert set(problems(store, alone + firings).failed) == {
        *(Problem(name, "legal", "refused", name) for name in ("refused", "resume-refused", "again")),
        Problem("late", "legal", "deadline", "late"),
        Problem("retention", "", "error"),
    }


def containers(**states):
    return {"containerStatuses": [{"name": name, "state": state} for name, state in states.items()]}


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (None, "no_pod"),
        ({"phase": "Failed"} | containers(run={"terminated": {}}), "no_pod"),
        ({"conditions": [{"type": "PodScheduled", "status": "False"}]}, "unschedulable"),
        (containers(proxy={"running": {}}, run={"waiting": {"reason": "ErrImagePull"}}), "image"),
        (containers(run={"waiting": {"reason": "CreateContainerConfigError"}}), "config"),
        (containers(run={"waiting": {"reason": "ContainerCreating"}}), "starting"),
        (containers(run={"running": {}}), None),
    ],
)
def test_a_job_with_no_running_pod_is_reported(store, status, reason):
    pods = [{"metadata": metadata("pod", 0, "ours"), "status": status}] if status else []
    found = problems(store, [job("ours"), job("done", COMPLETE)], pods).not_started
    assert [(one.name, one.reason) for one in found] == ([("ours", reason)] if reason else [])


@pytest.mark.parametrize(
    ("cronjob", "is_missed"),
    [
        (cron("0 3 15 * *"), True),
        (cron("@daily", {"lastScheduleTime": ago(36 * HOUR)}), True),
        (cron("* * * * ?", {"lastScheduleTime": ago(HOUR)}), True),
        (cron("0 3 15 * *", {"lastScheduleTime": ago(9 * HOUR)}), False),
        (cron("50 11 15 * *"), False),
        (cron("0 3 1 * *"), False),
        (cron("0 3 15 * *", suspend=True), False),
        (cron("0 3 15 * *", changed=HOUR), False),
        (cron("0 9 15 * *", {"active": [{}]}), False),
        (cron("0 3 15 * *", {"active": [{}]}), True),
        (cron("0 9 15 * *", timeZone="America/New_York"), False),
        (cron("0 20 15 * *", timeZone="Asia/Tokyo"), True),
        (cron("30 2 14 * *", timeZone="America/New_York"), False),  # The clocks skipped it.
        (cron("@every 1h"), False),
    ],
)
def test_a_firing_that_made_no_job_is_reported(store, cronjob, is_missed):
    assert problems(store, cronjobs=[cronjob]).missed == ([Problem("ours", "legal")] if is_missed else [])
    assert problems(store, [job("by-hand", COMPLETE, 60, "ours")], cronjobs=[cronjob]).missed == []
