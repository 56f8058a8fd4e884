"""A document or a row as strict scoring sees it: canonical leaves, and arrays of further records."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from parsefleet.text.normalise import normalise
from parsefleet_suites.extraction.graders.grade import Json, Path
from parsefleet_suites.extraction.graders.limits import REMEMBERED_TEXTS
from parsefleet_suites.extraction.graders.shape import Shape

Leaf = tuple[Path, Hashable]

# A row with nothing in it is still a row, so padding an array is not free.
_BLANK_ROW: Leaf = ((), None)
_NO_ARRAYS = -1

_SIGNIFICANT_DIGITS = 12
_MIN_DECIMALS = 4

_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<!\d) | (?!-?\d)")

# In Python true equals 1, and NaN does not equal itself.
_TRUE, _FALSE, _NAN = ("true",), ("false",), ("nan",)


@dataclass(slots=True)
class Record:
    """A document or one row of an array."""

    source: Json
    leaves: frozenset[Leaf]
    """Those outside any array."""
    arrays: dict[Path, list["Record"]]
    size: int
    """All its leaves, those of its arrays too."""
    identity: int
    """The same for records that differ only in the order of their keys and rows."""
    arrays_identity: int
    """Likewise for its arrays alone."""

    def tokens(self) -> frozenset[Hashable]:
        """Returns a token for each leaf. Two records share at least as many tokens as they can match leaves."""
        if not self.arrays:
            return self.leaves
        nested = Counter(self._nested_leaves())
        return self.leaves | {(*leaf, repeat) for leaf, count in nested.items() for repeat in range(count)}

    def is_flat(self) -> bool:
        """Whether each row of its arrays is one leaf.

        Between flat records, shared tokens are exactly the matched leaves.
        """
        return all(row.size == 1 for rows in self.arrays.values() for row in rows)

    def _nested_leaves(self) -> Iterator[tuple[tuple[Path, ...], Leaf]]:
        for path, rows in self.arrays.items():
            for row in rows:
                yield from (((path,), leaf) for leaf in row.leaves)
                if row.arrays:
                    yield from (((path, *below), leaf) for below, leaf in row._nested_leaves())


class RecordReader:
    """Reads JSON values as records. Identities can be compared among the records of one reader."""

    def __init__(self) -> None:
        self._identities: dict[Hashable, int] = {}

    def read(self, value: Json, shape: Shape, *, is_row: bool = False) -> Record:
        leaves: list[Leaf] = []
        arrays: dict[Path, list[Record]] = {}
        self._collect(value, shape, (), leaves, arrays)
        if is_row and not leaves and not arrays:
            leaves.append(_BLANK_ROW)
        own = frozenset(leaves)
        if not arrays:
            return Record(value, own, arrays, len(own), self._identify(own), _NO_ARRAYS)
        size = len(own) + sum(row.size for rows in arrays.values() for row in rows)
        nested = self._identify(tuple(sorted(self._identify_array(*array) for array in arrays.items())))
        return Record(value, own, arrays, size, self._identify((own, nested)), nested)

    def _identify_array(self, path: Path, rows: list[Record]) -> int:
        return self._identify((path, *sorted(row.identity for row in rows)))

    def _identify(self, content: Hashable) -> int:
        return self._identities.setdefault(content, len(self._identities))

    def _collect(
        self, value: Json, shape: Shape, path: Path, leaves: list[Leaf], arrays: dict[Path, list[Record]]
    ) -> None:
        if isinstance(value, dict):
            for key, child in value.items():
                self._collect(child, shape.child(key), (*path, key), leaves, arrays)
        elif not isinstance(value, list):
            if (form := canonical(value)) is not None:
                leaves.append((path, form))
        elif shape.is_tuple:
            for place, child in enumerate(value):
                self._collect(child, shape.child(place), (*path, place), leaves, arrays)
        elif value:
            arrays[path] = [self.read(row, shape.child(None), is_row=True) for row in value]


def canonical(value: Json) -> Hashable | None:
    """Returns the form in which strict scoring compares a scalar. With one form each, equality is transitive.

    Null, and a text with nothing to see, give None.
    """
    if isinstance(value, str):
        return _text(value) or None
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    if isinstance(value, float):
        return _number(value)
    exact: int | None = value
    return exact


@lru_cache(maxsize=REMEMBERED_TEXTS)
def _text(text: str) -> str:
    text = " ".join(normalise(text).split())
    return _SPACE_OUTSIDE_NUMBERS.sub("", text) if " " in text else text


def _number(number: float) -> Hashable:
    if math.isnan(number):
        return _NAN
    if math.isinf(number) or number.is_integer():
        return number
    whole_digits = math.floor(math.log10(abs(number))) + 1
    return round(number, max(_MIN_DECIMALS, _SIGNIFICANT_DIGITS - whole_digits))
