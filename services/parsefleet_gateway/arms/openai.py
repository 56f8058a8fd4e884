"""OpenAI's models as a parser and as extractors. They run in the background, so that a job outlives its gateway."""

from typing import Any

from parsefleet.extracted import read_json, write_json
from parsefleet.limits import MB
from parsefleet.model import wire
from parsefleet_gateway.vendors import briefing, model_dialects
from parsefleet_gateway.vendors.adapter import Adapter, Job, Output, Vendor
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.instruction import PROMPT, cut_off, unfenced

OPENAI = Vendor(
    "openai",
    "https://api.openai.com/v1",
    regions={"eu": "https://eu.api.openai.com/v1"},
    key_variables=("OPENAI_API_KEY",),
    key_shared_with="OPENAI_BASE_URL",
)

_DIALECTS = {"strict": model_dialects.openai_strict, "given": model_dialects.as_given}
_CHOICES = {
    "dialect": tuple(_DIALECTS),
    "schema_in_prompt": ("true", "false"),
    "reasoning_effort": ("default", "none", "minimal", "low", "medium", "high", "xhigh"),
}


async def _parse(call: Call) -> Job | Output:
    return await _submit(call, [call.settings["prompt"], *await briefing.document_parts(call)])


async def _extract(call: Call) -> Job | Output:
    dialect, effort = call.settings["dialect"], call.settings["reasoning_effort"]
    schema = _DIALECTS[dialect](call.given.schema)
    return await _submit(
        call,
        [*await briefing.document_parts(call), briefing.instruction(call, schema)],
        text={"format": {"type": "json_schema", "name": "extraction", "schema": schema, "strict": dialect == "strict"}},
        **({} if effort == "default" else {"reasoning": {"effort": effort}}),
    )


async def _submit(call: Call, parts: list[briefing.Part], **options: Any) -> Job | Output:
    pinned = call.settings
    body = {
        "model": pinned["model"],
        "input": [{"role": "user", "content": [_content(call, part) for part in parts]}],
        "max_output_tokens": int(pinned["max_output_tokens"]),
        "background": True,
        "store": not call.zero_retention,
        **options,
    }
    response = (await call.buy("POST", "/responses", json=body)).json()
    return _output(call, response) or Job(response["id"])


def _content(call: Call, part: briefing.Part) -> dict[str, str]:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    url = f"data:{part.media_type};base64,{part.base64}"
    if part.file_type == "pdf":
        return {"type": "input_file", "filename": call.file_name, "file_data": url}
    return {"type": "input_image", "image_url": url, "detail": "auto"}


async def _poll(call: Call, job: str) -> Output | None:
    return _output(call, await call.ask("GET", f"/responses/{job}"))


def _output(call: Call, response: Any) -> Output | None:
    if response["status"] in ("queued", "in_progress"):
        return None
    call.bill.usage = wire.read_usage("responses", response)
    if response["status"] in ("failed", "cancelled"):
        raise call.failed((response.get("error") or {}).get("code"))
    completion = wire.read_completion("responses", response, int(call.settings["max_output_tokens"]))
    if completion is None:
        raise ValueError("not a response")
    if not completion.whole:
        raise cut_off((response.get("incomplete_details") or {}).get("reason"))
    if not call.arm.adapter.extracts:
        return Output(unfenced(completion.text))
    if any(part["type"] == "refusal" for item in response["output"] for part in item.get("content") or []):
        raise briefing.refusal()
    answer = briefing.answer(completion.text)
    if call.settings["dialect"] != "strict":
        return answer
    return Output(write_json(model_dialects.with_quotes_back(read_json(answer.text), call.given.schema)))


def _extractor(name: str, summary: str, **pinned: str) -> Adapter:
    return Adapter(
        name,
        summary,
        OPENAI,
        {"max_output_tokens": "128000", **pinned},
        _extract,
        _poll,
        max_bytes=50 * MB,
        extracts=True,
        choices=_CHOICES,
        timeout_seconds=3600,
    )


ARMS = [
    Adapter(
        "astra",
        "OpenAI's GPT-6 Astra, given the whole PDF.",
        OPENAI,
        {"model": "gpt-6-astra", "prompt": PROMPT, "max_output_tokens": "128000"},
        _parse,
        _poll,
        published_seconds=(256, 248),
    ),
    _extractor(
        "gpt-extract",
        "OpenAI's GPT-5.5, as DocuBench runs it.",
        model="gpt-5.5",
        prompt=briefing.DOCUBENCH_PROMPT,
        dialect="strict",
        schema_in_prompt="false",
        reasoning_effort="default",
    ),
    _extractor(
        "gpt-pro-extract",
        "OpenAI's GPT-5.5 Pro, as LongExtractBench runs it.",
        model="gpt-5.5-pro",
        prompt=briefing.LONGEXTRACT_PROMPT,
        dialect="given",
        schema_in_prompt="true",
        reasoning_effort="high",
    ),
]
