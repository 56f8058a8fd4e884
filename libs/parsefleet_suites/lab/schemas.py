"""JSON values, held against a schema and against each other."""

from typing import Any

from parsefleet_suites.extraction.graders.validation import violations


def fits_schema(schema: dict[str, Any], value: Any) -> bool | None:
    """None if the schema cannot be used."""
    found = violations(schema, value, excuse_nulls=False)
    return None if found is None else not found


def same_value(actual: Any, expected: Any, strict: bool) -> bool:
    """1 equals 1.0. As in Python, upstream also takes it for true."""
    return bool(actual == expected) and (not strict or _same_booleans(actual, expected))


def _same_booleans(actual: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return all(_same_booleans(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return all(map(_same_booleans, actual, expected))
    return isinstance(actual, bool) == isinstance(expected, bool)
