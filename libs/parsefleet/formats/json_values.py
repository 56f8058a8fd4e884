"""Reads and writes the JSON that an extraction gives."""

import json
from collections.abc import Callable
from typing import Any

from parsefleet import limits
from parsefleet.errors import DocumentError

Json = Any


def read_json(text: str, from_pairs: Callable[[list[tuple[str, Json]]], Json] | None = None) -> Json:
    """Parses JSON as both extraction benchmarks do, and so with NaN and Infinity. Raises DocumentError."""
    try:
        return json.loads(text, object_pairs_hook=from_pairs)
    except json.JSONDecodeError as error:
        raise DocumentError("invalid_json", f"It is not JSON: {error.msg}, line {error.lineno}.") from error
    except RecursionError as error:
        raise DocumentError("too_deep", f"Its JSON is nested more than {limits.MAX_JSON_DEPTH} levels deep.") from error
    except ValueError as error:
        raise DocumentError("huge_number", "Its JSON holds a number with thousands of digits.") from error


def write_json(value: Json, indent: int | None = None) -> str:
    """Returns JSON that can be encoded as UTF-8. Half a surrogate pair stays the escape that it came as."""
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace").decode()


def in_key_order(text: str) -> str:
    """Returns JSON indented, with its keys sorted and 2.0 as 2, so that only its values can differ.

    Other text stays as it is.
    """

    def number(written: str) -> float:
        value = float(written)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    try:
        return write_json(json.loads(text, parse_float=number, object_hook=lambda one: dict(sorted(one.items()))), 2)
    except (ValueError, RecursionError):
        return text


def as_object(value: Json) -> dict[str, Json]:
    """Returns a result's one object, or raises DocumentError.

    Some vendors put their one object in a list. An empty result is never taken for a whole one.
    """
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or value in ({}, []):
        raise DocumentError("empty_output", "The result is empty.")
    if not isinstance(value, dict):
        raise DocumentError("not_an_object", "The result is not a JSON object.")
    return value
