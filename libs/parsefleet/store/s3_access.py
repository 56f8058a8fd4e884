"""How an S3 service is reached: with which credentials, through which proxy, and with which encryption."""

import re
import threading
import urllib.request
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from minio.credentials.credentials import Credentials
from minio.credentials.providers import IamAwsProvider, Provider, StaticProvider
from minio.sse import Sse, SseKMS, SseS3

from parsefleet import settings
from parsefleet.errors import InputError, UnavailableError
from parsefleet.network.hosts import is_http_url, is_loopback

_WEB_IDENTITY = "AWS_WEB_IDENTITY_TOKEN_FILE"
_AGENTS = ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
_RETRIES = urllib3.Retry(
    total=4,
    backoff_factor=0.25,
    backoff_jitter=0.25,  # So that threads which were throttled together do not return together.
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,  # Also the POSTs of a large upload and of a batch of deletions, which are safe to repeat.
    retry_after_max=10,  # A waiting thread cannot be cancelled.
)


def required(name: str) -> str:
    """Returns the setting PARSEFLEET_S3_NAME, which must be set."""
    value = settings.text(f"PARSEFLEET_S3_{name}")
    if value is None:
        raise InputError(f"An s3:// location needs PARSEFLEET_S3_{name}. Set it in the environment or in .env.")
    return value


def credentials() -> Provider:
    """Returns the static keys, or the pod's identity if PARSEFLEET_S3_IDENTITY asks for it."""
    identity = settings.text("PARSEFLEET_S3_IDENTITY")
    if identity is None:
        return StaticProvider(required("ACCESS_KEY"), required("SECRET_KEY"))
    if identity != "workload":
        raise InputError(f"PARSEFLEET_S3_IDENTITY is {identity!r}. Set it to workload, or unset it to use keys.")
    # With none of these the SDK would ask the machine's metadata service, and act as the whole node.
    if not any(map(settings.text, (_WEB_IDENTITY, *_AGENTS))):
        raise InputError(
            f"PARSEFLEET_S3_IDENTITY is workload, but neither {_WEB_IDENTITY} nor {_AGENTS[0]} is set. "
            "Bind a role to the pod's service account."
        )
    return _WorkloadIdentity()


def encryption() -> Sse | None:
    """Returns the server-side encryption that every write asks for. With None, the bucket's default applies."""
    key_id = settings.text("PARSEFLEET_S3_KMS_KEY_ID")
    kind = settings.text("PARSEFLEET_S3_SSE") or ("SSE-KMS" if key_id else None)
    if kind not in (None, "SSE-KMS", "SSE-S3"):
        raise InputError(f"PARSEFLEET_S3_SSE is {kind!r}. Set it to SSE-KMS or SSE-S3, or unset it.")
    if kind == "SSE-S3" and key_id:
        raise InputError("SSE-S3 takes no key. Set PARSEFLEET_S3_SSE to SSE-KMS, or unset PARSEFLEET_S3_KMS_KEY_ID.")
    if key_id and not re.fullmatch(r"[!-~]+", key_id):
        raise InputError("PARSEFLEET_S3_KMS_KEY_ID must be a key's id or ARN, in ASCII and without spaces.")
    if kind == "SSE-KMS":
        return SseKMS(key_id, {}) if key_id else _DefaultKmsKey()
    return SseS3() if kind else None


def http_client(url: str | None) -> urllib3.PoolManager:
    """Returns a connection pool, through the environment's proxy for that URL if it has one."""
    options: dict[str, Any] = {
        "maxsize": 32,
        "timeout": urllib3.Timeout(connect=5, read=60),
        "retries": _RETRIES,
    }
    target = urlsplit(url or "")
    proxy = urllib.request.getproxies().get(target.scheme)
    if not proxy or is_loopback(target.hostname or "") or urllib.request.proxy_bypass(target.netloc):
        return urllib3.PoolManager(**options)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not is_http_url(proxy):
        raise InputError(f"{target.scheme.upper()}_PROXY must look like http://HOST:PORT, or NO_PROXY name the store.")
    login = unquote(urlsplit(proxy).netloc.rpartition("@")[0])
    headers = urllib3.make_headers(proxy_basic_auth=login or None)
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


class _DefaultKmsKey(Sse):
    """SSE-KMS with the service's own key, for which the SDK has no class."""

    def headers(self) -> dict[str, str]:
        return {"X-Amz-Server-Side-Encryption": "aws:kms"}


class _WorkloadIdentity(Provider):
    """The SDK's IAM provider, made safe for threads, with our errors."""

    def __init__(self) -> None:
        region = settings.text("AWS_REGION")
        sts = f"https://sts.{region}.amazonaws.com" if region else "https://sts.amazonaws.com"
        self._provider = IamAwsProvider(http_client=http_client(sts if settings.text(_WEB_IDENTITY) else None))
        self._lock = threading.Lock()

    def retrieve(self) -> Credentials:
        try:
            with self._lock:
                return self._provider.retrieve()
        except (ValueError, KeyError, OSError, urllib3.exceptions.HTTPError) as error:
            raise UnavailableError(
                f"The workload's identity gave no credentials for the store ({type(error).__name__}). "
                "Check that its role trusts this service account."
            ) from error
