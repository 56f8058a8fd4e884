"""Starts and deletes Jobs for callers, who then need no right to. A Job holds the store's key, so this is where a
runner is kept from putting it to their own use.
"""

import contextlib
import math
import re
from collections.abc import Sequence

from parsefleet import audit_log
from parsefleet.datasets.pushed import is_pushed
from parsefleet.errors import InputError
from parsefleet.kube.command import JobCommand
from parsefleet.kube.job import LAUNCHED_AS, Job, find_job, job_manifest, require_no_job, start_job
from parsefleet.kube.release import Release
from parsefleet.money.teams import read_limits
from parsefleet.records.baseline_file import is_baseline_file
from parsefleet.records.runs import find_manifest, read_manifest, read_state
from parsefleet.rpc import callers
from parsefleet.rpc.callers import Caller, Role
from parsefleet.rpc.permissions import DeniedError, denied, require_team
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.admin.purge.retention import used_by_schedules

# The fields of a spec. No flag that names a file or a store is among them.
_PAYING = "max-cost-usd approval-id concurrency team"
_OPTIONS = {
    "run": f"suite dataset split pages arms repeats asks reader judge scoring run-id reuse baseline max-drop min-score "
    f"monthly-pages core-hour-usd {_PAYING}".split(),
    "review": f"reviewer count {_PAYING}".split(),
}
_SWITCHES = {"run": ["smoke", "allow-stale-gold", "create-baseline"], "review": []}
_OTHER_CASES = ("--smoke", "--no-smoke", "--split=", "--pages=")
_DERIVED_RUN_ID = re.compile(r".+-(rerun-[0-9a-f]{12}|review-[0-9a-f]{8})")


def launch(release: Release, store: Store, caller: Caller, words: Sequence[str]) -> Job:
    """Starts a Job that runs `parsefleet WORDS`, if the caller may. The words have passed `require_plain`."""
    command = JobCommand.read(words)
    layout.run(command.run_id)
    stored = find_manifest(store, command.run_id)
    team = _paying_team(store, caller, command, stored)
    if not stored and (problem := read_limits().unknown_team(team)):
        raise InputError(problem)
    if caller.role != Role.ADMIN:
        _require_no_power_of_the_job(store, caller, command, words, is_new=stored is None)
        if not (stored or command.reviewed_run_id):
            _require_own_id(release, command.run_id)
    require_no_job(release, command.run_id)
    if team and not (stored or command.team):
        words = [*words, f"--team={team}"]
    variables = {callers.NAME: caller.name, "PARSEFLEET_LAUNCH_RECORDED": "1", "PARSEFLEET_TEAM": team}
    manifest = job_manifest(release, command.run_id, words, variables)
    manifest["spec"]["template"]["metadata"].setdefault("annotations", {})[LAUNCHED_AS] = str(caller.role)
    state = read_state(store, command.run_id) if stored else None
    with audit_log.recording(
        store,
        "resumed" if stored else "submitted",
        [command.run_id],
        teams=[team],
        max_cost_usd=_cap(command),
        previous_max_cost_usd=state.max_cost_usd if state and state.HasField("max_cost_usd") else None,
    ):
        return start_job(release, command.run_id, manifest)


def job_to_cancel(release: Release, store: Store, caller: Caller, run_id: str) -> Job | None:
    """Returns a run's active Job, if it has one. Before the run is stored, only its Job says whose it is."""
    job = find_job(release, run_id)
    if not (job and job.is_active):
        return None
    if find_manifest(store, run_id) is None:
        require_team(caller, JobCommand.of_pod(job.body["spec"]["template"], job.name).team, "cancel")
    return job


def require_plain(words: Sequence[str]) -> None:
    """Refuses all but known flags, each once and in one word, so that the Job reads them as they are read here."""
    if not words or words[0] not in _OPTIONS or (words[0] == "review" and len(words) < 2):
        raise InputError("A Job runs `run` with a spec's flags, or `review RUN --reviewer=MODEL`.")
    verb, flags, seen = words[0], words[1:], set()
    if verb == "review":
        layout.run(words[1])
        flags = words[2:]
    for word in flags:
        flag, equals, value = word.partition("=")
        name = flag.removeprefix("--") if equals else flag.removeprefix("--").removeprefix("no-")
        is_known = name in _OPTIONS[verb] and value.strip() if equals else name in _SWITCHES[verb]
        if not (flag.startswith("--") and is_known and word.isprintable()) or name in seen:
            raise InputError(f"A Job cannot take {flag[:40]!r}. It takes a spec's fields, each once, as --NAME=VALUE.")
        seen.add(name)
    if not seen & {"run-id", "reviewer"}:
        raise InputError(f"A Job needs {'--run-id' if verb == 'run' else '--reviewer'}.")


def _paying_team(store: Store, caller: Caller, command: JobCommand, stored: Manifest | None) -> str:
    """Returns the run's team, and refuses a caller who does not run for it. A review has that of the reviewed run."""
    reviewed_team = read_manifest(store, command.reviewed_run_id).team if command.reviewed_run_id else ""
    team = stored.team if stored else reviewed_team or command.team or _usual_team(caller)
    require_team(caller, team, "have a model review" if command.reviewed_run_id else "resume" if stored else "submit")
    if command.team not in ("", team):
        raise InputError(f"{command.run_id} is a run of {team or 'no team'}. Drop --team.")
    return team


def _usual_team(caller: Caller) -> str:
    """The team of a run whose spec names none."""
    if caller.runs_for(""):
        return ""
    if len(caller.teams) > 1:
        raise InputError(f"Say which team pays. Give --team with one of: {', '.join(caller.teams)}.")
    return caller.teams[0]


def _require_no_power_of_the_job(
    store: Store, caller: Caller, command: JobCommand, words: Sequence[str], is_new: bool
) -> None:
    dataset = command.dataset
    if is_new and command.reuse and not dataset and any(word.startswith(_OTHER_CASES) for word in words):
        dataset = read_manifest(store, command.reuse).dataset.location  # The Job would go back there for them.
    if dataset and not (is_pushed(dataset) or dataset.startswith("hf://")):
        raise DeniedError(
            "A Job would read this dataset with its own access to the store and its pod, which needs the role admin. "
            "Push it with your own: `parsefleet dataset push SOURCE --name NAME`, then give --dataset store://NAME."
        )
    if command.create_baseline:
        raise denied(caller, "--create-baseline", Role.ADMIN)
    if is_baseline_file(command.baseline):
        raise denied(caller, "A baseline file in the Job's pod", Role.ADMIN)


def _require_own_id(release: Release, run_id: str) -> None:
    """Refuses an id that another's gate, review or schedule may come to need."""
    firing = re.escape(release.description["jobPrefix"].removesuffix("run-")) + r".+-\d{8}"
    if _DERIVED_RUN_ID.fullmatch(run_id) or re.fullmatch(firing, run_id):
        raise InputError(f"{run_id} has the form of a rerun's, a review's or a schedule's id. Give another --run-id.")
    if run_id in used_by_schedules():  # Until a baseline is made, a run of its name would stand for it.
        raise InputError(f"A schedule uses the name {run_id}, for its baseline or to reuse. Give another --run-id.")


def _cap(command: JobCommand) -> float | None:
    if not command.max_cost_usd:
        return None
    with contextlib.suppress(ValueError):
        if 0 <= (cap := float(command.max_cost_usd)) < math.inf:
            return cap
    raise InputError("--max-cost-usd must be a number of dollars, from 0.")
