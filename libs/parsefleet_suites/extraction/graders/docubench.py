"""DocuBench 0.2's score, with all its quirks."""

import heapq
import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from parsefleet.text.normalise import unicode_form
from parsefleet_suites.extraction.graders.grade import (
    FieldPath,
    Grade,
    Json,
    Loss,
    LostLeaf,
    Path,
    field_path,
    format_path,
    unpaired_leaf,
    value_at,
)
from parsefleet_suites.extraction.graders.limits import REMEMBERED_TEXTS, StepBudget, huge_number, odd_schema, shallow
from parsefleet_suites.extraction.graders.overlap import Integers, OverlapIndex, pair_identical
from parsefleet_suites.extraction.graders.shape import is_array

_NOT_WORD = re.compile(r"\W+")
_USE_STRICT = "DocuBench's rules cannot score that: use strict scoring"

Leaves = Mapping[str, Hashable]
"""A row's leaves, but for the blank ones."""

FlatRow = dict[str, tuple[Path, Json]]
"""The path and the value of each of a row's leaves."""


@dataclass(frozen=True)
class _Side:
    """The label or the result, both as written and as DocuBench compares it."""

    original: Json
    prepared: Json

    def at(self, path: Path) -> "_Side":
        return _Side(value_at(self.original, path), value_at(self.prepared, path))

    def flat_rows(self) -> list[FlatRow]:
        return list(map(_flatten, self.prepared)) if isinstance(self.prepared, list) else []


def grade(schema: Json, label: Json, result: Json) -> Grade:
    """Scores each field and each array, and takes their mean, weighted by their leaves."""
    with shallow(schema=schema, label=label, result=result):
        if not isinstance(schema, dict):
            raise odd_schema("is not an object", "Give a JSON Schema")
        # Arrays are named by their first key, and a later one takes the place of an earlier one of its name.
        arrays = {path[0]: path for path in _find_arrays(schema, ())}
        fields = list(_find_fields(schema, ()))
        if not arrays and not fields:
            raise odd_schema("has nothing to score", "Give it properties")
        expected, actual = _Side(label, _prepare(label)), _Side(result, _prepare(result))
        budget = StepBudget()
        parts = [_grade_field(path, expected.at(path), actual.at(path)) for path in fields]
        parts += [_grade_array(path, expected.at(path), actual.at(path), budget) for path in arrays.values()]
    weight = sum(part.weight for part in parts)
    if not weight:
        return Grade(1.0, [])
    losses = [replace(loss, points=loss.points / weight) for part in parts for loss in part.losses]
    return Grade(
        sum(part.score * part.weight for part in parts) / weight,
        losses,
        right={path: values for part in parts for path, values in part.right.items()},
        lost=[leaf for part in parts for leaf in part.lost],
    )


@dataclass(frozen=True)
class _Part:
    """The score of one field or array."""

    score: float
    weight: float
    losses: list[Loss]
    """Their points are in units of weight."""
    right: Mapping[FieldPath, int]
    lost: list[LostLeaf]


_NOTHING_TO_SCORE = _Part(1, 0, [], {}, [])


def _find_arrays(node: Json, path: Path | None) -> Iterator[Path]:
    """Yields the path of each array in a schema. The path is None below any keyword but `properties`."""
    if is_array(node):
        if not path:
            raise odd_schema("has an array that is not a plain property, as under anyOf or $defs", _USE_STRICT)
        if "items" not in node:
            raise odd_schema("has an array without items", _USE_STRICT)
        yield path
    elif isinstance(node, list):
        for child in node:
            yield from _find_arrays(child, None)
    elif isinstance(node, dict):
        for keyword, child in node.items():
            if keyword == "properties" and isinstance(child, dict):
                for name, field in child.items():
                    yield from _find_arrays(field, None if path is None else (*path, name))
            else:
                yield from _find_arrays(child, None)


def _find_fields(node: Json, path: Path) -> Iterator[Path]:
    """Yields the path of each value outside any array."""
    if node == {} or is_array(node):
        return
    if not isinstance(node, dict) or node.get("type") != "object":
        yield path
        return
    properties = node.get("properties", {})
    if not isinstance(properties, dict):
        raise odd_schema("has properties that are not an object", "Map each name to its schema")
    for name, field in properties.items():
        yield from _find_fields(field, (*path, name))


