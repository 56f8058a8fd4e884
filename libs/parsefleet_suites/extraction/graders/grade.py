"""What every grader returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Json = Any


@dataclass(frozen=True, slots=True)
class Loss:
    path: str
    """In the label, such as `items[3].price`; or in the result, for what it invented."""
    kind: Literal["wrong", "missing", "invented", "invalid"]
    expected: Json
    actual: Json
    points: float
    """Its part of one less the score. It is 0 for a fault that only precision, recall or the schema shows."""


@dataclass(frozen=True)
class Grade:
    """Rates run from 0 to 1. One that a grader does not measure is None."""

    score: float
    losses: Sequence[Loss]
    precision: float | None = None
    recall: float | None = None
    leaf_accuracy: float | None = None
    schema_valid: bool | None = None
