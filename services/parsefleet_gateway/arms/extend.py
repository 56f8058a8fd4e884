"""Extend."""

from parsefleet import settings
from parsefleet.pdf.document import pages_with_text
from parsefleet_gateway.vendors.adapter import Adapter, Job, Output, Vendor
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.pages import blank_warnings, missing


def _headers() -> dict[str, str]:
    workspace = settings.key("EXTEND_WORKSPACE_ID")  # Needed with a key for a whole organisation.
    return {"x-extend-api-version": "2026-02-09"} | ({"x-extend-workspace-id": workspace} if workspace else {})


EXTEND = Vendor(
    "extend",
    "https://api.extend.ai",
    regions={"us2": "https://api.us2.extend.app", "eu1": "https://api.eu1.extend.ai"},
    key_variables=("EXTEND_API_KEY",),
    headers=_headers,
    bills_credits=True,
    retention_mend="Have Extend turn on zero retention, or set `zero_retention: false` for it in PARSEFLEET_ARMS.",
)


async def _submit(call: Call) -> Job:
    uploaded = await call.ask("POST", "/files/upload", files=call.upload())  # A new file id is in no cache.
    pinned = call.settings
    config = {"engine": pinned["engine"], "advancedOptions": {"formattingDetection": [{"type": "change_tracking"}]}}
    if pinned["version"]:
        config["engineVersion"] = pinned["version"]
    body = {"file": {"id": uploaded["id"]}, "config": config}
    if call.zero_retention:
        body["dataRetention"] = {"mode": "zero"}
    return Job((await call.buy("POST", "/parse_runs", json=body)).json()["id"])


async def _poll(call: Call, job: str) -> Output | None:
    run = await call.ask("GET", f"/parse_runs/{job}")
    if run["status"] in ("PENDING", "PROCESSING"):
        return None
    usage = run.get("usage") or {}
    call.bill.credits = usage.get("totalCredits") or usage.get("credits")
    if run["status"] != "PROCESSED":
        raise call.failed(run.get("failureReason") or run.get("failureMessage"))
    chunks = (run.get("output") or await call.download(run["outputUrl"]))["chunks"]
    ranges = [chunk["metadata"]["pageRange"] for chunk in chunks]
    bare = [
        page for page in range(1, call.page_count + 1) if not any(one["start"] <= page <= one["end"] for one in ranges)
    ]
    # A page with nothing on it has no chunk. Of a scan we cannot tell which it was.
    if bare and (lost := sorted(set(bare) & (await call.tools.in_worker(pages_with_text, call.given.data)).result)):
        raise missing(lost, call.page_count)
    pages = int(run["metrics"]["pageCount"]) if run.get("metrics") else None
    return Output("\n\n".join(chunk["content"] for chunk in chunks), pages, blank_warnings(bare))


ARMS = [
    Adapter(
        "extend",
        "Extend's performance engine, with change tracking.",
        EXTEND,
        {"engine": "parse_performance", "version": "", "build": "2026-10-17"},
        _submit,
        _poll,
        published_seconds=(17, 20),
    )
]
