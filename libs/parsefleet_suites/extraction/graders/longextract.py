"""LongExtractBench's grade, with all its quirks. The score is its leaf accuracy, from 0 to 1."""

from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import Literal

from parsefleet.errors import DocumentError
from parsefleet_suites.extraction.graders.grade import Grade, Json, Loss
from parsefleet_suites.extraction.graders.limits import Effort, levels, odd_schema, shallow
from parsefleet_suites.extraction.graders.longextract_rows import Row, pair_rows, rows_of
from parsefleet_suites.extraction.graders.longextract_text import CanonicalTexts
from parsefleet_suites.extraction.graders.overlap import pair_identical
from parsefleet_suites.extraction.graders.paths import Path, spell
from parsefleet_suites.extraction.graders.shape import is_array

_MAX_WRAPPER_KEYS = 6
_NO_LEAVES = "at least one leaf to compare: LongExtractBench scores 0 without any"


def load_answer(value: Json) -> Json:
    """The label in an answer file."""
    with shallow(label=value):
        answer = _collapse(_unwrap(value))
    return answer.get("result", answer) if isinstance(answer, dict) else answer


def load_prediction(value: Json, system: str) -> Json:
    """The prediction in a file's `result`. It may not be an object."""
    with shallow(result=value):
        prediction = _collapse(_unwrap(value) if system == "reducto" else value)
        return _drop_sidecars(prediction) if system == "datalab" else prediction


def _unwrap(value: Json) -> Json:
    if isinstance(value, list):
        return [_unwrap(child) for child in value]
    if not isinstance(value, dict):
        return value
    if len(value) <= _MAX_WRAPPER_KEYS and "value" in value and ("citations" in value or "confidence" in value):
        return _unwrap(value["value"])
    return {key: _unwrap(child) for key, child in value.items()}


def _collapse(value: Json) -> Json:
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else value


def _drop_sidecars(value: Json) -> Json:
    if isinstance(value, list):
        return [_drop_sidecars(child) for child in value]
    if not isinstance(value, dict):
        return value
    sidecars = {key + suffix for key in value for suffix in ("_citations", "_meta")}
    return {key: _drop_sidecars(child) for key, child in value.items() if key not in sidecars}


def grade(schema: Json, label: Json, result: Json) -> Grade:
    row_arrays = _row_arrays(schema)
    for name, value in (("label", label), ("result", result)):
        if not isinstance(value, dict):
            raise DocumentError(
                f"odd_{name}", f"The {name} is not an object, which LongExtractBench's rules need. Use strict scoring."
            )
    tally = _Tally()
    label_rows = result_rows = paired = 0
    with shallow(label=label, result=result):
        for key in {**label, **result}:
            expected, actual = label.get(key), result.get(key)
            if key in row_arrays:
                label_rows += len(rows_of(expected))
                result_rows += len(rows_of(actual))
                paired += tally.add_rows(expected, actual, (key,), (key,), count_unpaired=False)
            else:
                tally.add(expected, actual, (key,), (key,))
    total = tally.matched + tally.lost
    if total:
        losses = [replace(loss, points=loss.points / total) for loss in tally.losses]
    else:
        losses = [Loss(spell(()), "missing", _NO_LEAVES, None, 1.0), *tally.losses]
    accuracy = _share(tally.matched, total)
    return Grade(accuracy, losses, _share(paired, result_rows), _share(paired, label_rows), accuracy)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _row_arrays(schema: Json) -> set[str]:
    properties = schema.get("properties", {}) if isinstance(schema, dict) else None
    if not isinstance(properties, dict):
        raise odd_schema("is not an object, or its properties are not", "Give a JSON Schema")
    return {name for name, field in properties.items() if is_array(field)}


