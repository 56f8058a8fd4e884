"""Classifies a failed model call. An endpoint's own message can quote the key or the prompt, so none is kept."""

import re
from typing import Any

import httpx2
import openai

from parsefleet.model import wire
from parsefleet.model.endpoint import Endpoint
from parsefleet.money.cost import may_be_billed
from parsefleet.network.retries import is_transient, retry_after
from parsefleet.v1.records_pb2 import (
    FAILURE_KIND_BAD_REPLY,
    FAILURE_KIND_REFUSED,
    FAILURE_KIND_TRANSIENT,
    FAILURE_KIND_UNFIT,
    Failure,
)

_OUTPUT_CAP = re.compile(r"max_(completion_|output_)?tokens\W{0,3} is too large")
_TOO_LONG = re.compile(r"context[ _](length|window|size)|maximum context|(prompt|input) is too long", re.IGNORECASE)
# Servers say this with a 400, a 404 or a 500. One that objects to what a picture shows must not match.
_NO_PICTURES = re.compile(
    r"(not|n't|no endpoints found that) support\w* (image|vision|multi-?modal)(?! (format|type|size))"
    r"|(image|vision)\w*( input\w*)? (is |are )?(not|only) supported"
    r"|not an? (multi-?modal|vision) model|only supports text|unknown variant \W?image_url",
    re.IGNORECASE,
)


def classify(error: Exception, endpoint: Endpoint, model: str, has_picture: bool) -> tuple[Failure, bool]:
    """The failure, and whether the call may have been billed."""
    if isinstance(error, openai.APIStatusError):
        if has_picture and _NO_PICTURES.search(error.message):
            return wire.no_pictures(model, endpoint.host), False
        failure = _status_failure(error, endpoint, model)
        if has_picture and failure.reason == "rejected":
            failure.message += f" Check that {model} takes pictures."
        return failure, may_be_billed(error.status_code)
    if never_connected(error):
        return Failure(kind=FAILURE_KIND_TRANSIENT, reason="unreachable", message=unreachable(endpoint)), False
    if isinstance(error, openai.APITimeoutError):
        message = (
            f"{endpoint.host} gave no reply in {endpoint.timeout_seconds:g} s. "
            f"Lower --concurrency, or raise {endpoint.prefix}_TIMEOUT_SECONDS."
        )
        return Failure(kind=FAILURE_KIND_TRANSIENT, reason="timeout", message=message), True
    message = f"The call to {endpoint.host} broke off ({type(error).__name__}). Check the endpoint."
    return Failure(kind=FAILURE_KIND_TRANSIENT, reason="dropped", message=message), True


def raise_for_error_in(reply: Any, response: httpx2.Response) -> None:
    """Raises an error that came in the body of a 200 as the SDK would, had it come with its own status."""
    if status := wire.error_status(reply):
        meant = httpx2.Response(status, request=response.request)
        raise openai.APIStatusError(str(reply["error"]), response=meant, body=reply["error"])


def never_connected(error: Exception) -> bool:
    return isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.PoolTimeout)


def unreachable(endpoint: Endpoint) -> str:
    """The message for an endpoint that takes no connection."""
    return (
        f"No connection could be made to {endpoint.host}. Check that it is running, that its certificate is trusted, "
        f"and that {endpoint.variable('BASE_URL')} is right."
    )


def _status_failure(error: openai.APIStatusError, endpoint: Endpoint, model: str) -> Failure:
    status, headers = error.status_code, error.response.headers
    labels = [label for label in (error.code, error.param) if re.fullmatch(r"[a-z_]{3,40}", str(label))]
    said = f"{endpoint.host} answered {status}" + (f" ({', '.join(map(str, labels))})" if labels else "")
    if status == 402 or "insufficient_quota" in (error.code, error.type):
        return Failure(kind=FAILURE_KIND_REFUSED, reason="no_credit", message=f"{said}. Add credit to the account.")
    if status in (401, 403):
        message = f"{said}. Check that {endpoint.variable('API_KEY')} holds a key that may use {model}."
        return Failure(kind=FAILURE_KIND_REFUSED, reason="key_refused", message=message)
    if status in (404, 405) or status < 400 or error.code == "model_not_found":
        other = "chat" if endpoint.api_for(model) == "responses" else "responses"
        message = (
            f"{said}. Check that it serves {model}, and that {endpoint.variable('BASE_URL')} is right "
            f"(most end in /v1). If it has only the other API, set {endpoint.prefix}_API={other}."
        )
        return Failure(kind=FAILURE_KIND_REFUSED, reason="not_served", message=message)
    if status in (400, 422) and _OUTPUT_CAP.search(f"{error.param} {error.message}"):
        message = (
            f"{said}, and blamed the output cap. Give {model} a longer context, or lower "
            f"{endpoint.prefix}_MAX_OUTPUT_TOKENS and start a new run."
        )
        return Failure(kind=FAILURE_KIND_BAD_REPLY, reason="output_cap", message=message)
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(f"{error.code} {error.message}")):
        message = f"{said}: the text is too long for {model}. Use a model with a longer context."
        return Failure(kind=FAILURE_KIND_UNFIT, reason="too_long", message=message)
    if is_transient(status) and headers.get("x-should-retry") != "false":
        limited = status == 429
        return Failure(
            kind=FAILURE_KIND_TRANSIENT,
            reason="rate_limited" if limited else "server_error",
            message=f"{said}. " + ("Lower --concurrency." if limited else "Check the endpoint."),
            retry_after_seconds=retry_after(headers),
        )
    return Failure(kind=FAILURE_KIND_BAD_REPLY, reason="rejected", message=f"{said}. The endpoint's log says why.")
