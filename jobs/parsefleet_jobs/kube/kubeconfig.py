"""A cluster as a person reaches it: through a kubeconfig of any kind, or from a pod with its ServiceAccount."""

import functools
import os
import socket
import threading
from typing import Any

import urllib3
import yaml

from parsefleet import settings
from parsefleet.errors import InputError, UnavailableError
from parsefleet.kube.api import ACCOUNT_FOLDER, HEADERS, Cluster, Json

_OWN_NAMESPACE = ACCOUNT_FOLDER / "namespace"
_TIMEOUT_SECONDS = (5, 30)


def is_configured() -> bool:
    return _has_kubeconfig() or _is_in_a_pod()


class KubeconfigCluster(Cluster):
    advice = (
        "An operator gives you a role, from viewer to admin, by adding you or a group of yours to `roles` or "
        "`teams.NAME.runners` in the chart's values."
    )

    def __init__(self, namespace: str | None, context: str | None) -> None:
        if not is_configured():
            raise InputError(f"There is no kubeconfig at {_kubeconfig()}. Set KUBECONFIG to your cluster's.")
        from kubernetes import client  # It takes over a second.

        self._configuration = client.Configuration(retries=1)
        usual_namespace = _load(self._configuration, context)
        self.namespace = namespace or usual_namespace
        self.context = context
        self._client = client.ApiClient(self._configuration)

    def forward(self, pod: str, port: int) -> socket.socket:
        from kubernetes import client, stream

        _silence_forwarding_threads()
        api = client.CoreV1Api(client.ApiClient(self._configuration))  # A forward alters its client for a while.
        try:
            forward = stream.portforward(
                api.connect_get_namespaced_pod_portforward, pod, self.namespace, ports=str(port)
            )
        except client.ApiException as error:
            if "status 403" in str(error.reason):
                raise InputError(f"You may not forward a port to the pod {pod}. {self.advice}") from error
            reason = str(error.reason).partition(" -+-+- ")[0]
            raise UnavailableError(f"No port could be forwarded to the pod {pod}: {reason}.") from error
        connection: socket.socket = forward.socket(port).dup()
        forward.close()
        return connection

    def _send(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> tuple[int, bytes]:
        from kubernetes import client

        request = self._client.param_serialize(
            method, path, None, list(query.items()), dict(HEADERS), body, auth_settings=["BearerToken"]
        )
        try:
            reply = self._client.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
            return reply.status, reply.read()
        except (urllib3.exceptions.HTTPError, client.ApiException, OSError, ValueError) as error:
            cause = getattr(error, "reason", None) or error
            raise UnavailableError(
                f"The cluster at {self._configuration.host} did not answer ({type(cause).__name__}). "
                "Check the kubeconfig's context, and your network."
            ) from error


def _load(configuration: Any, context: str | None) -> str:
    """Fills in the configuration from the kubeconfig or the pod's account, and returns the default namespace."""
    from kubernetes import config

    try:
        if not _has_kubeconfig():
            config.load_incluster_config(configuration)
            return _OWN_NAMESPACE.read_text().strip()
        files = config.kube_config.KubeConfigMerger(_kubeconfig())
        loader = config.kube_config.KubeConfigLoader(
            files.config, active_context=context, config_base_path=None, config_persister=files.save_changes
        )
        loader.load_and_set(configuration)
        return str(loader.current_context["context"].get("namespace") or "default")
    except (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, AttributeError) as error:
        # Only the client's own messages are shown: a parser's can quote a key.
        detail = error if isinstance(error, config.ConfigException) else type(error).__name__
        raise InputError(f"The kubeconfig {_kubeconfig()} cannot be used: {detail}") from error


def _kubeconfig() -> str:
    return settings.text("KUBECONFIG") or "~/.kube/config"


def _has_kubeconfig() -> bool:
    return any(settings.user_path(path).is_file() for path in _kubeconfig().split(os.pathsep))


def _is_in_a_pod() -> bool:
    return (
        not settings.text("KUBECONFIG") and bool(settings.text("KUBERNETES_SERVICE_HOST")) and _OWN_NAMESPACE.exists()
    )


@functools.cache  # Once, so that hooks do not pile up.
def _silence_forwarding_threads() -> None:
    """Hides the traceback of a forward whose pod has gone. Its socket closes too, and gRPC then connects again."""

    previous = threading.excepthook

    def hook(failure: threading.ExceptHookArgs) -> None:
        if not (failure.thread and failure.thread.name.startswith("Kubernetes port forward")):
            previous(failure)

    threading.excepthook = hook