class _Tally:
    """Counts leaves, and notes each loss with its points in leaves."""

    def __init__(self) -> None:
        self.matched = 0
        self.lost = 0
        self.losses: list[Loss] = []
        self._text = CanonicalTexts()
        self._effort = Effort()
        # Rows are compared to pair them and again to count them, which would double the work at each level.
        self._pairs: dict[tuple[int, int], dict[int, int]] = {}

    def add(self, expected: Json, actual: Json, in_label: Path, in_result: Path) -> None:
        if isinstance(expected, dict) or isinstance(actual, dict):
            expected, actual = _as_object(expected), _as_object(actual)
            for key in {**expected, **actual}:
                self.add(expected.get(key), actual.get(key), (*in_label, key), (*in_result, key))
        elif isinstance(expected, list) or isinstance(actual, list):
            if rows_of(expected) or rows_of(actual):
                self.add_rows(expected, actual, in_label, in_result, count_unpaired=True)
            else:
                self._add_scalars(_as_list(expected), _as_list(actual), in_label, in_result)
        elif expected is None and actual is None:
            return
        elif self._text(expected) == self._text(actual):
            self.matched += 1
        elif expected is None:
            self._lose(in_result, "invented", expected, actual, 1)
        else:
            self._lose(in_label, "missing" if actual is None else "wrong", expected, actual, 1)

    def add_rows(self, expected: Json, actual: Json, in_label: Path, in_result: Path, *, count_unpaired: bool) -> int:
        """Returns the number of pairs."""
        pairs = self._pair(expected, actual)
        for place, row in rows_of(expected).items():
            if place in pairs:
                self.add(row, actual[pairs[place]], (*in_label, place), (*in_result, pairs[place]))
            else:
                self._lose((*in_label, place), "missing", row, None, _count_scalars(row) if count_unpaired else 0)
        taken = set(pairs.values())
        for place, row in rows_of(actual).items():
            if place not in taken:
                self._lose((*in_result, place), "invented", None, row, _count_scalars(row) if count_unpaired else 0)
        return len(pairs)

    def _add_scalars(self, expected: list[Json], actual: list[Json], in_label: Path, in_result: Path) -> None:
        pairs, missing, invented = pair_identical(map(self._text, expected), [self._text(value) for value in actual])
        self.matched += len(pairs)
        for wanted, found in zip_longest(missing, invented):
            if wanted is None:
                self._lose((*in_result, found), "invented", None, actual[found], 1)
            elif found is None:
                self._lose((*in_label, wanted), "missing", expected[wanted], None, 1)
            else:
                self._lose((*in_label, wanted), "wrong", expected[wanted], actual[found], 1)

    def _lose(
        self, path: Path, kind: Literal["wrong", "missing", "invented"], expected: Json, actual: Json, leaves: int
    ) -> None:
        self.lost += leaves
        self.losses.append(Loss(spell(path), kind, expected, actual, leaves))

    def _pair(self, expected: Json, actual: Json) -> dict[int, int]:
        answer, predicted = rows_of(expected), rows_of(actual)
        if not answer or not predicted:
            return {}
        lists = id(expected), id(actual)
        if lists not in self._pairs:
            self._effort.spend(60 + 3 * sum(map(len, (*answer.values(), *predicted.values()))))
            self._pairs[lists] = pair_rows(answer, predicted, self._text, self._count_matches)
        return self._pairs[lists]

    def _count_matches(self, expected: Row, actual: Row) -> int:
        """What `add` would add to `matched`."""
        keys = {**expected, **actual}
        self._effort.spend(1 + len(keys))
        matches = 0
        for key in keys:
            wanted, found = expected.get(key), actual.get(key)
            if isinstance(wanted, dict) or isinstance(found, dict):
                matches += self._count_matches(_as_object(wanted), _as_object(found))
            elif isinstance(wanted, list) or isinstance(found, list):
                matches += self._count_list_matches(_as_list(wanted), _as_list(found))
            elif wanted is not None or found is not None:
                matches += self._text(wanted) == self._text(found)
        return matches

    def _count_list_matches(self, expected: list[Json], actual: list[Json]) -> int:
        self._effort.spend(5 + len(expected) + len(actual))
        if rows_of(expected) or rows_of(actual):
            pairs = self._pair(expected, actual)
            return sum(self._count_matches(expected[wanted], actual[found]) for wanted, found in pairs.items())
        return (Counter(map(self._text, expected)) & Counter(map(self._text, actual))).total()


def _as_object(value: Json) -> Row:
    return value if isinstance(value, dict) else {}


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _count_scalars(row: Row) -> int:
    return sum(value is not None and not isinstance(value, dict | list) for level in levels(row) for value in level)
