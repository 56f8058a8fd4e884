"""GPT-6 Astra as a parser. It runs in the background, so that a job outlives the gateway that bought it."""

from typing import Any

from parsefleet.model import wire
from parsefleet_gateway.vendors.adapter import Adapter, Job, Output, Vendor
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.instruction import PROMPT, cut_off, encoded, unfenced

OPENAI = Vendor(
    "openai",
    "https://api.openai.com/v1",
    regions={"eu": "https://eu.api.openai.com/v1"},
    key_variables=("OPENAI_API_KEY",),
    key_shared_with="OPENAI_BASE_URL",
)


async def _submit(call: Call) -> Job | Output:
    pinned = call.settings
    file = {
        "type": "input_file",
        "filename": call.file_name,
        "file_data": f"data:application/pdf;base64,{encoded(call.given.data)}",
    }
    body = {
        "model": pinned["model"],
        "input": [{"role": "user", "content": [{"type": "input_text", "text": pinned["prompt"]}, file]}],
        "max_output_tokens": int(pinned["max_output_tokens"]),
        "background": True,
        "store": not call.zero_retention,
    }
    response = (await call.buy("POST", "/responses", json=body)).json()
    return _output(call, response) or Job(response["id"])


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
    return Output(unfenced(completion.text))


ARMS = [
    Adapter(
        "astra",
        "OpenAI's GPT-6 Astra, given the whole PDF.",
        OPENAI,
        {"model": "gpt-6-astra", "prompt": PROMPT, "max_output_tokens": "128000"},
        _submit,
        _poll,
        published_seconds=(256, 248),
    )
]
