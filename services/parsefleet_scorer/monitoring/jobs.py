"""Finds the release's Jobs that failed or cannot start, and its schedules that did not fire. None leaves a run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from parsefleet.errors import CapReachedError, InputError
from parsefleet.kube.api import Json
from parsefleet.kube.command import JobCommand
from parsefleet.kube.job import condition_of
from parsefleet.records.runs import read_state
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import RunState
from parsefleet_scorer.monitoring.survey import RECENT_SECONDS

Lister = Callable[[str], list[Json]]
"""Lists the release's `jobs`, `cronjobs` or `pods`."""

_MAX_PROBLEMS = 100
_LATE_SECONDS = 900
_REFUSED = re.compile(rf"exit code ({InputError.exit_code}|{CapReachedError.exit_code})\b")


@dataclass(frozen=True)
class Problem:
    """What is wrong with a Job or a CronJob."""

    name: str
    team: str
    reason: str = ""
    run_id: str = ""


@dataclass(frozen=True)
class Problems:
    failed: Sequence[Problem] = ()
    not_started: Sequence[Problem] = ()
    missed: Sequence[Problem] = ()


def find_problems(lister: Lister, store: Store, now: float) -> Problems:
    """Looks at all of the release's Jobs and CronJobs."""
    jobs = [job for job in lister("jobs") if "deletionTimestamp" not in job["metadata"]]
    jobs.sort(key=_created_at, reverse=True)
    active = [job for job in jobs if not (condition_of(job, "Complete") or condition_of(job, "Failed"))]
    pods, firings = _by_owner(lister("pods") if active else []), _by_owner(jobs)
    not_started = [
        _problem(job, reason) for job in active if (reason := _why_not_started(job, pods[job["metadata"]["uid"]]))
    ]
    missed = [
        Problem(cron["metadata"]["name"], JobCommand.of_pod(cron["spec"]["jobTemplate"]["spec"]["template"]).team)
        for cron in lister("cronjobs")
        if _has_missed(cron, firings[cron["metadata"]["uid"]], now)
    ]
    alone = [[job] for job in jobs if not job["metadata"].get("ownerReferences")]
    failed = [problem for group in (*firings.values(), *alone) for problem in _unseen_failure(group, store, now)]
    return Problems(failed[:_MAX_PROBLEMS], not_started[:_MAX_PROBLEMS], missed)


def _unseen_failure(newest_first: Sequence[Json], store: Store, now: float) -> Iterator[Problem]:
    """The latest failure among one schedule's Jobs, unless a later one got through or a run's own alerts see it."""
    for job in newest_first:
        failure = condition_of(job, "Failed")
        failed_at = _seconds(failure["lastTransitionTime"]) if failure else now
        if condition_of(job, "Complete") or now - failed_at > RECENT_SECONDS:
            return
        if not failure and len(newest_first) == 1:
            return
        run_id = _command(job).run_id
        state = read_state(store, run_id) if layout.is_name(run_id) else RunState()
        if state.launch_id == job["metadata"]["uid"] or state.update_time.seconds > failed_at:
            return
        if failure:
            reason = "refused" if _REFUSED.search(failure.get("message", "")) else "error"
            yield _problem(job, "deadline" if failure.get("reason") == "DeadlineExceeded" else reason)
            return


def _why_not_started(job: Json, pods: Sequence[Json]) -> str:
    """Says in a word why an active Job has no running pod. Empty if it has one."""
    if job["spec"].get("suspend"):
        return "suspended"
    live = [pod["status"] for pod in pods if pod["status"].get("phase") not in ("Succeeded", "Failed")]
    if not live:
        return "no_pod"
    main = job["spec"]["template"]["spec"]["containers"][0]["name"]  # A sidecar may run while it cannot.
    containers = [
        one for pod in live for one in pod.get("initContainerStatuses", []) + pod.get("containerStatuses", [])
    ]
    if any(one["name"] == main and "waiting" not in one["state"] for one in containers):
        return ""
    conditions = {(one["type"], one["status"]) for pod in live for one in pod.get("conditions", [])}
    if ("PodScheduled", "False") in conditions:
        return "unschedulable"
    reasons = " ".join(one["state"].get("waiting", {}).get("reason", "") for one in containers)
    return "image" if "Image" in reasons else "config" if "Config" in reasons else "starting"


def _has_missed(cron: Json, firings: Sequence[Json], now: float) -> bool:
    """Whether a recent firing has made no Job, and none has been made since."""
    from croniter import CroniterError, croniter  # A laptop has no schedules, and starts sooner without these.
    from dateutil import tz

    spec, status = cron["spec"], cron.get("status", {})
    if spec.get("suspend"):
        return False
    # What was due before the CronJob was changed, or while it was suspended, is not owed.
    writers = cron["metadata"].get("managedFields", [])
    changes = [writer.get("time") for writer in writers if "f:spec" in writer.get("fieldsV1", {})]
    times = map(_seconds, filter(None, [*changes, status.get("lastScheduleTime")]))
    since = max(now - RECENT_SECONDS, *times, *map(_created_at, [cron, *firings]))
    start = datetime.fromtimestamp(since, tz.gettz(spec.get("timeZone") or "UTC"))
    try:
        due = croniter(spec["schedule"], start).get_next(datetime)
    except CroniterError:  # Such as `@every 1h`, or the 30th of February.
        return False
    if not croniter.match(spec["schedule"], due.replace(tzinfo=None)):  # Kubernetes skips a time that clocks skip.
        return False
    # A firing waits while the last still runs, and is missed only once it is dropped.
    grace = max(spec.get("startingDeadlineSeconds", 0), _LATE_SECONDS) if status.get("active") else _LATE_SECONDS
    return bool(now > due.timestamp() + grace)


def _problem(job: Json, reason: str) -> Problem:
    command = _command(job)
    return Problem(job["metadata"]["name"], command.team, reason, command.run_id)


def _command(job: Json) -> JobCommand:
    return JobCommand.of_pod(job["spec"]["template"], job["metadata"]["name"])


def _by_owner(objects: Sequence[Json]) -> dict[str, list[Json]]:
    owned = defaultdict(list)
    for one in objects:
        for owner in one["metadata"].get("ownerReferences", [])[:1]:
            owned[owner["uid"]].append(one)
    return owned


def _created_at(one: Json) -> float:
    return _seconds(one["metadata"]["creationTimestamp"])


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
