"""Requests and replies of the Responses and Chat Completions APIs, and signs that a server truncated a prompt."""

import base64
import json
import math
import re
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from parsefleet.model.endpoint import Endpoint
from parsefleet.model.reasoning import without_reasoning
from parsefleet.money.cost import service_tier
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.records_pb2 import FAILURE_KIND_REFUSED, Failure, Usage

STANDARD_TIER = {"service_tier": "default"}
"""For every request to OpenAI. Left out, the tier is the project's, which can cost twice as much."""

_IN_PLACE_OF_SHARED = uuid.uuid4().hex
_STATUS_OF_FAILED_RESPONSE = {"rate_limit_exceeded": 429, "server_error": 500}

# For estimating the fewest tokens that a text can have.
# Scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = r"!-/:-@\[-`{-~"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
# What tokenizers split a text into before they look anything up: a word, a few digits, or the mark that ends a word.
_PIECE = re.compile(rf"[^\s\d{_PUNCTUATION}{_UNSPACED}]+|\d{{1,3}}|[{_PUNCTUATION}](?=\s)")
_FEWEST_TOKENS_PER_PIECE = 0.8
_FEWEST_TOKENS_PER_CHARACTER = 0.3
_ESTIMATED_CHARACTERS_PER_TOKEN = 4.5  # Some proxies count no tokens, and divide the length by about 4.
_CONTEXT_STEP = 1024
_CONTEXT_SLACK = 4


@dataclass(frozen=True)
class Shared:
    """A long text that opens many prompts, so that an endpoint can cache it. It is measured and escaped once."""

    text: str
    cache_key: str

    @cached_property
    def size_bytes(self) -> int:
        return len(self.text.encode())

    @cached_property
    def escaped(self) -> bytes:
        return _json(self.text)[1:-1]

    @cached_property
    def fewest_tokens(self) -> float:
        return fewest_tokens(self.text)


@dataclass(frozen=True)
class Prompt:
    """A model's input. The user's message is the `shared` text or the `picture`, if any, and then its `own` text."""

    system: str
    own: str
    shared: Shared | None = None
    picture: bytes = field(default=b"", repr=False)
    """A PNG or a JPEG. Neither `size_bytes` nor `fewest_tokens` counts it."""

    @cached_property
    def size_bytes(self) -> int:
        return len(self.system.encode()) + len(self.own.encode()) + (self.shared.size_bytes if self.shared else 0)

    @property
    def fewest_tokens(self) -> float:
        return fewest_tokens(f"{self.system} {self.own}") + (self.shared.fewest_tokens if self.shared else 0)


@dataclass(frozen=True)
class Completion:
    """A model's answer, and whether it came to its end."""

    text: str
    whole: bool


def request_body(endpoint: Endpoint, model: Model, prompt: Prompt) -> bytes:
    """The request as JSON. The shared text is spliced in ready escaped, which saves doing so for each question."""
    body = _json(_fields(endpoint, model, prompt))
    return body.replace(_IN_PLACE_OF_SHARED.encode(), prompt.shared.escaped, 1) if prompt.shared else body


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _fields(endpoint: Endpoint, model: Model, prompt: Prompt) -> dict[str, Any]:
    responses = endpoint.api_for(model.name) == "responses"
    body: dict[str, Any] = {"model": model.name, "store": False}
    content: str | list[dict[str, Any]] = _IN_PLACE_OF_SHARED + prompt.own if prompt.shared else prompt.own
    if prompt.picture:
        content = _with_picture(prompt, responses)
    if _has_breakpoints(endpoint, model):
        # Left implicit, the breakpoint falls after the question, and every call pays to write the cache.
        body["prompt_cache_options"] = {"mode": "explicit"}
        if prompt.shared:
            kind = "input_text" if responses else "text"
            content = [
                {"type": kind, "text": _IN_PLACE_OF_SHARED, "prompt_cache_breakpoint": {"mode": "explicit"}},
                {"type": kind, "text": prompt.own},
            ]
    if endpoint.speaks_openai(model.name):
        body |= STANDARD_TIER
        if prompt.shared:
            body["prompt_cache_key"] = prompt.shared.cache_key
    messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]
    if responses:
        return body | {"input": messages, "max_output_tokens": model.max_output_tokens}
    cap = "max_completion_tokens" if endpoint.speaks_openai(model.name) else "max_tokens"
    return body | {"messages": messages, cap: model.max_output_tokens}


def _with_picture(prompt: Prompt, responses: bool) -> list[dict[str, Any]]:
    """The parts of a message with a picture. At a lower detail, small print could not be read."""
    file_type = "png" if prompt.picture.startswith(b"\x89PNG") else "jpeg"
    url = f"data:image/{file_type};base64,{base64.b64encode(prompt.picture).decode()}"
    if responses:
        return [{"type": "input_image", "image_url": url, "detail": "high"}, {"type": "input_text", "text": prompt.own}]
    return [{"type": "image_url", "image_url": {"url": url, "detail": "high"}}, {"type": "text", "text": prompt.own}]


