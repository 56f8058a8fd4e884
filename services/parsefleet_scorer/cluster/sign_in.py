"""Turns the verified claims of ServiceAccount tokens into a caller: a person with a role, or a run's Job."""

import time
from collections.abc import Sequence

from parsefleet.errors import NotFoundError
from parsefleet.kube.api import Json
from parsefleet.kube.command import JobCommand, variables_of
from parsefleet.kube.job import LAUNCHED_AS
from parsefleet.kube.release import Release
from parsefleet.records.runs import find_manifest
from parsefleet.rpc import callers
from parsefleet.rpc.callers import Caller, Credential, Role, plain_name
from parsefleet.rpc.permissions import DeniedError
from parsefleet.store import Store

_PERSON_SECONDS = 600
_JOB_SECONDS = 4 * 3_600  # Its Job renews it after a quarter of that, so a run outlasts hours without a scorer.


def identify(release: Release, store: Store, tokens: Sequence[Json], name: str) -> tuple[Caller, float]:
    """Returns the caller whom these tokens' claims show, and the Unix time until which that holds."""
    for claims in tokens:
        if release.audience not in claims.get("aud", []):
            raise DeniedError(f"The token is not for {release}, whose audience is {release.audience}.")
    prefix = f"system:serviceaccount:{release.cluster.namespace}:"
    accounts = {prefix + account.name: account for account in release.accounts}
    if len(tokens) == 1 and tokens[0]["sub"].startswith(prefix) and tokens[0]["sub"] not in accounts:
        return _job(release, store, tokens[0]), time.time() + _JOB_SECONDS
    held = [accounts.get(claims["sub"]) for claims in tokens]
    roles = {account.role if account else None for account in held}
    role = roles.pop()
    if role is None or roles:
        raise DeniedError(f"The tokens must be those of one role's ServiceAccounts in {release}.")
    # Whoever asks for a token chooses its life. So only its age counts, or one could outlive its binding by a year.
    expire_time = min(min(claims["iat"] + _PERSON_SECONDS, claims["exp"]) for claims in tokens)
    if expire_time <= time.time():
        raise DeniedError(f"The token is more than {_PERSON_SECONDS // 60} minutes old. Ask the cluster for a new one.")
    teams = tuple(sorted({account.team for account in held if account})) if role == Role.RUNNER else ()
    token_id = ",".join(claims["jti"] for claims in tokens if "jti" in claims)
    return Caller(plain_name(name), role, teams, credential=Credential.KUBERNETES, token_id=token_id), expire_time


def _job(release: Release, store: Store, claims: Json) -> Caller:
    """The Job whose pod a token is bound to. All that it may do is read from the pod, and nothing is its own word."""
    pod = _running_pod(release, claims)
    command, variables = JobCommand.of_pod(pod), variables_of(pod)
    if not command.run_id:
        raise DeniedError("A Job's credential serves one run, so its arguments must name that: add --run-id=ID.")
    stored = find_manifest(store, command.run_id)
    baseline = command.baseline or (stored.baseline if stored else "")
    creates = command.create_baseline or bool(stored and stored.create_baseline and stored.baseline == baseline)
    by_runner = pod["metadata"].get("annotations", {}).get(LAUNCHED_AS) == Role.RUNNER
    return Caller(
        plain_name(variables.get(callers.NAME) or f"job/{variables['JOB_NAME']}"),
        Role.JOB,
        (stored.team if stored else command.team,),
        command.run_id,
        Credential.JOB,
        claims.get("jti", ""),
        reviewed_run_id=command.reviewed_run_id,
        baseline=baseline,
        creates_baseline=creates,
        sets_alerts=creates or not by_runner,
    )


def _running_pod(release: Release, claims: Json) -> Json:
    refusal = DeniedError(f"The token is neither a role's, nor that of a running pod of a Job of {release}.")
    if not (bound := claims.get("kubernetes.io", {}).get("pod")):
        raise refusal
    try:
        pod = release.cluster.get("pods", bound["name"])
    except NotFoundError as error:
        raise refusal from error
    has_ended = pod["status"].get("phase") in ("Succeeded", "Failed")
    if pod["metadata"]["uid"] != bound["uid"] or has_ended or not release.is_of_a_run(pod):
        raise refusal
    return pod
