"""What a purge of old runs spares: whatever a gate, a schedule or a run under way still needs."""

import contextlib
from collections.abc import Collection, Mapping

from parsefleet import settings
from parsefleet.datasets.pushed import is_pushed, location_of, read_pushed
from parsefleet.errors import InputError
from parsefleet.records.kinds import now
from parsefleet.records.runs import is_silent, read_purge, read_state, status_name
from parsefleet.store import Store, codec, layout
from parsefleet.v1.records_pb2 import Claim
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, Manifest
from parsefleet_scorer.compare.baselines import all_baselines

RETAIN = "PARSEFLEET_RETAIN"


def used_by_schedules() -> list[str]:
    """The baselines, runs and pushed datasets that the chart's schedules name."""
    return (settings.text(RETAIN) or "").split()


def find_needed(store: Store, manifests: Mapping[str, Manifest], include_baselines: bool) -> dict[str, str]:
    """Returns why each is needed, by a run's id or a pushed dataset's location."""
    needed: dict[str, str] = {}
    for name in used_by_schedules():
        needed[_resolved(store, name)] = "a schedule uses it"
    for baseline in [] if include_baselines else all_baselines(store):
        run_id = baseline.moves[-1].run_id
        if not read_purge(store, run_id).whole:
            needed[run_id] = f"it is the baseline {baseline.name}"
    for run_id, manifest in manifests.items():
        state = read_state(store, run_id)
        if state.status == RUN_STATUS_RUNNING:
            why = f"{run_id} is {status_name(state)}"
            needed[owner_of(manifest)] = why
            for other in (manifest.reused_run_id, manifest.baseline):
                needed.setdefault(other, f"{why}, and needs it")
    for run_id in needed.keys() & manifests.keys():
        needed.setdefault(manifests[run_id].dataset.location, f"{run_id} uses it")
    needed.pop("", None)
    return needed


def owner_of(manifest: Manifest) -> str:
    """The run that this one stays and goes with. A gate's reruns and a model's review belong to another."""
    return manifest.rerun_of or manifest.review_of or manifest.run_id


def is_being_collected(store: Store, run_id: str) -> bool:
    """Whether a gateway still works for the run."""
    claims = (codec.decode(store.get(key), Claim, key) for key in store.keys(layout.claims(run_id)))
    return any(
        claim.holder and not claim.HasField("record") and not is_silent(claim.update_time, claim.lease_seconds)
        for claim in claims
    )


def is_cleared(store: Store, run_id: str) -> bool:
    """Whether a purge has finished taking all of the run, and no driver has written to it since."""
    purge = read_purge(store, run_id)
    return purge.cleared and read_state(store, run_id).update_time.seconds <= purge.update_time.seconds


def mark_cleared(store: Store, run_ids: Collection[str]) -> None:
    """Notes that nothing is left of these runs, so that a daily purge need not go through them again."""
    for run_id in run_ids:
        purge = read_purge(store, run_id)
        purge.cleared = True
        purge.update_time.CopyFrom(now())
        store.put(layout.purge(run_id), codec.encode(purge))


def _resolved(store: Store, name: str) -> str:
    """For a pushed dataset, the version that a run would get. Any other name is returned as it is."""
    with contextlib.suppress(InputError):  # A schedule can name what has yet to be pushed.
        if is_pushed(name):
            return location_of(read_pushed(store, name))
    return name