@lru_cache(maxsize=REMEMBERED_TEXTS)
def _prepare_text(text: str) -> str:
    # White space goes first, because it decides how a Greek sigma is lowered.
    return _NOT_WORD.sub("", "".join(unicode_form("NFKC", text).split()).lower())


def _prepare(value: Json) -> Json:
    """Normalises a value: texts lose their case and all but their letters and digits, and numbers are rounded."""
    if isinstance(value, str):
        return _prepare_text(value)
    if isinstance(value, dict):
        # A text that preparation empties keeps its key, unlike one that came empty.
        children = [(key, _prepare(child)) for key, child in value.items() if child != ""]
        return {key: child for key, child in children if child or child not in ([], {})}
    if isinstance(value, list):
        return [_prepare(child) for child in value]
    if value is None or isinstance(value, bool):
        return value
    try:
        # Containers take an object as equal to itself, so each NaN must be a new one.
        return round(float(value), 6) if value == value else float("nan")
    except OverflowError:
        raise huge_number("DocuBench") from None


def _is_blank(value: Json) -> bool:
    return not value and not isinstance(value, bool | float)


def _flatten(row: Json) -> FlatRow:
    """Returns the leaves that are not blank, by dotted key. Where two keys read alike, the later one wins."""
    leaves: FlatRow = {}

    def add(node: dict[str, Json], prefix: str, path: Path) -> None:
        for key, child in node.items():
            if isinstance(child, dict):
                add(child, f"{prefix}{key}.", (*path, key))
            elif _is_blank(child):
                leaves.pop(prefix + key, None)
            else:
                leaves[prefix + key] = (*path, key), child

    if isinstance(row, dict):
        add(row, "", ())
    elif not _is_blank(row):
        leaves["_val"] = (), row
    return leaves


def _comparable_rows(rows: Sequence[FlatRow]) -> list[Leaves]:
    return [{key: _comparable(leaf, path) for key, (path, leaf) in row.items()} for row in rows]


def _comparable(leaf: Json, path: Path) -> Hashable:
    return json.dumps(leaf, sort_keys=True) if path and isinstance(leaf, list) else _freeze(leaf)


def _freeze(value: Json) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_freeze, value))
    if isinstance(value, dict):
        return frozenset((key, _freeze(child)) for key, child in value.items())
    scalar: Hashable = value
    return scalar


def _kind(in_label: bool, in_result: bool) -> Literal["wrong", "missing", "invented"]:
    if not in_label:
        return "invented"
    return "wrong" if in_result else "missing"


def _grade_field(path: Path, expected: _Side, actual: _Side) -> _Part:
    in_label, in_result = not _is_blank(expected.prepared), not _is_blank(actual.prepared)
    if not in_label and not in_result:
        return _NOTHING_TO_SCORE
    if expected.prepared == actual.prepared:
        return _Part(1, 1, [], {field_path(path): 1}, [])
    leaf = LostLeaf(path, _kind(in_label, in_result), expected.original, actual.original, 1)
    return _Part(0, 1, [_as_loss(leaf)], {}, [leaf])


def _grade_array(path: Path, expected: _Side, actual: _Side, budget: StepBudget) -> _Part:
    """Pairs the rows, and scores each pair by its share of equal leaves. An unpaired row scores 0."""
    flat_label, flat_result = expected.flat_rows(), actual.flat_rows()
    label, result = _comparable_rows(flat_label), _comparable_rows(flat_result)
    length = max(len(label), len(result))
    if not length:
        return _NOTHING_TO_SCORE
    row_weight = sum(max(1, len(row)) for row in label) / len(label) if label else 1
    partners = dict(_pair_greedily(label, result, budget))
    similarity, losses = 0.0, []
    matched: list[Path] = []
    lost: list[LostLeaf] = []
    for place, row in enumerate(label):
        partner, wanted = partners.get(place), flat_label[place]
        if partner is None:
            losses.append(Loss(format_path((*path, place)), "missing", expected.original[place], None, row_weight))
            lost += _unpaired_leaves((*path, place), "missing", expected.original[place], wanted, row_weight)
        elif row == result[partner]:
            similarity += 1
            matched += [inner for inner, _ in wanted.values()]
        else:
            other, found = result[partner], flat_result[partner]
            keys = {**row, **other}
            unequal = [key for key in keys if row.get(key) != other.get(key)]
            similarity += (len(keys) - len(unequal)) / len(keys)
            matched += [inner for key, (inner, _) in wanted.items() if row[key] == other.get(key)]
            for key in unequal:
                label_path, result_path = (wanted.get(key) or found[key])[0], (found.get(key) or wanted[key])[0]
                leaf = LostLeaf(
                    (*path, place, *label_path) if key in row else (*path, partner, *result_path),
                    _kind(key in row, key in other),
                    value_at(expected.original[place], label_path),
                    value_at(actual.original[partner], result_path),
                    row_weight / len(keys),
                )
                lost.append(leaf)
                losses.append(_as_loss(leaf))
    for place in sorted(set(range(len(result))).difference(partners.values())):
        losses.append(Loss(format_path((*path, place)), "invented", None, actual.original[place], row_weight))
        lost += _unpaired_leaves((*path, place), "invented", actual.original[place], flat_result[place], row_weight)
    right = {field_path((*path, 0, *inner)): values for inner, values in Counter(matched).items()}
    return _Part(similarity / length, length * row_weight, losses, right, lost)


