"""What every grader returns: a score, and each loss with its path in the JSON value."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = Any

Path = tuple[str | int, ...]

FieldPath = tuple[str | None, ...]
"""A path with None for each index, which all the rows of an array share."""


@dataclass(frozen=True, slots=True)
class Loss:
    """One place where a result differs from its label, or breaks its schema."""

    path: str
    """In the label, such as `items[3].price`; or in the result, for what it invented."""
    kind: Literal["wrong", "missing", "invented", "invalid"]
    expected: Json
    actual: Json
    points: float
    """Its share of 1 minus the score. It is 0 for a fault that only precision, recall or the schema shows."""


class LostLeaf(NamedTuple):
    """One value that cost points. A row that is missing or invented is one Loss, but one of these for each value."""

    path: Path
    kind: Literal["wrong", "missing", "invented"]
    expected: Json
    actual: Json
    weight: float
    """The lost leaves share 1 minus the score in proportion to this."""


@dataclass(frozen=True)
class Grade:
    """A result's score and losses. Rates run from 0 to 1. One that a grader does not measure is None."""

    score: float
    losses: Sequence[Loss]
    precision: float | None = None
    recall: float | None = None
    leaf_accuracy: float | None = None
    schema_valid: bool | None = None
    right: Mapping[FieldPath, int] = field(default_factory=dict)
    """How many values of each field matched."""
    lost: Sequence[LostLeaf] = ()


def field_path(path: Path) -> FieldPath:
    return tuple([step if isinstance(step, str) else None for step in path])


def unpaired_leaf(path: Path, kind: Literal["missing", "invented"], value: Json, weight: float = 1) -> LostLeaf:
    """Returns a value of a row that only the label has, or only the result."""
    expected, actual = (value, None) if kind == "missing" else (None, value)
    return LostLeaf(path, kind, expected, actual, weight)


def format_path(path: Path) -> str:
    """Writes a path as `items[3].price`. The whole document is `$`."""
    return "".join(map(format_step, path)).removeprefix(".") or "$"


def format_field(path: FieldPath) -> str:
    """Writes a field as `items[].price`."""
    return "".join("[]" if step is None else format_step(step) for step in path).removeprefix(".")


def format_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if step and step != "$" and step.isprintable() and "." not in step and "[" not in step:
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=not step.isprintable())}]"


def value_at(value: Json, path: Path) -> Json:
    """Returns the value at a path, or None if the path leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
