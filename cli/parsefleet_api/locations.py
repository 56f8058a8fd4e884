"""Finds where runs are kept, in a store or in a release in a cluster, and connects to the scorer there."""

import asyncio
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from parsefleet import settings
from parsefleet.errors import InputError, ParsefleetError
from parsefleet.kube.release import Release, find_release
from parsefleet.progress import Progress
from parsefleet.records.runs import UNLABELLED
from parsefleet.rpc.client import Peer
from parsefleet.store import layout, open_store
from parsefleet.store.folder import FolderStore
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_api import DEFAULT_STORE
from parsefleet_api.fleet import configured_address, connect
from parsefleet_jobs.kube import kubeconfig
from parsefleet_jobs.kube.tunnel import scorer_of_release

Arguments = ParamSpec("Arguments")
Reply = TypeVar("Reply")
Place = str | Release
"""A string is a store's location."""


@dataclass(frozen=True)
class Where:
    """What the user said of the place. None is not given."""

    namespace: str | None = None
    release: str | None = None
    context: str | None = None
    store: str | None = None


def release_of(where: Where) -> Release:
    _require_filled(where)
    return find_release(kubeconfig.KubeconfigCluster(where.namespace, where.context), where.release)


def named_place(where: Where) -> Place | None:
    """The place that the flags or the environment name, if they name one."""
    _require_filled(where)
    if where.namespace or where.release or where.context:
        if where.store:
            raise InputError("A release has its own store. Give --store, or --namespace, --release and --context.")
        return release_of(where)
    return where.store or settings.text("PARSEFLEET_STORE") or (DEFAULT_STORE if configured_address("scorer") else None)


def place_of_runs(where: Where, progress: Progress, run_id: str | None = None) -> Place:
    """The named place; else the default store if it has what is wanted; else the kubeconfig's own namespace."""
    if place := named_place(where):
        return place
    if (
        Path(DEFAULT_STORE, layout.manifest(run_id) if run_id else layout.RUNS).exists()
        or not kubeconfig.is_configured()
    ):
        return DEFAULT_STORE
    try:
        release = release_of(where)
    except ParsefleetError as error:
        progress.notice(f"Looked in the cluster too. {error}")
        return DEFAULT_STORE
    progress.notice(f"Using {release}.")
    return release


def place_of_datasets(where: Where) -> Place:
    """The named place, or else the cluster if there is one, since datasets are mostly pushed for a cluster."""
    return named_place(where) or (release_of(where) if kubeconfig.is_configured() else DEFAULT_STORE)


def resume_command(run: RunSummary, place: Place) -> str:
    cap = ["--max-cost-usd", str(run.state.max_cost_usd)] if run.state.HasField("max_cost_usd") else []
    if isinstance(place, Release):
        return shlex.join(["parsefleet", "submit", "--run-id", run.run_id, *place.flags, *cap])
    store = [] if place == DEFAULT_STORE else ["--store", place]
    return shlex.join(["parsefleet", "run", "--run-id", run.run_id, *store, *cap])


def run_link(run_id: str, place: Place) -> str | None:
    """A run's address in the team's web app, if that has one. A release names it, and gives it to its Jobs."""
    url = place.description.get("webUrl") if isinstance(place, Release) else settings.text("PARSEFLEET_WEB_URL")
    return f"{url.rstrip('/')}/runs/{run_id}/" if url else None


def how_to_open(run_id: str, suite: str, place: Place) -> str:
    """Says how to see a run's explorer and its review: by their links, or else by the command that opens them."""
    if link := run_link(run_id, place):
        return f"The explorer: {link}" + (f"\nThe review: {link}review" if suite == UNLABELLED else "")
    return f"To open it in your browser: {shlex.join(['parsefleet', 'ui', run_id, *place_flags(place)])}"


def place_flags(place: Place) -> list[str]:
    """The flags with which a command finds the runs of this place."""
    if isinstance(place, Release):
        return place.flags
    if settings.text("PARSEFLEET_LAUNCH_ID"):  # In a Job, whose store nobody outside can reach.
        return own_release_flags()
    return [] if place == DEFAULT_STORE else ["--store", place]


def own_release_flags() -> list[str]:
    """In a pod of the chart, the flags that name its release. Elsewhere there are none."""
    namespace, _, release = (settings.text("PARSEFLEET_FLEET") or "").partition("/")
    return ["-n", namespace, "--release", release] if release else []


@asynccontextmanager
async def scorer_of(place: Place) -> AsyncIterator[Peer]:
    """Yields the place's scorer. One at a configured address has its own store, so the caller needs no access."""
    if isinstance(place, Release):
        async with scorer_of_release(place) as scorer:
            yield scorer
        return
    store = FolderStore(Path()) if configured_address("scorer") else open_store(place)
    async with connect(["scorer"], store) as fleet:
        yield fleet["scorer"]


def ask_scorer(
    place: Place,
    ask: Callable[Concatenate[Peer, Arguments], Awaitable[Reply]],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Reply:
    """For a command: connects to the place's scorer, and returns `ask(scorer, *args, **kwargs)`."""

    async def connect_and_ask() -> Reply:
        async with scorer_of(place) as scorer:
            return await ask(scorer, *args, **kwargs)

    return asyncio.run(connect_and_ask())


def _require_filled(where: Where) -> None:
    """Refuses an empty value: an unset shell variable must not send a command to the default place."""
    for name, value in vars(where).items():
        if value == "":
            raise InputError(f"--{name} is empty. Give it a value, or drop it.")
