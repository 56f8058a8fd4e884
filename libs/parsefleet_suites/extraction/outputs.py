"""Results as each benchmark keeps them in files: read for `score`, and written by `export`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import Json, as_object, read_json, write_json
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import suggest
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet_suites.extraction.graders.longextract import load_prediction
from parsefleet_suites.extraction.units import Work
from parsefleet_suites.outputs import exportable, find_outputs, stated_amount
from parsefleet_suites.suite import Output

LAYOUTS = ("docubench", "longextract")

PAYLOAD_KEYS = ("data", "result")
ENVELOPE_KEYS = {*PAYLOAD_KEYS, "status", "error", "cost", "num_pages", "meta"}
_LONGEST_ERROR = 500
# A reason is shown even in a private report, so it is never a file's own word.
_REASONS = {
    *("api_error", "request_error", "incomplete_response", "empty_response", "refusal", "invalid_json"),
    *("schema_mismatch", "unsupported_input", "cut_off", "empty_output", "too_large", "rejected", "timeout"),
    *("missing_pages", "odd_schema", "not_an_object", "huge_number", "too_deep", "no_data", "unreadable", "failed"),
}


def read_outputs(files: DatasetFiles, name: str, document_ids: Sequence[str]) -> dict[str, list[Output]]:
    """Reads a JSON file for each document: a bare result, or one in either benchmark's envelope."""
    forms = ("{id}.json", f"{{id}}/{name}.json", f"{name}/{{id}}.json", f"results/{name}/{{id}}.json")
    return {
        id_: [read_result(files, path, partial(_bare_or_wrapped, name))]
        for id_, path in find_outputs(files, forms, document_ids).items()
    }


def _bare_or_wrapped(name: str, value: Json) -> Output:
    if not isinstance(value, dict):
        raise DocumentError("not_an_object", "It is not a JSON object.")
    return Output(write_json(value)) if value and not is_envelope(value) else unwrap(value, name)


def unwrap(envelope: dict[str, Json], name: str) -> Output:
    """Opens either benchmark's envelope. `name` is the arm's."""
    is_longextract = "data" not in envelope and ("result" in envelope or "_meta" in envelope)
    return _from_longextract(envelope, name) if is_longextract else _from_docubench(envelope)


def read_result(files: DatasetFiles, path: str, as_output: Callable[[Json], Output]) -> Output:
    """Reads one result. A file that cannot be used is a failure of the arm, and no error."""
    try:
        return as_output(read_json(userfiles.decode(files.read(path), "It")))
    except RecursionError:
        return Output(failure=("too_deep", "The result file cannot be used. Its JSON is nested too deeply."))
    except InputError as error:
        reason = error.reason if isinstance(error, DocumentError) else "unreadable"
        return Output(failure=(reason, f"The result file cannot be used. {error}"))


def is_envelope(value: dict[str, Json]) -> bool:
    """Whether an object wraps a result. If not it is the result, which may have a field such as `data` or `status`."""
    if "_meta" in value or "time_sec" in value or (value.get("status") == "failed" and "error" in value):
        return True
    for key in PAYLOAD_KEYS:
        if key in value:
            payload = value[key][0] if isinstance(value[key], list) and len(value[key]) == 1 else value[key]
            return isinstance(payload, dict) or value.keys() <= ENVELOPE_KEYS
    return value.keys() <= ENVELOPE_KEYS and ("error" in value or value.get("status") == "failed")


def _from_docubench(envelope: dict[str, Json]) -> Output:
    """Unwraps DocuBench's envelope. Its data is scored whatever its status."""
    data, failure = envelope.get("data"), None
    if envelope.get("status") == "failed":
        error = envelope.get("error")
        failure = (
            _failure(error.get("type"), error.get("message")) if isinstance(error, dict) else _failure(None, error)
        )
    elif "data" not in envelope:
        failure = "no_data", 'The result file has neither `data` nor `result`. Write it as {"data": {...}}.'
    pages = stated_amount(envelope.get("num_pages"))
    return Output(
        text=write_json(data) if data else "",
        failure=failure or _unusable(data),
        seconds=stated_amount(envelope.get("time_sec")) or None,
        usd=stated_amount(envelope.get("cost")),
        pages=int(pages) if pages and pages < 2**31 else None,
    )


