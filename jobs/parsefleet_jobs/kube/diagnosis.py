"""Says why a Job is stuck, or why it failed. A pod that cannot start leaves its Job active, and silent."""

from parsefleet.errors import CapReachedError, CheckFailedError, InputError, ParsefleetError, UnavailableError
from parsefleet.kube.api import Cluster, Json
from parsefleet.kube.job import Job
from parsefleet.kube.release import Release, is_ready
from parsefleet.rpc.client import SERVICES

_STARTING = ("ContainerCreating", "PodInitializing")
_IMAGE_FIX = "Check `image`, `global.imageRegistry` and `global.imagePullSecrets` in the values."
_FIXES = {
    "Unschedulable": "Make room in the cluster, or lower the pod's `resources` in the values.",
    "CreateContainerConfigError": "Create what it names, or fix the name in the values.",
    **dict.fromkeys(("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"), _IMAGE_FIX),
}
# After these, the chart's Jobs do not resume.
_ERRORS = {kind.exit_code: kind for kind in (CheckFailedError, InputError, CapReachedError)}


def is_over(pod: Json) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def why_stuck(job: Job) -> str:
    """Says why an active Job makes no progress. Empty if nothing is known to be wrong."""
    release, pods = job.release, job.pods()
    if job.body["spec"].get("suspend"):
        return f"The Job {job.name} is suspended."
    if not pods:
        warning = _warning(release.cluster, job.body)
        return f"The Job {job.name} has no pod. {warning}" if warning else ""
    pod = pods[-1]
    if pod["status"].get("phase") == "Failed":
        error, message = _ending(pod)
        if error or job.is_failing:
            return ""
        return f"The pod {pod['metadata']['name']} ended, and another will resume the run. {message}"
    if sidecars := _sidecars_left(pod):
        return (
            f"The driver in the pod {pod['metadata']['name']} has ended, but the sidecar {sidecars[0]} keeps its Job "
            "active. If that lasts, cancel the run and resume it, and have the sidecar injected as a native one."
        )
    if cause := _why_not_started(release.cluster, pod):
        return f"The pod {pod['metadata']['name']} cannot start. {cause}"
    return next(filter(None, (why_absent(release, service) for service in SERVICES)), "")


def why_absent(release: Release, service: str) -> str:
    """Says why a service has no ready pod. Empty if it has one."""
    pods = release.pods(service)
    if any(map(is_ready, pods)):
        return ""
    cause = next(filter(None, (_why_not_started(release.cluster, pod) for pod in pods)), "")
    return f"The {service} of {release} has no ready pod. {cause}".strip()


def failure_of(job: Job) -> ParsefleetError:
    """The error of a failed Job, with the driver's own exit code and message, where it left them."""
    failure = job.failure or {}
    if failure.get("reason") == "DeadlineExceeded":
        return UnavailableError(f"The Job {job.name} ran out of time. Raise `job.activeDeadlineSeconds` in the values.")
    pods = job.pods()
    error, message = _ending(pods[-1]) if pods else (None, "")
    if error:
        return error(message)
    return UnavailableError(f"The Job {job.name} failed. {message or failure.get('message', '')}")


def _why_not_started(cluster: Cluster, pod: Json) -> str:
    status = pod["status"]
    for condition in status.get("conditions", []):
        if (condition["type"], condition["status"]) == ("PodScheduled", "False"):
            return _explained(condition)
    for container in _containers(pod):
        waiting = container["state"].get("waiting", {})
        if waiting.get("reason") == "CrashLoopBackOff":
            return f"It keeps stopping. {_why_ended(container['lastState'].get('terminated', {}))}"
        if waiting and waiting.get("reason") not in _STARTING:
            return _explained(waiting)
    return _warning(cluster, pod) if status.get("phase") == "Pending" else ""


def _sidecars_left(pod: Json) -> list[str]:
    """Names the classic sidecars that still run after the driver has ended."""
    states = {one["name"]: one["state"] for one in pod["status"].get("containerStatuses", [])}
    return [name for name, state in states.items() if "running" in state and "terminated" in states.get("run", {})]


def _ending(pod: Json) -> tuple[type[ParsefleetError] | None, str]:
    """The driver's error, if no resume would fix it, and what the pod said."""
    # The driver comes first: a sidecar that is stopped after it has an exit code too.
    for container in sorted(_containers(pod), key=lambda one: one["name"] != "run"):
        if (ended := container["state"].get("terminated", {})).get("exitCode"):
            if container["name"] == "run" and ended["exitCode"] in _ERRORS and not _crashed(ended):
                return _ERRORS[ended["exitCode"]], _message(ended)
            return None, _why_ended(ended)
    return None, pod["status"].get("message", "")


def _crashed(ended: Json) -> bool:
    """Python itself exits 1 if the command cannot be loaded. Kubernetes then gives the end of the log."""
    return bool(ended["exitCode"] == 1 and "Traceback (most recent call last)" in ended.get("message", ""))


def _why_ended(ended: Json) -> str:
    if ended.get("reason") == "OOMKilled":
        return "It ran out of memory. Raise its limit under `resources` in the values."
    if ended.get("exitCode") in (InputError.exit_code, CapReachedError.exit_code, UnavailableError.exit_code):
        return _message(ended)
    return f"It exited with code {ended.get('exitCode')}. Its log has more."


def _message(ended: Json) -> str:
    return str(ended.get("message", "")).rpartition("parsefleet: ")[2].strip()


def _containers(pod: Json) -> list[Json]:
    return [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]


def _warning(cluster: Cluster, subject: Json) -> str:
    events = cluster.find("events", fields=f"involvedObject.uid={subject['metadata']['uid']},type=Warning")
    return _explained(max(events, key=lambda event: event["metadata"]["creationTimestamp"])) if events else ""


def _explained(fault: Json) -> str:
    reason = fault.get("reason", "")
    return f"{reason}: {fault.get('message', '').rstrip('. ')}. {_FIXES.get(reason, '')}".strip()
