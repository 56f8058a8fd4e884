"""Verifies ServiceAccount tokens against the keys that the cluster publishes. That takes no cluster-wide right."""

import threading
import time
from typing import Any

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from parsefleet.kube.api import Cluster, Json
from parsefleet.rpc.permissions import DeniedError

_ALGORITHMS = ("RS256", "ES256", "ES384", "ES512")  # All that Kubernetes signs with.
_KEYS_SECONDS = 300
_LEAST_KEYS_SECONDS = 10  # So that bad tokens cannot flood the cluster's API.


class TokenVerifier:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._lock = threading.Lock()
        self._keys: KeySet | None = None
        self._fetched_at = 0.0

    def claims_of(self, token: str) -> Json:
        """Returns the claims of a token that the cluster has signed, and that has not expired."""
        for oldest_seconds in (_KEYS_SECONDS, _LEAST_KEYS_SECONDS):  # The cluster may have a new key.
            keys = self._keys_no_older_than(oldest_seconds)
            try:
                claims = jwt.decode(token, keys, _ALGORITHMS).claims
            except (JoseError, ValueError, TypeError):
                continue
            if claims.get("exp", 0) <= time.time():
                raise DeniedError("The ServiceAccount's token has expired, or has no end. Check the clocks.")
            return claims
        raise DeniedError("The token is not one that this cluster has signed.")

    def _keys_no_older_than(self, seconds: float) -> KeySet:
        with self._lock:
            if self._keys is None or time.monotonic() - self._fetched_at > seconds:
                published: Any = self._cluster.request("GET", "/openid/v1/jwks")
                self._keys, self._fetched_at = KeySet.import_key_set(published), time.monotonic()
            return self._keys
