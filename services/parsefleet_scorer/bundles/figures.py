"""Holds a published report against one that is built again. A later release may add fields, and reword sentences."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from parsefleet.extracted import Json

_NAMES = ("id", "arm", "lane", "higher", "lower", "location")
_EXPLANATIONS = ("summary", "notices", "message", "status_message", "evidence", "found", "math_renderer")


@dataclass(frozen=True)
class Mismatch:
    path: str
    published: Json
    rebuilt: Json
    is_wording: bool


def mismatches(published: Json, rebuilt: Json, path: str = "", key: str = "") -> Iterator[Mismatch]:
    if key in _EXPLANATIONS and not (key == "summary" and isinstance(published, dict)):
        if published != rebuilt:
            yield Mismatch(path, published, rebuilt, True)
    elif isinstance(published, dict) and isinstance(rebuilt, dict):
        for name, value in published.items():
            yield from mismatches(value, rebuilt.get(name, "nothing"), f"{path}.{name}".lstrip("."), name)
    elif isinstance(published, list) and isinstance(rebuilt, list):
        if len(published) != len(rebuilt):
            yield Mismatch(path, f"{len(published):,} entries", f"{len(rebuilt):,}", False)
            return
        for index, pair in enumerate(zip(published, rebuilt, strict=True)):
            yield from mismatches(pair[0], pair[1], f"{path}[{index}]", key)
    elif not _is_same(published, rebuilt):
        sentences = all(isinstance(one, str) and " " in one for one in (published, rebuilt))
        yield Mismatch(path, published, rebuilt, sentences and key not in _NAMES)


def _is_same(published: Json, rebuilt: Json) -> bool:
    """Another machine's mathematics can differ in the last digits."""
    if isinstance(published, float) and isinstance(rebuilt, float):
        return math.isclose(published, rebuilt, rel_tol=1e-9, abs_tol=1e-12)
    return bool(published == rebuilt)
