"""A run's Job: the release's template, with the run's name and flags."""

import contextlib
import copy
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from parsefleet import identity
from parsefleet.errors import InputError, NotFoundError
from parsefleet.kube.api import Json
from parsefleet.kube.command import escaped, run_container
from parsefleet.kube.release import Release

LAUNCHED_AS = "parsefleet/launched-as"
"""On the pods of a Job that the scorer started: the role of whoever asked for it."""

_LONGEST_NAME = 63


@dataclass(frozen=True)
class Job:
    release: Release
    body: Json

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.body["metadata"]["uid"])

    @property
    def failure(self) -> Json | None:
        return condition_of(self.body, "Failed")

    @property
    def is_active(self) -> bool:
        return not (self.failure or condition_of(self.body, "Complete"))

    @property
    def is_failing(self) -> bool:
        """It is active until its pods have gone, but starts no more."""
        return bool(condition_of(self.body, "FailureTarget"))

    def failed_before(self, seconds: int) -> bool:
        return bool(self.failure and datetime.fromisoformat(self.failure["lastTransitionTime"]).timestamp() < seconds)

    def pods(self) -> list[Json]:
        """Lists its pods, oldest first."""
        pods = self.release.cluster.find("pods", labels=f"batch.kubernetes.io/controller-uid={self.uid}")
        return sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])

    def delete(self) -> None:
        with contextlib.suppress(NotFoundError):
            self.release.cluster.delete("jobs", self.name, self.uid)


def condition_of(job: Json, kind: str) -> Json | None:
    """A Job's condition of this kind, if that holds."""
    conditions = job.get("status", {}).get("conditions", [])
    return next((found for found in conditions if (found["type"], found["status"]) == (kind, "True")), None)


def job_name(release: Release, run_id: str) -> str:
    """One name for each run, so that the cluster itself refuses a second Job for it."""
    name = f"{release.description['jobPrefix']}{run_id}"
    if _is_job_name(name):
        return name
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[: _LONGEST_NAME - 9].rstrip("-")
    return f"{slug}-{identity.sha256(name.encode())[:8]}"


def job_manifest(release: Release, run_id: str, command: Sequence[str], variables: Mapping[str, str]) -> Json:
    """`command` is what follows `parsefleet`, and `variables` are laid over the template's."""
    manifest = copy.deepcopy(release.job_template)
    manifest["metadata"] |= {"name": job_name(release, run_id), "namespace": release.cluster.namespace}
    container = run_container(manifest["spec"]["template"])
    container["args"] = [escaped(word) for word in command]
    container["env"] = [variable for variable in container["env"] if variable["name"] not in variables]
    container["env"] += [{"name": name, "value": escaped(value)} for name, value in variables.items()]
    return manifest


def find_job(release: Release, run_id: str) -> Job | None:
    """Finds a run's Job. A scheduled run has the name of its Job."""
    for name in filter(_is_job_name, (job_name(release, run_id), run_id)):
        with contextlib.suppress(NotFoundError):
            body = release.cluster.get("jobs", name)
            if release.is_of_a_run(body) and (name != run_id or not name.startswith(release.description["jobPrefix"])):
                return Job(release, body)
    return None


def require_no_job(release: Release, run_id: str) -> Job | None:
    """Refuses a run that has an active Job. Returns the Job that ran it last, if that is still there."""
    job = find_job(release, run_id)
    if job and job.is_active:
        raise InputError(
            f"The Job {job.name} is already running {run_id}. "
            f"Follow it with `parsefleet watch {run_id} {shlex.join(release.flags)}`, or cancel it first."
        )
    return job


def start_job(release: Release, run_id: str, manifest: Json) -> Job:
    """Creates a run's Job, in place of the one that ran it last."""
    last = require_no_job(release, run_id)
    if last and last.name == manifest["metadata"]["name"]:
        last.delete()
    return Job(release, release.cluster.create("jobs", manifest))


def _is_job_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and bool(re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", name))
