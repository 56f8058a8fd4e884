"""The cluster as one of our pods reaches it. That takes no kubeconfig, and so spares it the large official client."""

import functools
import ssl

import httpx

from parsefleet import settings
from parsefleet.errors import UnavailableError
from parsefleet.kube.api import ACCOUNT_FOLDER, HEADERS, Cluster, Json

RELEASE_CONFIGMAP = "PARSEFLEET_RELEASE_CONFIGMAP"

_TIMEOUT = httpx.Timeout(30, connect=5)


@functools.cache
def own_cluster() -> Cluster | None:
    """The cluster that this scorer runs in. None unless it is a release's."""
    return OwnCluster() if settings.text(RELEASE_CONFIGMAP) else None


class OwnCluster(Cluster):
    advice = "The pod's ServiceAccount needs the Role that the chart binds to it."

    def __init__(self) -> None:
        host, port = settings.text("KUBERNETES_SERVICE_HOST") or "", settings.text("KUBERNETES_SERVICE_PORT") or "443"
        try:
            self.namespace = (ACCOUNT_FOLDER / "namespace").read_text().strip()
            trusted = ssl.create_default_context(cafile=ACCOUNT_FOLDER / "ca.crt")
        except OSError as error:
            raise UnavailableError(f"The pod has no ServiceAccount token in {ACCOUNT_FOLDER}.") from error
        url = httpx.URL(scheme="https", host=host, port=int(port))
        # A proxy is set for vendors, not for the cluster's own API.
        self._client = httpx.Client(base_url=url, verify=trusted, timeout=_TIMEOUT, trust_env=False, headers=HEADERS)

    def _send(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> tuple[int, bytes]:
        try:
            token = (ACCOUNT_FOLDER / "token").read_text().strip()  # Each time, as the kubelet renews it.
            reply = self._client.request(
                method, path, json=body, params=query, headers={"Authorization": f"Bearer {token}"}
            )
        except (httpx.HTTPError, OSError) as error:
            raise UnavailableError(
                f"The pod cannot reach the cluster's API ({type(error).__name__}). "
                "If `networkPolicy.egress` is set, `networkPolicy.apiServerEgress` must allow that."
            ) from error
        return reply.status_code, reply.content
