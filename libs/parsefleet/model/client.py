"""One attempt at one model call. It never retries: only the driver decides to pay again."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

import httpx2
import openai

from parsefleet.model import failures, wire
from parsefleet.model.endpoint import Endpoint
from parsefleet.money.cost import is_free
from parsefleet.text.redaction import Redactor, secrets_in
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.records_pb2 import FAILURE_KIND_BAD_REPLY, Failure, Usage

_PROBE_SECONDS = 10
_PADDING = " Reply with one word." * 8


@dataclass(frozen=True)
class Outcome:
    """What came of one call: a text or a failure, and what is known of its cost."""

    seconds: float
    text: str = ""
    usage: Usage | None = None
    failure: Failure | None = None
    billable: bool = True


class ModelClient:
    """Calls one endpoint through OpenAI's SDK."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        headers = os.environ.get("OPENAI_CUSTOM_HEADERS", "")
        self._secrets = Redactor(endpoint.api_key, *secrets_in(endpoint.base_url), *secrets_in(headers))
        self._trust = httpx2.create_ssl_context()
        self._clients: list[openai.AsyncOpenAI] = []
        self._idle = [self._new_client()]

    def _new_client(self) -> openai.AsyncOpenAI:
        endpoint = self._endpoint
        options: dict[str, Any] = {
            "api_key": endpoint.api_key or "none",  # The SDK insists on one, and would else take OPENAI_API_KEY.
            "max_retries": 0,
            "timeout": httpx2.Timeout(endpoint.timeout_seconds, connect=_PROBE_SECONDS),
            "http_client": openai.DefaultAsyncHttpxClient(follow_redirects=False, verify=self._trust),
            "default_headers": _without_openai_headers() if endpoint.own_pair else {},
        }
        if version := endpoint.azure_api_version:
            resource = endpoint.base_url.rstrip("/").removesuffix("/openai")
            self._clients.append(openai.AsyncAzureOpenAI(azure_endpoint=resource, api_version=version, **options))
        else:
            self._clients.append(openai.AsyncOpenAI(base_url=endpoint.base_url, **options))
        return self._clients[-1]

    @contextmanager
    def _borrow_client(self) -> Iterator[openai.AsyncOpenAI]:
        """Lends a client that no other call is using. A shared pool looks over all its connections twice a call."""
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            yield client
        finally:
            self._idle.append(client)

    async def reachable(self) -> bool:
        """Whether the endpoint answers a free request. Any status will do: a key may call models, yet not list them."""
        try:
            with self._borrow_client() as client:
                await client.get("/models", cast_to=httpx2.Response, options={"timeout": _PROBE_SECONDS})
        except openai.APIError as error:
            return not failures.never_connected(error)
        return True

    async def call(self, model: Model, prompt: wire.Prompt) -> Outcome:
        """The model's answer, unless the server did not show it the whole prompt."""
        outcome = self._without_secrets(await self._send(model, prompt))
        if outcome.usage and await self._was_truncated(model, prompt, outcome.usage):
            message = (
                f"{self._endpoint.host} cut the prompt short: {model.name} read only {outcome.usage.input_tokens:,} "
                "tokens of it. Give the server a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), and resume."
            )
            failure = Failure(kind=FAILURE_KIND_BAD_REPLY, reason="prompt_truncated", message=message)
            return replace(outcome, text="", failure=failure)
        return outcome

    def _without_secrets(self, outcome: Outcome) -> Outcome:
        """Removes the key, which an endpoint can echo anywhere in a reply, since all that leaves here is stored."""
        for record in filter(None, [outcome.usage, outcome.failure]):
            self._secrets.clean_record(record)
        return replace(outcome, text=self._secrets.clean(outcome.text))

    async def _was_truncated(self, model: Model, prompt: wire.Prompt, usage: Usage) -> bool:
        """Whether the token count shows that the server dropped part of the prompt, as Ollama does without an error."""
        read = usage.input_tokens
        cached = usage.cached_tokens + usage.cache_write_tokens
        if cached > read:  # Some proxies count these apart from the rest.
            read += cached
        if read < prompt.fewest_tokens:
            return True
        if not (wire.is_size_of_a_context(read) and model.HasField("price") and is_free(model.price)):
            return False
        # A small cut does not show in one count. It does when a longer prompt gets the very same count.
        longer = await self._send(model, replace(prompt, own=prompt.own + _PADDING))
        return longer.usage is not None and longer.usage.input_tokens == usage.input_tokens

    async def _send(self, model: Model, prompt: wire.Prompt) -> Outcome:
        api = self._endpoint.api_for(model.name)
        body = wire.request_body(self._endpoint, model, prompt)
        started = time.monotonic()
        try:
            # Raw, because servers that are only nearly compatible do not fit the SDK's reply types.
            with self._borrow_client() as client:
                response = await client.post(self._path(api, model), cast_to=httpx2.Response, content=body)
            reply = wire.read_json(response.content)
            failures.raise_for_error_in(reply, response)
        except Exception as error:  # Whatever went wrong, the attempt must be recorded.
            failure, billable = failures.classify(error, self._endpoint, model.name, bool(prompt.picture))
            return Outcome(time.monotonic() - started, failure=failure, billable=billable)
        seconds = time.monotonic() - started
        completion = wire.read_completion(api, reply, model.max_output_tokens)
        usage = wire.read_usage(api, reply, self._endpoint.host)
        if completion and completion.whole and completion.text:
            return Outcome(seconds, completion.text, usage)
        return Outcome(seconds, usage=usage, failure=self._bad_reply(completion, model))

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def _path(self, api: str, model: Model) -> str:
        if api == "responses":
            return "/responses"
        by_deployment = self._endpoint.azure_api_version and "/deployments" not in self._endpoint.base_url
        return f"/deployments/{quote(model.name, safe='')}/chat/completions" if by_deployment else "/chat/completions"

    def _bad_reply(self, completion: wire.Completion | None, model: Model) -> Failure:
        endpoint = self._endpoint
        if completion is None:
            reason = "unreadable_reply"
            message = f"{endpoint.host} sent no model reply. Check {endpoint.variable('BASE_URL')}."
        elif completion.whole:
            reason, message = "empty_reply", f"{model.name} replied with no text."
        else:
            reason = "cut_off"
            message = (
                f"The reply of {model.name} was cut off, by a filter or at {model.max_output_tokens:,} tokens. "
                f"If that keeps happening, raise {endpoint.prefix}_MAX_OUTPUT_TOKENS and start a new run."
            )
        return Failure(kind=FAILURE_KIND_BAD_REPLY, reason=reason, message=message)


def _without_openai_headers() -> dict[str, openai.Omit]:
    """Removes the headers that the SDK adds from the environment, which are for the OPENAI_* pair's host alone."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    return {name: openai.Omit() for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name}
