"""The release that this scorer belongs to, and the work of the RPCs that need it. All of it blocks."""

import contextlib
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from parsefleet import settings
from parsefleet.errors import InputError, UnavailableError
from parsefleet.kube.api import Cluster, Json
from parsefleet.kube.job import Job
from parsefleet.kube.own_cluster import RELEASE_CONFIGMAP, own_cluster
from parsefleet.kube.release import Release, read_release
from parsefleet.records.runs import find_manifest
from parsefleet.rpc import grants, security
from parsefleet.rpc.callers import Role, current_caller
from parsefleet.rpc.permissions import require_team
from parsefleet.rpc.server import NotReadyError
from parsefleet.store import Store
from parsefleet.v1.scorer_pb2 import SignInRequest, SignInResponse
from parsefleet_scorer.cluster.launch import job_to_cancel, launch, require_plain
from parsefleet_scorer.cluster.sign_in import identify

if TYPE_CHECKING:
    from parsefleet_scorer.cluster.tokens import TokenVerifier

_MOST_TOKENS = 200


class OwnRelease:
    def __init__(self, store: Store) -> None:
        self._store = store

    def sign_in(self, request: SignInRequest) -> SignInResponse:
        if not 1 <= len(request.tokens) <= _MOST_TOKENS:
            raise InputError(f"Give from 1 to {_MOST_TOKENS} `tokens`.")
        if (secret := security.token()) is None:
            raise NotReadyError(f"This scorer has no {security.TOKEN}, and so takes any caller. Do not sign in.")
        claims = [self._verifier.claims_of(token) for token in request.tokens]
        caller, expire_time = identify(self._release(), self._store, claims, request.name)
        return SignInResponse(grant=grants.sign(caller, expire_time, secret), valid_seconds=expire_time - time.time())

    def find(self, kind: str) -> list[Json]:
        return self._release().find(kind)

    def launch(self, words: Sequence[str]) -> Job:
        require_plain(words)
        return launch(self._release(), self._store, current_caller(), words)

    def job_to_cancel(self, run_id: str) -> Job | None:
        """Refuses a caller who may not cancel this run. Else returns its active Job, if it has one."""
        caller = current_caller()
        if caller.role != Role.ADMIN and (manifest := find_manifest(self._store, run_id)):
            require_team(caller, manifest.team, "cancel")
        with contextlib.suppress(UnavailableError):  # The mark in the store stops a driver without the cluster's API.
            if own_cluster():
                return job_to_cancel(self._release(), self._store, caller, run_id)
        return None

    @cached_property
    def _verifier(self) -> "TokenVerifier":
        from parsefleet_scorer.cluster.tokens import TokenVerifier  # A laptop starts sooner without cryptography.

        return TokenVerifier(self._cluster())

    def _release(self) -> Release:
        """Reads it each time, since an upgrade can change its roles and its Jobs and leave this pod running."""
        return read_release(self._cluster(), settings.text(RELEASE_CONFIGMAP) or "", is_alone=False)

    def _cluster(self) -> Cluster:
        if (cluster := own_cluster()) is None:
            raise NotReadyError("This scorer is not part of a release in a cluster, so it has neither roles nor Jobs.")
        return cluster
