"""Mistral OCR. It has no switch for tracked changes, and no jobs."""

from parsefleet_gateway.vendors.adapter import Adapter, Output, Vendor
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.instruction import encoded
from parsefleet_gateway.vendors.pages import join_pages

MISTRAL = Vendor(
    "mistral",
    "https://api.mistral.ai",
    regions={region: f"https://api.{region}.mistral.ai" for region in ("eu", "us")},
    key_variables=("MISTRAL_API_KEY",),
)


async def _submit(call: Call) -> Output:
    document = {"type": "document_url", "document_url": f"data:application/pdf;base64,{encoded(call.given.data)}"}
    body = {"model": call.settings["model"], "document": document, "include_image_base64": False}
    reply = (await call.buy("POST", "/v1/ocr", json=body)).json()
    return join_pages([(page["index"] + 1, page["markdown"]) for page in reply["pages"]], call.page_count)


# The published board has no time for its scans.
ARMS = [
    Adapter(
        "mistral-ocr", "Mistral OCR 4.1.", MISTRAL, {"model": "mistral-ocr-4-1"}, _submit, published_seconds=(15, 15)
    )
]
