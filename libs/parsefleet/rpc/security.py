"""The tokens that callers present, and whether calls are encrypted."""

import contextlib
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from parsefleet import limits, settings
from parsefleet.errors import InputError
from parsefleet.formats import userfiles
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.rpc.callers import current_caller

TOKEN = "PARSEFLEET_TOKEN"
WEB_TOKEN = "PARSEFLEET_WEB_TOKEN"
NAME_HEADER = "parsefleet-caller-bin"  # Only a binary header may hold a name that is not ASCII.
ROLE_HEADER = "parsefleet-person-role"

_SHORTEST_TOKEN = 16
_LONGEST_SOCKET_FOLDER = 60  # A socket's whole path may have about 100 bytes.


def token(variable: str = TOKEN) -> str | None:
    """The secret that callers must present. None if the services take any caller."""
    value = settings.key(variable)
    if value is not None and len(value) < _SHORTEST_TOKEN:
        raise InputError(f"{variable} is too short to be a secret. Make one with `openssl rand -hex 24`.")
    return value


def accepted_web_token() -> str | None:
    """The web app's secret, with which a caller may only read the scorer and store people's answers to a review."""
    value = token(WEB_TOKEN)
    if value is not None and token() in (None, value):
        raise InputError(f"{WEB_TOKEN} limits nothing unless {TOKEN} is set too, to another secret.")
    return value


def server_credentials() -> grpc.ServerCredentials | None:
    """The server's TLS certificate and key. None means no TLS."""
    certificate, key = _pem("PARSEFLEET_TLS_CERT", "CERTIFICATE"), _pem("PARSEFLEET_TLS_KEY", "PRIVATE KEY")
    if certificate and key:
        return grpc.ssl_server_credentials([(key, certificate)])
    if certificate or key:
        raise InputError("TLS needs both PARSEFLEET_TLS_CERT and PARSEFLEET_TLS_KEY. Set the other, or unset both.")
    return None


@dataclass(frozen=True)
class Access:
    """What a caller needs, besides an address."""

    token: str | None = field(repr=False)
    authority: bytes | None = None
    """The issuer of the service's certificate, in PEM form. None means no TLS."""
    tls_name: str | None = None

    @classmethod
    def from_settings(cls, address: str, token_variable: str = TOKEN) -> "Access":
        if address.startswith("unix:"):  # A command's own services listen on a private socket.
            return cls(token(token_variable))
        authority = _pem("PARSEFLEET_TLS_CA", "CERTIFICATE")
        return cls(token(token_variable), authority, settings.text("PARSEFLEET_TLS_NAME"))


def open_channel(
    address: str, access: Access, options: Iterable[tuple[str, Any]], grant: Callable[[], str] | None = None
) -> grpc.aio.Channel:
    """A channel that adds the caller's name and token, or their `grant`, to every call. `access` can turn TLS on."""
    kinds = (_UnaryToken, _StreamToken, _UploadToken)
    is_own = address.startswith("unix:") and not (access.token or grant)  # Such a service knows its user already.
    interceptors: Any = None if is_own else [kind(grant or (lambda: access.token)) for kind in kinds]
    if access.authority is None:
        return grpc.aio.insecure_channel(address, options=list(options), interceptors=interceptors)
    options = [*options, *([("grpc.ssl_target_name_override", access.tls_name)] if access.tls_name else [])]
    credentials = grpc.ssl_channel_credentials(access.authority)
    return grpc.aio.secure_channel(address, credentials, options, interceptors=interceptors)


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder for Unix sockets. Only this user can enter it, so nobody else can spend through them."""
    with temporary_folder() as folder:  # Even if it is too deep, since that clears what a killed run left there.
        if len(tempfile.gettempdir().encode()) <= _LONGEST_SOCKET_FOLDER:
            yield folder
        else:
            with temporary_folder(Path("/tmp")) as shallow:
                yield shallow


def _pem(variable: str, kind: str) -> bytes | None:
    """The content of the PEM file that a variable names, which must hold this kind of block."""
    path = settings.text(variable)
    if path is None:
        return None
    if "-----" in path:  # It must not be repeated in a message.
        raise InputError(f"{variable} must be the path of a file, not its content.")
    data = userfiles.read_file(settings.user_path(path), limits.MAX_SETTINGS_BYTES)
    if f"{kind}-----".encode() not in data:
        raise InputError(f"{variable} names {path}, which holds no {kind.lower()} in PEM form.")
    return data


class _AddsToken:
    """Adds the token to a call. gRPC's call credentials need TLS, and it takes an interceptor for each kind of call."""

    def __init__(self, secret: Callable[[], str | None]) -> None:
        self._secret = secret

    async def _with_token(self, continuation: Callable[..., Awaitable[Any]], details: Any, request: Any) -> Any:
        caller = current_caller()
        metadata = grpc.aio.Metadata((NAME_HEADER, caller.name.encode()))
        if caller.person_role:
            metadata.add(ROLE_HEADER, caller.person_role)
        if secret := self._secret():
            metadata.add("authorization", f"Bearer {secret}")
        return await continuation(details._replace(metadata=metadata), request)


class _UnaryToken(_AddsToken, grpc.aio.UnaryUnaryClientInterceptor):
    async def intercept_unary_unary(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return await self._with_token(continuation, client_call_details, request)


class _StreamToken(_AddsToken, grpc.aio.UnaryStreamClientInterceptor):
    async def intercept_unary_stream(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        return await self._with_token(continuation, client_call_details, request)


class _UploadToken(_AddsToken, grpc.aio.StreamUnaryClientInterceptor):
    async def intercept_stream_unary(self, continuation: Any, client_call_details: Any, request_iterator: Any) -> Any:
        return await self._with_token(continuation, client_call_details, request_iterator)