def _from_longextract(envelope: dict[str, Json], name: str) -> Output:
    """Unwraps LongExtractBench's envelope."""
    meta = found if isinstance(found := envelope.get("_meta"), dict) else {}
    if meta.get("status") == "failed":
        return Output(failure=_failure(None, meta.get("error")))
    result = envelope.get("result")
    failure = None if result else _unusable(result)
    if not failure:
        provider = meta.get("provider")
        result = load_prediction(result, provider if isinstance(provider, str) else name)
        if not isinstance(result, dict):
            failure = _unusable(result) or ("not_an_object", "The result is a list.")
    return Output("" if failure else write_json(result), failure, stated_amount(meta.get("latency_s")) or None)


def _unusable(result: Json) -> tuple[str, str] | None:
    """Returns the failure of a result that is no object, or else None."""
    try:
        as_object(result)
    except DocumentError as error:
        return error.reason, error.message
    return None


def _failure(kind: Json, message: Json) -> tuple[str, str]:
    """Returns a file's own failure as one of our reasons, and a short message."""
    text = " ".join(message.split()) if isinstance(message, str) else ""
    if kind is None and text.partition(": ")[0] in _REASONS:  # As `export` writes LongExtractBench's.
        kind, _, text = text.partition(": ")
    text = text.encode(errors="backslashreplace").decode()[:_LONGEST_ERROR]
    return kind if isinstance(kind, str) and kind in _REASONS else "failed", text or "Its file gives no reason."


def export(run: Run, records: RunRecords, layout: str) -> Iterator[tuple[str, str]]:
    """Writes each result in the envelope and at the path of either benchmark."""
    work, layout = Work(run), layout or run.manifest.suite
    if layout not in LAYOUTS:
        raise InputError(f"There is no layout {layout!r}. {suggest(layout, LAYOUTS)}")
    attempts = Counter(record.id for record in records.parse_attempts)
    for arm in run.manifest.arms:
        for name, document, record, usd in exportable(arm, work.of(arm), records):
            data = read_json(records.text(record.text_sha256)) if record.text_sha256 else {}
            if layout == "docubench":
                yield f"results/{name}/{document}.json", write_json(_for_docubench(arm, record, data, usd), indent=2)
            else:
                envelope = _for_longextract(arm, record, data, attempts[record.id])
                yield f"{document}/{name}.json", write_json(envelope, indent=2)


def _for_docubench(arm: Arm, record: ParseRecord, data: Json, usd: float | None) -> dict[str, Json]:
    failure = record.attempt.failure
    envelope: dict[str, Json] = {"data": data}
    if failure.reason:
        envelope |= {"status": "failed", "error": {"type": failure.reason, "message": failure.message}}
    return envelope | {
        "cost": usd,
        "time_sec": _seconds(record),
        "num_pages": record.page_count or None,
        "meta": {"provider": arm.name, "fingerprint": arm.fingerprint},
    }


def _for_longextract(arm: Arm, record: ParseRecord, data: Json, attempts: int) -> dict[str, Json]:
    seconds, failure = _seconds(record), record.attempt.failure
    meta = {"provider": arm.name, "latency_s": seconds and round(seconds, 2), "usage": None}
    if failure.reason:
        error = f"{failure.reason}: {failure.message}"[:_LONGEST_ERROR]
        return {"result": None, "_meta": meta | {"status": "failed", "error": error, "attempts": attempts}}
    return {"result": data, "_meta": meta}


def _seconds(record: ParseRecord) -> float | None:
    return None if record.untimed or record.attempt.HasField("failure") else record.attempt.duration_seconds