def no_pictures(model: str, host: str) -> Failure:
    """The failure of a model that cannot see."""
    message = f"{model} at {host} takes no pictures. Name a vision model."
    return Failure(kind=FAILURE_KIND_REFUSED, reason="no_pictures", message=message)


def read_json(body: bytes) -> Any:
    """The value in a reply's body, or None if that is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def error_status(reply: Any) -> int | None:
    """The HTTP status of an error that came in place of a completion, with nothing generated.

    A router such as OpenRouter sends its 200 before its provider has answered, and so can only refuse in the body.
    """
    match reply:
        case {"error": {"code": int(status)}} if 400 <= status < 600 and not reply.keys() & {"choices", "usage"}:
            return status
        case {"status": "failed", "error": {"code": str(code)}} if not reply.get("usage"):
            return _STATUS_OF_FAILED_RESPONSE.get(code, 400)
    return None


def read_completion(api: str, reply: Any, max_output_tokens: int) -> Completion | None:
    """The model's answer, without its commentary and reasoning. None if the reply has some other shape."""
    try:
        if api == "responses":
            text, whole = _final_text(reply["output"]), reply.get("status") in ("completed", None)
        else:
            choice = reply["choices"][0]
            text = _chat_text(choice["message"].get("content") or "")
            whole = choice.get("finish_reason") not in ("length", "content_filter", "abort", "error")
        # Some servers call a reply complete that hit the cap.
        written = (reply.get("usage") or {}).get("output_tokens" if api == "responses" else "completion_tokens")
        whole = whole and not (isinstance(written, int) and written >= max_output_tokens)
        answer = without_reasoning(text.encode(errors="replace").decode())
    except (LookupError, TypeError, AttributeError):
        return None
    return Completion("", whole=False) if answer is None else Completion(answer.strip(), whole)


def _final_text(output: list[Any]) -> str:
    """The text of a response's final answer. A model can say what it is about to do first, and draft its answer."""
    messages = [item for item in output if item["type"] == "message" and item.get("phase") != "commentary"]
    final = [item for item in messages if item.get("phase") == "final_answer"] or messages
    texts = ("".join(part["text"] for part in item["content"] if part["type"] == "output_text") for item in final)
    return "".join(dict.fromkeys(texts))  # A message that is sent twice counts once.


def _chat_text(content: Any) -> Any:
    """The text of a message's content, which some providers give as parts, with the thinking in one of its own."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content


def read_usage(api: str, reply: Any, host: str) -> Usage | None:
    """A reply's tokens. None if the endpoint reported none, or zero input, which no real call has."""
    sent, received = ("input", "output") if api == "responses" else ("prompt", "completion")
    try:
        usage = reply["usage"]
        details = usage.get(f"{sent}_tokens_details") or {}
        counts = {
            "input_tokens": int(usage[f"{sent}_tokens"]),
            "output_tokens": int(usage[f"{received}_tokens"]),
            "cached_tokens": int(details.get("cached_tokens") or 0),
            "cache_write_tokens": int(details.get("cache_write_tokens") or 0),
        }
        # Some providers leave reasoning out of the output, and bill it all the same. Their total has it.
        counts["output_tokens"] = max(
            counts["output_tokens"], int(usage.get("total_tokens") or 0) - counts["input_tokens"]
        )
        if not counts["input_tokens"] or min(counts.values()) < 0:
            return None
        return Usage(
            **counts,
            service_tier=service_tier(reply.get("service_tier")),
            regional=host.endswith(".api.openai.com"),
            reported_usd=_reported_usd(usage),
        )
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        return None


def _reported_usd(usage: Any) -> float | None:
    """OpenRouter's own figure. With a provider's key of the user's own (`is_byok`), that is only its fee."""
    match usage:
        case {"is_byok": False, "cost": int(cost) | float(cost)} if math.isfinite(cost) and cost >= 0:
            return float(cost)
    return None


def _has_breakpoints(endpoint: Endpoint, model: Model) -> bool:
    """Whether the model takes explicit cache breakpoints. Older ones refuse the fields.

    An Azure deployment can have any name, so its price gives it away.
    """
    charges_for_writes = model.price.cache_write > model.price.input
    return model.name.startswith(("gpt-5.6", "gpt-6")) or (endpoint.is_openai and charges_for_writes)


def fewest_tokens(text: str) -> float:
    """A lower bound on the tokens in a text, for any tokenizer."""
    pieces, characters = len(_PIECE.findall(text)), len(_UNSPACED_CHARACTER.findall(text))
    counted = pieces * _FEWEST_TOKENS_PER_PIECE + characters * _FEWEST_TOKENS_PER_CHARACTER
    return min(counted, len(text) / _ESTIMATED_CHARACTERS_PER_TOKEN)


def is_size_of_a_context(tokens: int) -> bool:
    """Whether a count is one that a server cuts a prompt to: a usual context, or half of one, give or take a few."""
    return tokens > _CONTEXT_SLACK and (tokens + _CONTEXT_SLACK) % _CONTEXT_STEP <= 2 * _CONTEXT_SLACK
