"""Asks the cluster who the kubeconfig's user is, and for short-lived tokens of the widest role that they hold.

Each role has a ServiceAccount with no rights, and holding the role is being allowed to ask for its token. So the
user's own credential goes only to the cluster.
"""

from concurrent.futures import ThreadPoolExecutor

from parsefleet.errors import InputError
from parsefleet.kube.api import ForbiddenError
from parsefleet.kube.release import Account, Release
from parsefleet.rpc.callers import Role
from parsefleet.v1.scorer_pb2 import SignInRequest

_TOKEN_SECONDS = 600  # The least that Kubernetes gives.
_ASKERS = 4


def sign_in_request(release: Release) -> SignInRequest:
    with ThreadPoolExecutor(_ASKERS) as askers:
        for role in (Role.ADMIN, Role.RUNNER, Role.ANALYST, Role.REVIEWER, Role.VIEWER):
            accounts = [account for account in release.accounts if account.role == role]
            if tokens := list(filter(None, askers.map(lambda account: _token(release, account), accounts))):
                return SignInRequest(tokens=tokens, name=_user_name(release))
    raise InputError(f"{_user_name(release)} has no role in {release}. {release.cluster.advice}")


def _token(release: Release, account: Account) -> str | None:
    """None if the user does not hold the account's role."""
    cluster = release.cluster
    wanted = {"verb": "create", "resource": "serviceaccounts", "subresource": "token", "name": account.name}
    review = {"spec": {"resourceAttributes": wanted | {"namespace": cluster.namespace}}}
    # First, since a refused request for a token would alarm those who watch the cluster's audit log.
    reply = cluster.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
    if not reply["status"]["allowed"]:
        return None
    request = {"spec": {"audiences": [release.audience], "expirationSeconds": _TOKEN_SECONDS}}
    try:
        reply = cluster.request("POST", f"{cluster.path('serviceaccounts')}/{account.name}/token", request)
    except ForbiddenError:
        return None
    return str(reply["status"]["token"])


def _user_name(release: Release) -> str:
    reply = release.cluster.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {"metadata": {}})
    return str(reply["status"]["userInfo"]["username"])
