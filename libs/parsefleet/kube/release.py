"""An installed chart. It describes itself in a ConfigMap, which its pods name."""

import base64
import contextlib
import json
from dataclasses import dataclass

import yaml

from parsefleet.errors import InputError, NotFoundError, ParsefleetError
from parsefleet.kube.api import Cluster, ForbiddenError, Json
from parsefleet.rpc.callers import Role

INSTANCE = "app.kubernetes.io/instance"
COMPONENT = "app.kubernetes.io/component"

_OURS = "app.kubernetes.io/name=parsefleet"
_SCORERS = f"{_OURS},{COMPONENT}=scorer"
_DESCRIPTION = "parsefleet/release"


@dataclass(frozen=True)
class Account:
    """A ServiceAccount that stands for a role. Whoever may ask for its token holds that role."""

    name: str
    role: Role
    team: str
    """For a team's runners. Else empty."""


@dataclass(frozen=True)
class Release:
    cluster: Cluster
    name: str
    description: Json
    job_template: Json
    is_alone: bool
    """Whether it is the only release in its namespace."""

    def __str__(self) -> str:
        return f"the release {self.name} in the namespace {self.cluster.namespace}"

    @property
    def flags(self) -> list[str]:
        """The flags that lead a command here."""
        flags = ["-n", self.cluster.namespace]
        if not self.is_alone:
            flags += ["--release", self.name]
        if self.cluster.context:
            flags += ["--context", self.cluster.context]
        return flags

    @property
    def accounts(self) -> list[Account]:
        """Empty for a release of 0.1.0, which has only its shared token."""
        listed = self.description.get("roles", [])
        return [Account(one["account"], Role(one["role"]), one.get("team", "")) for one in listed]

    @property
    def audience(self) -> str:
        """What its tokens are for. With any other audience, the cluster's API or a cloud might take them too."""
        return str(self.description.get("audience"))

    def is_of_a_run(self, job_or_pod: Json) -> bool:
        labels = job_or_pod["metadata"].get("labels", {})
        return (labels.get(INSTANCE), labels.get(COMPONENT)) == (self.name, "run")

    def find(self, kind: str) -> list[Json]:
        """Lists all its objects of one kind."""
        return self.cluster.find(kind, labels=f"{_OURS},{INSTANCE}={self.name}")

    def pods(self, component: str) -> list[Json]:
        """Lists a component's pods, without those that are stopping."""
        pods = self.cluster.find("pods", labels=f"{_OURS},{INSTANCE}={self.name},{COMPONENT}={component}")
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def ready_scorer(self) -> str | None:
        """The name of a pod of the scorer that is ready, if there is one."""
        try:
            return next((pod["metadata"]["name"] for pod in self.pods("scorer") if is_ready(pod)), None)
        except ForbiddenError:
            slices = self.cluster.find("endpointslices", labels=f"{_SCORERS},{INSTANCE}={self.name}")
            endpoints = (endpoint for found in slices for endpoint in found.get("endpoints") or [])
            return next((one["targetRef"]["name"] for one in endpoints if one["conditions"].get("ready")), None)

    def shared_token(self) -> str:
        name, key = self.description["token"]["secret"], self.description["token"]["key"]
        data = self.cluster.get("secrets", name).get("data", {})
        if key not in data:
            raise InputError(f"The Secret {name} has no key {key}, which {self} needs. Add it.")
        return base64.b64decode(data[key]).decode(errors="replace").strip()


def is_ready(pod: Json) -> bool:
    return any((found["type"], found["status"]) == ("Ready", "True") for found in pod["status"].get("conditions", []))


def find_release(cluster: Cluster, name: str | None) -> Release:
    found = _descriptions(cluster)
    if not found:
        raise NotFoundError(f"No release runs in the namespace {cluster.namespace}. {_elsewhere(cluster)}")
    if name not in found and (name or len(found) > 1):
        lacking = f"no release {name}" if name else "several releases"
        raise InputError(
            f"The namespace {cluster.namespace} has {lacking}. Give --release with one of: {', '.join(sorted(found))}."
        )
    name = name or next(iter(found))
    return read_release(cluster, found[name], is_alone=len(found) == 1)


def read_release(cluster: Cluster, configmap: str, is_alone: bool) -> Release:
    data = cluster.get("configmaps", configmap)["data"]
    job = yaml.safe_load(data["job.yaml"])
    return Release(cluster, job["metadata"]["labels"][INSTANCE], json.loads(data["release.json"]), job, is_alone)


def _descriptions(cluster: Cluster) -> dict[str, str]:
    """The name of each release's ConfigMap, by the release's name."""
    try:
        pods = [pod["metadata"] for pod in _service_pods(cluster)]
        return {pod["labels"][INSTANCE]: pod["annotations"][_DESCRIPTION] for pod in pods}
    except ForbiddenError:  # A viewer may not list pods, which show a run's dataset and its errors.
        slices = [found["metadata"]["labels"] for found in cluster.find("endpointslices", labels=_SCORERS)]
        return {one[INSTANCE]: one["kubernetes.io/service-name"].removesuffix("scorer") + "release" for one in slices}


def _service_pods(cluster: Cluster, anywhere: bool = False) -> list[Json]:
    pods = cluster.find("pods", labels=f"{_OURS},{INSTANCE}", anywhere=anywhere)
    return [pod for pod in pods if _DESCRIPTION in pod["metadata"].get("annotations", {})]


def _elsewhere(cluster: Cluster) -> str:
    with contextlib.suppress(ParsefleetError):  # Few may look into every namespace.
        if namespaces := {pod["metadata"]["namespace"] for pod in _service_pods(cluster, anywhere=True)}:
            return f"Give --namespace with one of: {', '.join(sorted(namespaces))}."
    return "Give its --namespace, or install the chart."
