"""Compares a published report with one that is built again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from parsefleet.formats.json_values import Json

_NAMES = ("id", "arm", "lane", "higher", "lower", "location", "schema", "field")
_SENTENCES = ("summary", "notices")
# These can quote the machine: what it lacks, its KaTeX, and what its secret settings made it mask.
_DETAILS = ("message", "error", "evidence", "found", "math_renderer")
_NOTHING = "nothing"


@dataclass(frozen=True)
class Mismatch:
    path: str
    published: Json
    rebuilt: Json
    kind: Literal["figure", "wording", "added", "detail"]
    """Another release may differ in wording and lack fields that were added. Another machine may differ in details."""


def mismatches(published: Json, rebuilt: Json, path: str = "", key: str = "") -> Iterator[Mismatch]:
    """Yields every difference between two JSON values. `path` and `key` say where in the report they are."""
    if isinstance(published, dict) and isinstance(rebuilt, dict):
        for name in published | rebuilt:
            inner = f"{path}.{name}".lstrip(".")
            if name not in rebuilt:
                yield Mismatch(inner, published[name], _NOTHING, "figure")
            elif name not in published:
                yield Mismatch(inner, _NOTHING, rebuilt[name], "figure" if name in ("cases", "score") else "added")
            else:
                yield from mismatches(published[name], rebuilt[name], inner, name)
    elif isinstance(published, list) and isinstance(rebuilt, list):
        if len(published) != len(rebuilt):
            sizes = f"{len(published):,} entries", f"{len(rebuilt):,}"
            yield Mismatch(path, *sizes, "wording" if key in _SENTENCES else "figure")
            return
        for index, pair in enumerate(zip(published, rebuilt, strict=True)):
            yield from mismatches(pair[0], pair[1], f"{path}[{index}]", key)
    elif not _is_same(published, rebuilt):
        pair = published, rebuilt
        if key in _DETAILS and all(isinstance(value, str) for value in pair):
            yield Mismatch(path, *pair, "detail")
        else:
            sentences = key not in _NAMES and all(isinstance(value, str) and " " in value for value in pair)
            yield Mismatch(path, *pair, "wording" if sentences else "figure")


def _is_same(published: Json, rebuilt: Json) -> bool:
    """Whether two values are equal, but for the last digits, in which another machine's arithmetic can differ."""
    if isinstance(published, float) and isinstance(rebuilt, float):
        return math.isclose(published, rebuilt, rel_tol=1e-9, abs_tol=1e-12)
    return bool(published == rebuilt)
