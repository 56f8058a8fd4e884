"""Stands in for an OpenAI-compatible endpoint, and keeps its own bill. No figure from it is any model's."""

import base64
import io
import itertools
import json
import math
import re
import threading
from collections import defaultdict
from dataclasses import dataclass

from PIL import Image

from parsefleet_reader.literal import LiteralReader
from tests.support.standin import Reply, StandIn

# USD per million tokens: fresh, cached, written, output.
RATES = {"gpt-6-luna": (0.10, 0.01, 0.125, 0.50), "gpt-6-sol": (2.00, 0.20, 2.50, 10.00)}
MODELS = ("--reader", "gpt-6-luna", "--judge", "gpt-6-sol")


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    started: int
    ended: int | None = None

    @property
    def messages(self):
        return self.body.get("input") or self.body["messages"]

    @property
    def parts(self):
        content = self.messages[1]["content"]
        return [content] if isinstance(content, str) else [part["text"] for part in content if "text" in part]

    @property
    def picture(self):
        """The picture that came with it, decoded, or None. Raises unless that is a whole file of the type it claims."""
        content = self.messages[1]["content"]
        for part in [] if isinstance(content, str) else content:
            if part["type"] == ("input_image" if "input" in self.body else "image_url"):
                url = part["image_url"] if "input" in self.body else part["image_url"]["url"]
                claimed, data = re.fullmatch(r"data:(image/\w+);base64,(.+)", url).groups()
                picture = Image.open(io.BytesIO(base64.b64decode(data, validate=True)))
                picture.load()
                assert picture.get_format_mimetype() == claimed
                return picture
        return None

    @property
    def prompt(self):
        return "".join(self.parts)

    @property
    def is_judging(self):
        return "verdicts" in self.messages[0]["content"]

    @property
    def items(self):
        return json.loads(self.prompt.rpartition("Answers:\n")[2])


def error(status, code=None, message="", **headers):
    body = {"error": {"message": message, "type": "error", "param": None, "code": code}}
    return Reply(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


class ModelStandIn(StandIn):
    key = "sk-planted-0123456789"

    def __init__(self):
        self.calls = []
        self.billed_usd = 0.0
        self.uncached_usd = 0.0
        self.intercept = lambda call: None
        """May return a Reply, or the text of one, in place of the usual."""
        self.context_tokens = math.inf
        """It drops the rest of a longer prompt, with no error."""
        self.picture_tokens = None
        """In place of a token for each 32 pixels square."""
        self._cached = defaultdict(list)
        self._clock = itertools.count()
        self._lock = threading.Lock()

    @property
    def reads(self):
        return [call for call in self.calls if not call.is_judging]

    @property
    def judgings(self):
        return [call for call in self.calls if call.is_judging]

    def respond(self, method, path, headers, body):
        if method == "GET":
            return Reply({"object": "list", "data": []})
        call = Call(path, headers, json.loads(body), next(self._clock))
        self.calls.append(call)
        try:
            reply = self.intercept(call)
            reply = self.usual(call) if reply is None else reply
            return reply if isinstance(reply, Reply) else self.completion(call, reply)
        finally:
            call.ended = next(self._clock)

    def usual(self, call):
        if picture := call.picture:
            darkest, lightest = picture.convert("L").getextrema()
            return "yes" if lightest - darkest > 100 else error(400, message="The picture is blank.")
        if not call.is_judging:
            text, _, question = call.prompt.rpartition("Question: ")
            return f"It reads: {LiteralReader(text).answer(question)}"
        agreed = re.search(r"The agreed position: (.*)", call.prompt)[1]
        verdicts = [
            {"id": item["id"], "bucket": "correct" if item["answer"].endswith(f": {agreed}") else "stale", "why": "So."}
            for item in call.items
        ]
        return json.dumps({"verdicts": verdicts})

    def _cacheable(self, call):
        """By OpenAI's rules: up to the breakpoint, or with none set, the whole prompt; and only from 1,024 tokens."""
        content = call.messages[1]["content"]
        marked = (
            []
            if isinstance(content, str)
            else [n for n, part in enumerate(content, 1) if "prompt_cache_breakpoint" in part]
        )
        explicit = call.body.get("prompt_cache_options") == {"mode": "explicit"}
        parts = call.parts[: max(marked, default=0)] if explicit else call.parts
        prefix = call.messages[0]["content"] + "".join(parts) if parts else ""
        return (call.body.get("prompt_cache_key"), prefix), len(prefix) // 4 if len(prefix) // 4 >= 1024 else 0

    def completion(self, call, text, whole=True):
        sent, received = len(call.messages[0]["content"] + call.prompt) // 4, len(text) // 4 + 1
        if picture := call.picture:
            sent += self.picture_tokens or math.ceil(picture.width / 32) * math.ceil(picture.height / 32)
        key, size = self._cacheable(call)
        sent, size = min(sent, self.context_tokens), min(size, self.context_tokens)
        with self._lock:
            # An entry serves only calls that start after the call which wrote it has ended.
            warm = any(one.ended is not None and one.ended < call.started for one in self._cached[key])
            cached, written = (size, 0) if warm else (0, size)
            self._cached[key].append(call)
            counts = (sent - cached - written, cached, written, received)
            rates = RATES.get(call.body["model"], (0, 0, 0, 0))
            self.uncached_usd += (sent * rates[0] + received * rates[3]) / 1e6
            self.billed_usd += sum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6
        details = {"cached_tokens": cached, "cache_write_tokens": written}
        if "input" in call.body:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
            usage = {"input_tokens": sent, "input_tokens_details": details, "output_tokens": received}
            usage |= {"output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": sent + received}
            return Reply(
                {"id": "r", "object": "response", "created_at": 0, "model": call.body["model"], "usage": usage}
                | {"status": "completed" if whole else "incomplete"}
                | {"output": [{"type": "reasoning", "id": "t", "summary": []}, message]}
                | {"parallel_tool_calls": False, "tool_choice": "none", "tools": []}
            )
        message = {"role": "assistant", "content": text}
        usage = {"prompt_tokens": sent, "prompt_tokens_details": details, "completion_tokens": received}
        return Reply(
            {"id": "c", "object": "chat.completion", "created": 0, "model": call.body["model"]}
            | {"choices": [{"index": 0, "message": message, "finish_reason": "stop" if whole else "length"}]}
            | {"usage": usage | {"total_tokens": sent + received}}
        )
