"""One namespace of a cluster. Objects are plain JSON, and the API's errors become ours."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from parsefleet.errors import InputError, NotFoundError, ParsefleetError, UnavailableError

Json = dict[str, Any]

ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
HEADERS = {"Accept": "application/json, */*", "Content-Type": "application/json"}

_GROUPS = {"jobs": "/apis/batch/v1", "cronjobs": "/apis/batch/v1", "endpointslices": "/apis/discovery.k8s.io/v1"}


class ForbiddenError(InputError):
    """The cluster's RBAC does not allow the request."""


class Cluster(ABC):
    namespace: str
    context: str | None = None
    """The kubeconfig's context, if one was named."""
    advice: str
    """What to do if RBAC refuses a request."""

    def get(self, kind: str, name: str) -> Json:
        """Fetches one object, or raises NotFoundError."""
        return self.request("GET", f"{self.path(kind)}/{name}")

    def find(self, kind: str, *, labels: str = "", fields: str = "", anywhere: bool = False) -> list[Json]:
        path = f"/api/v1/{kind}" if anywhere else self.path(kind)
        items: list[Json] = self.request("GET", path, labelSelector=labels, fieldSelector=fields)["items"]
        return items

    def create(self, kind: str, body: Json) -> Json:
        return self.request("POST", self.path(kind), body)

    def replace(self, kind: str, body: Json) -> Json:
        """Writes back an object that was read. The cluster refuses it if the object has changed since."""
        return self.request("PUT", f"{self.path(kind)}/{body['metadata']['name']}", body)

    def delete(self, kind: str, name: str, uid: str) -> None:
        """Deletes an object with its pods. The uid spares a newer object of that name."""
        options = {"propagationPolicy": "Background", "preconditions": {"uid": uid}}
        self.request("DELETE", f"{self.path(kind)}/{name}", options)

    def path(self, kind: str) -> str:
        return f"{_GROUPS.get(kind, '/api/v1')}/namespaces/{self.namespace}/{kind}"

    def request(self, method: str, path: str, body: Json | None = None, **query: str) -> Json:
        status, data = self._send(method, path, body, {name: value for name, value in query.items() if value})
        try:
            content: Json = json.loads(data)
        except ValueError as error:
            raise UnavailableError(f"The cluster answered {status}, and not in JSON. Check for a proxy.") from error
        if status >= 300:
            raise self._error(status, str(content.get("message", "")))
        return content

    @abstractmethod
    def _send(self, method: str, path: str, body: Json | None, query: dict[str, str]) -> tuple[int, bytes]:
        """Returns the reply's status and body, or raises UnavailableError."""

    def _error(self, status: int, message: str) -> ParsefleetError:
        if status == 401:
            return InputError("The cluster refused the credentials. Log in to it again.")
        if status == 429 or status >= 500:
            return UnavailableError(f"The cluster answered {status}: {message}")
        if status == 403 and " cannot " in message:  # A quota or an admission policy also answers 403.
            return ForbiddenError(f"The cluster says: {message}. {self.advice}")
        return (NotFoundError if status == 404 else InputError)(f"The cluster says: {message}.")
