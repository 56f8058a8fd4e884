"""Claude Fable as a parser, on Anthropic's own API. A reply this long must be streamed."""

import json
from typing import Any

from parsefleet.limits import MB
from parsefleet.v1.records_pb2 import FAILURE_KIND_TRANSIENT
from parsefleet_gateway.vendors.adapter import Adapter, Output, Vendor
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.faults import Fault
from parsefleet_gateway.vendors.instruction import PROMPT, claude_usage, cut_off, encoded, unfenced

ANTHROPIC = Vendor(
    "anthropic",
    "https://api.anthropic.com",
    key_variables=("ANTHROPIC_API_KEY",),
    headers=lambda: {"anthropic-version": "2026-10-21"},
)

_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


async def _submit(call: Call) -> Output:
    pinned = call.settings
    source = {"type": "base64", "media_type": "application/pdf", "data": encoded(call.given.data)}
    content = [{"type": "text", "text": pinned["prompt"]}, {"type": "document", "source": source}]
    body = {
        "model": pinned["model"],
        "max_tokens": int(pinned["max_output_tokens"]),
        "stream": True,
        "messages": [{"role": "user", "content": content}],
    }
    stream = (await call.buy("POST", "/v1/messages", json=body)).content
    # As bytes, since str.splitlines also splits at characters that a document may hold.
    lines = [line.removeprefix(b"data:") for line in stream.splitlines() if line.startswith(b"data:")]
    if not lines:
        raise ValueError("not a stream")
    if b"message_stop" not in lines[-1]:
        raise Fault(FAILURE_KIND_TRANSIENT, "dropped", f"The reply of {call.arm.host} broke off, or ended in an error.")
    return _output(call, [json.loads(line) for line in lines])


def _output(call: Call, events: list[Any]) -> Output:
    usage: dict[str, int] = {}
    text, stop_reason = [], None
    for event in events:
        counts = event["message"]["usage"] if event["type"] == "message_start" else event.get("usage") or {}
        usage |= {name: count for name, count in counts.items() if count is not None}
        if event["type"] == "message_delta":
            stop_reason = event["delta"]["stop_reason"]
        elif event["type"] == "content_block_delta" and event["delta"]["type"] == "text_delta":
            text.append(event["delta"]["text"])
    call.bill.usage = claude_usage(*map(usage.get, _COUNTS))
    if stop_reason != "end_turn":
        raise cut_off(stop_reason)
    return Output(unfenced("".join(text)))


ARMS = [
    Adapter(
        "fable-anthropic",
        "The model of fable, on Anthropic's own API.",
        ANTHROPIC,
        {"model": "claude-fable-5-1", "prompt": PROMPT, "max_output_tokens": "100000"},
        _submit,
        max_bytes=23 * MB,  # A request may have 32 MB, and base64 adds a third.
    )
]