def _as_loss(leaf: LostLeaf) -> Loss:
    return Loss(format_path(leaf.path), leaf.kind, leaf.expected, leaf.actual, leaf.weight)


def _unpaired_leaves(
    at: Path, kind: Literal["missing", "invented"], row: Json, flat: FlatRow, weight: float
) -> list[LostLeaf]:
    """Shares a row's weight among its leaves. A blank row is one leaf."""
    paths = [path for path, _ in flat.values()] or [()]
    return [unpaired_leaf(at + path, kind, value_at(row, path), weight / len(paths)) for path in paths]


def _pair_greedily(label: Sequence[Leaves], result: Sequence[Leaves], budget: StepBudget) -> list[tuple[int, int]]:
    """Pairs rows as DocuBench does: by falling similarity, then by label index, then by result index.

    Sorting all pairs takes quadratic memory. A label row's best free partner can only get worse as rows are taken,
    so a heap of each row's last known best yields the same pairs in the same order.
    """
    pairs, label_rest, result_rest = pair_identical(
        (frozenset(row.items()) for row in label), [frozenset(row.items()) for row in result]
    )
    if not label_rest or not result_rest:
        return pairs
    partners = _Partners([result[place] for place in result_rest], budget)
    # No similarity is above 1, and no partner is known yet.
    heap: list[tuple[float, int, int | None]] = [(-1.0, row, None) for row in label_rest]
    unlike = []
    while heap and partners.left:
        _, row, partner = heapq.heappop(heap)
        if partner is not None and partners.free[partner]:
            partners.take(partner)
            pairs.append((row, result_rest[partner]))
        elif best := partners.best(label[row]):
            heapq.heappush(heap, (-best[0], row, best[1]))
        else:
            unlike.append(row)
    still_free = (result_rest[place] for place in np.flatnonzero(partners.free))
    return [*pairs, *zip(sorted(unlike), still_free, strict=False)]


class _Partners:
    """The result's rows that are not yet paired."""

    def __init__(self, rows: Sequence[Leaves], budget: StepBudget) -> None:
        self.free = np.ones(len(rows), np.int8)
        self.left = len(rows)
        self._budget = budget
        self._leaves = OverlapIndex([row.items() for row in rows], budget)
        self._sizes = np.array([len(row) for row in rows])
        # Most rows of a table fill the same keys.
        self._shared_keys = lru_cache(maxsize=256)(OverlapIndex(rows, budget).shared)

    def take(self, place: int) -> None:
        self.free[place] = 0
        self.left -= 1

    def best(self, row: Leaves) -> tuple[float, int] | None:
        """The highest similarity to a free row and the first row that has it, unless it is 0."""
        equal = self._leaves.shared(row.items())
        equal *= self.free
        first = int(equal.argmax())
        most = int(equal[first])
        if not most:
            return None
        shared_keys: Integers = self._shared_keys(frozenset(row))
        keys = len(row) + int(self._sizes[first]) - int(shared_keys[first])
        if keys == len(row):  # No row has more equal leaves, and none has fewer keys to divide them by.
            return most / keys, first
        rivals = np.flatnonzero(equal >= -(-most * len(row) // keys))
        self._budget.spend(15 + len(rivals) // 100)
        similarity = equal[rivals] / (self._sizes[rivals] + len(row) - shared_keys[rivals])
        winner = similarity.argmax()
        return float(similarity[winner]), int(rivals[winner])
