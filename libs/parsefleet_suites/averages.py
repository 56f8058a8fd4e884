"""Means that leave out what is unknown. Percentiles stay with their suites, since each upstream has its own rule."""

import math
from collections.abc import Iterable


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None
