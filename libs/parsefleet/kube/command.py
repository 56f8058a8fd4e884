"""Reads what a Job is to do from its container's arguments, which only its creator can set."""

import argparse
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from parsefleet.kube.api import Json
from parsefleet.records.model_reviews import review_run_id

RUN_CONTAINER = "run"

_REFERENCE = re.compile(r"\$\$|\$\(([^)]*)\)")
_FROM_LABELS = {"JOB_NAME": "job-name", "PARSEFLEET_LAUNCH_ID": "controller-uid"}


@dataclass(frozen=True)
class JobCommand:
    """What matters of a command to those who decide what it may do. What it does not give is empty."""

    run_id: str
    reviewed_run_id: str
    """For `review --reviewer`: the run whose items the model answers."""
    team: str
    dataset: str
    reuse: str
    baseline: str
    create_baseline: bool
    max_cost_usd: str

    @classmethod
    def read(cls, words: Sequence[str]) -> "JobCommand":
        """Reads the words that follow `parsefleet`."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        for flag in ("run-id", "team", "dataset", "reuse", "baseline", "max-cost-usd"):
            parser.add_argument(f"--{flag}", nargs="?", const="", default="", type=str.strip)  # As a spec strips them.
        given = vars(parser.parse_known_args(words)[0])
        reviewed = words[1] if len(words) > 1 and words[0] == "review" else ""
        if reviewed:
            given["run_id"] = review_run_id(reviewed)
        return cls(**given, reviewed_run_id=reviewed, create_baseline="--create-baseline" in words)

    @classmethod
    def of_pod(cls, pod: Json, name: str = "") -> "JobCommand":
        """Reads a pod's command, or that of a Job's template if the Job's name is given."""
        variables = variables_of(pod) | ({"JOB_NAME": name} if name else {})
        command = cls.read([_expanded(word, variables) for word in run_container(pod).get("args", [])])
        return replace(command, team=(command.team or variables.get("PARSEFLEET_TEAM", "")).lower())


def run_container(pod: Json) -> Json:
    """The driver's container in a pod, or in a pod's template. A mesh may have put its own before it."""
    return next((found for found in pod["spec"]["containers"] if found["name"] == RUN_CONTAINER), {})


def variables_of(pod: Json) -> dict[str, str]:
    """The driver's environment, as far as the pod itself spells it out."""
    labels = pod.get("metadata", {}).get("labels", {})
    variables = {name: labels.get(f"batch.kubernetes.io/{label}", "") for name, label in _FROM_LABELS.items()}
    for variable in run_container(pod).get("env", []):
        if "value" in variable:
            variables[variable["name"]] = _expanded(variable["value"], variables)
    return variables


def escaped(text: str) -> str:
    """Keeps the kubelet from expanding $(NAME) in an argument or a variable."""
    return text.replace("$", "$$")


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    """Expands $(NAME) and $$, as the kubelet does."""
    return _REFERENCE.sub(lambda found: "$" if found[1] is None else variables.get(found[1], found[0]), text)
