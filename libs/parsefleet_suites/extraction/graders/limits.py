"""What keeps one odd document from crashing or stalling a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from parsefleet.errors import DocumentError
from parsefleet.limits import MAX_JSON_DEPTH
from parsefleet_suites.extraction.graders.grade import Json

MAX_STEPS = 60_000_000

_CONTAINERS = (dict, list)

REMEMBERED_TEXTS = 8192
"""A grader keeps this many normalised texts, since a label and all its results have mostly the same ones."""


class StepBudget:
    """Bounds the work on one document, in steps of roughly a microsecond.

    A clock would fail a document on one machine and not on another.
    """

    def __init__(self) -> None:
        self._left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise DocumentError(
                "too_many_rows",
                "Too many rows differ from the label, and resemble each other, to be paired exactly in "
                f"{MAX_STEPS:,} steps. Check that the result belongs to this document, or split the document.",
            )


@contextmanager
def shallow(**values: Json) -> Iterator[None]:
    """Refuses deep nesting, so that the code inside may recurse."""
    for name, value in values.items():
        for depth, _ in enumerate(levels(value)):
            if depth > MAX_JSON_DEPTH:
                raise DocumentError(
                    "too_deep", f"The {name} is nested more than {MAX_JSON_DEPTH} levels deep. Flatten it."
                )
    try:
        yield
    except RecursionError:
        raise DocumentError("too_deep", "The document is nested too deeply to be graded. Flatten it.") from None


def levels(value: Json) -> Iterator[list[Json]]:
    """Yields a value, then its children, then theirs, without recursion."""
    level = [value]
    while level:
        yield level
        below: list[Json] = []
        for node in [node for node in level if isinstance(node, _CONTAINERS)]:
            below.extend(node.values() if isinstance(node, dict) else node)
        level = below


def count_scalars(value: Json) -> int:
    """Counts the texts, numbers and booleans in a value, at any depth."""
    return sum(node is not None and not isinstance(node, _CONTAINERS) for level in levels(value) for node in level)


def odd_schema(fault: str, fix: str) -> DocumentError:
    return DocumentError("odd_schema", f"The schema {fault}. {fix}.")


def huge_number(benchmark: str) -> DocumentError:
    return DocumentError(
        "huge_number",
        f"The label or the result holds a number too large for {benchmark}'s rules. Use strict scoring.",
    )
