"""LongExtractBench's grade, with all its quirks. The score is its leaf accuracy, from 0 to 1."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import Literal

from parsefleet.errors import DocumentError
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
)
from parsefleet_suites.extraction.graders.limits import REMEMBERED_TEXTS, StepBudget, huge_number, odd_schema, shallow
from parsefleet_suites.extraction.graders.overlap import pair_identical
from parsefleet_suites.extraction.graders.shape import is_array

# The look-behind changes no match. Without it a long run of spaces takes quadratic time.
_FOOTNOTE = re.compile(r"(?<!\s)\s*\[\s*(?:\d{1,2}|[a-z])\s*\]")
_PLAIN = str.maketrans("μ‘’“”–—", "u''\"\"--")
_NO_VALUE = frozenset({"..", "...", "-", "--", "n/a", "na", "none", "null", ""})
_SEPARATORS = re.compile(r"[\s,.-]+")
_DIGITS = re.compile(r"\d+")

_MAX_WRAPPER_KEYS = 6
_NO_LEAVES = "at least one leaf to compare: LongExtractBench scores 0 without any"

JsonRow = dict[str, Json]
JsonRows = dict[int, JsonRow]
"""The objects of a list, by their place in it."""

_MIN_FILLED = 0.8
_MIN_DISTINCT = 0.5
_MIN_UNIQUE = 0.95
_MAX_KEY_FIELDS = 4
_MAX_COMPARISONS = 4000


class CanonicalTexts:
    """Gives the text by which LongExtractBench compares a value.

    Remembers each text, since choosing a key, pairing and comparing all ask for it.
    """

    def __init__(self) -> None:
        self._known: dict[str, str] = {}

    def __call__(self, value: Json) -> str:
        if isinstance(value, str) and value in self._known:  # Most calls end here.
            return self._known[value]
        if not value and (value is None or isinstance(value, list | dict)):
            return ""
        try:
            text = str(value)
            if text not in self._known:
                self._known[text] = _canonical(text)
        except (OverflowError, ValueError):  # An infinity, or more digits than Python will convert.
            raise huge_number("LongExtractBench") from None
        return self._known[text]


@lru_cache(maxsize=REMEMBERED_TEXTS)
def _canonical(text: str) -> str:
    """Reads a text as a number if it is one, and else drops its case, accents, separators and leading zeros."""
    text = text.strip().lower()
    if not text.isascii():
        letters = (letter for letter in unicode_form("NFKD", text) if not unicodedata.combining(letter))
        text = "".join(letters).translate(_PLAIN)
    if "[" in text:
        text = _FOOTNOTE.sub("", text)
    try:
        number = float(text.replace(",", "").replace("$", "").replace("%", ""))
    except ValueError:
        number = math.nan
    if not math.isnan(number):
        return str(int(number)) if number == int(number) else repr(number)
    if text in _NO_VALUE:
        return ""
    return _DIGITS.sub(lambda digits: str(int(digits[0])), _SEPARATORS.sub("", text))


def load_answer(value: Json) -> Json:
    """Returns the label in an answer file, without its citations."""
    with shallow(label=value):
        answer = _collapse(_unwrap(value))
    return answer.get("result", answer) if isinstance(answer, dict) else answer


def load_prediction(value: Json, system: str) -> Json:
    """Returns the prediction in a file's `result`, without a vendor's citations. It may not be an object."""
    with shallow(result=value):
        prediction = _collapse(_unwrap(value) if system == "reducto" else value)
        return _drop_sidecars(prediction) if system == "datalab" else prediction


def _unwrap(value: Json) -> Json:
    """Replaces each `{"value": ..., "citations": ...}` by its value."""
    if isinstance(value, list):
        return [_unwrap(child) for child in value]
    if not isinstance(value, dict):
        return value
    if len(value) <= _MAX_WRAPPER_KEYS and "value" in value and ("citations" in value or "confidence" in value):
        return _unwrap(value["value"])
    return {key: _unwrap(child) for key, child in value.items()}


def _collapse(value: Json) -> Json:
    """Returns the object in a list of one object, and any other value as it is."""
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else value


def _drop_sidecars(value: Json) -> Json:
    """Removes the keys NAME_citations and NAME_meta that Datalab puts beside NAME."""
    if isinstance(value, list):
        return [_drop_sidecars(child) for child in value]
    if not isinstance(value, dict):
        return value
    sidecars = {key + suffix for key in value for suffix in ("_citations", "_meta")}
    return {key: _drop_sidecars(child) for key, child in value.items() if key not in sidecars}


def grade(schema: Json, label: Json, result: Json) -> Grade:
    """Scores the leaves of paired rows and of other fields. Unpaired top-level rows lower only precision and recall."""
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
                label_rows += len(_rows_of(expected))
                result_rows += len(_rows_of(actual))
                paired += tally.add_rows(expected, actual, (key,), (key,), count_unpaired=False)
            else:
                tally.add(expected, actual, (key,), (key,))
    matched = tally.right.total()
    total = matched + len(tally.lost)
    if total:
        losses = [replace(loss, points=loss.points / total) for loss in tally.losses]
    else:
        losses = [Loss(format_path(()), "missing", _NO_LEAVES, None, 1.0), *tally.losses]
    accuracy = _share(matched, total)
    precision, recall = _share(paired, result_rows), _share(paired, label_rows)
    return Grade(accuracy, losses, precision, recall, accuracy, right=tally.right, lost=tally.lost)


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
        self.right = Counter[FieldPath]()
        self.lost: list[LostLeaf] = []
        self.losses: list[Loss] = []
        self._text = CanonicalTexts()
        self._budget = StepBudget()
        # Rows are compared to pair them and again to count them, which would double the work at each level.
        self._pairs: dict[tuple[int, int], dict[int, int]] = {}

    def add(self, expected: Json, actual: Json, in_label: Path, in_result: Path) -> None:
        if isinstance(expected, dict) or isinstance(actual, dict):
            expected, actual = _as_object(expected), _as_object(actual)
            for key in {**expected, **actual}:
                self.add(expected.get(key), actual.get(key), (*in_label, key), (*in_result, key))
        elif isinstance(expected, list) or isinstance(actual, list):
            if _rows_of(expected) or _rows_of(actual):
                self.add_rows(expected, actual, in_label, in_result, count_unpaired=True)
            else:
                self._add_scalars(_as_list(expected), _as_list(actual), in_label, in_result)
        elif expected is None and actual is None:
            return
        elif self._text(expected) == self._text(actual):
            self.right[field_path(in_label)] += 1
        elif expected is None:
            self._lose(in_result, "invented", expected, actual)
        else:
            self._lose(in_label, "missing" if actual is None else "wrong", expected, actual)

    def add_rows(self, expected: Json, actual: Json, in_label: Path, in_result: Path, *, count_unpaired: bool) -> int:
        """Pairs two lists' rows and counts their leaves. Returns the number of pairs."""
        pairs = self._pair(expected, actual)
        for place, row in _rows_of(expected).items():
            if place in pairs:
                self.add(row, actual[pairs[place]], (*in_label, place), (*in_result, pairs[place]))
            else:
                self._lose_row((*in_label, place), "missing", row, count_unpaired)
        taken = set(pairs.values())
        for place, row in _rows_of(actual).items():
            if place not in taken:
                self._lose_row((*in_result, place), "invented", row, count_unpaired)
        return len(pairs)

    def _add_scalars(self, expected: list[Json], actual: list[Json], in_label: Path, in_result: Path) -> None:
        pairs, missing, invented = pair_identical(map(self._text, expected), [self._text(value) for value in actual])
        if pairs:
            self.right[(*field_path(in_label), None)] += len(pairs)
        for wanted, found in zip_longest(missing, invented):
            if wanted is None:
                self._lose((*in_result, found), "invented", None, actual[found])
            elif found is None:
                self._lose((*in_label, wanted), "missing", expected[wanted], None)
            else:
                self._lose((*in_label, wanted), "wrong", expected[wanted], actual[found])

    def _lose(self, path: Path, kind: Literal["wrong", "missing", "invented"], expected: Json, actual: Json) -> None:
        self.lost.append(LostLeaf(path, kind, expected, actual, 1))
        self.losses.append(Loss(format_path(path), kind, expected, actual, 1))

    def _lose_row(self, path: Path, kind: Literal["missing", "invented"], row: JsonRow, counts: bool) -> None:
        leaves = [unpaired_leaf(at, kind, value) for at, value in _scalars(row, path)] if counts else []
        self.lost += leaves
        expected, actual = (row, None) if kind == "missing" else (None, row)
        self.losses.append(Loss(format_path(path), kind, expected, actual, len(leaves)))

    def _pair(self, expected: Json, actual: Json) -> dict[int, int]:
        answer, predicted = _rows_of(expected), _rows_of(actual)
        if not answer or not predicted:
            return {}
        lists = id(expected), id(actual)
        if lists not in self._pairs:
            self._budget.spend(60 + 3 * sum(map(len, (*answer.values(), *predicted.values()))))
            self._pairs[lists] = _pair_rows(answer, predicted, self._text, self._count_matches)
        return self._pairs[lists]

    def _count_matches(self, expected: JsonRow, actual: JsonRow) -> int:
        """What `add` would add to `matched`."""
        keys = {**expected, **actual}
        self._budget.spend(1 + len(keys))
        matches = 0
        for key in keys:
            wanted, found = expected.get(key), actual.get(key)
            if isinstance(wanted, dict) or isinstance(found, dict):
                matches += self._count_matches(_as_object(wanted), _as_object(found))
            elif isinstance(wanted, list) or isinstance(found, list):
                matches += self._count_list_matches(_as_list(wanted), _as_list(found))
            elif (wanted is not None or found is not None) and self._text(wanted) == self._text(found):
                matches += 1
        return matches

    def _count_list_matches(self, expected: list[Json], actual: list[Json]) -> int:
        self._budget.spend(5 + len(expected) + len(actual))
        if _rows_of(expected) or _rows_of(actual):
            pairs = self._pair(expected, actual)
            return sum(self._count_matches(expected[wanted], actual[found]) for wanted, found in pairs.items())
        return (Counter(map(self._text, expected)) & Counter(map(self._text, actual))).total()


def _scalars(value: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    """Yields the texts, numbers and booleans in a value, each with its path."""
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _scalars(child, (*path, step))
    elif value is not None:
        yield path, value


def _as_object(value: Json) -> JsonRow:
    return value if isinstance(value, dict) else {}


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _rows_of(value: Json) -> JsonRows:
    return {place: row for place, row in enumerate(value) if isinstance(row, dict)} if isinstance(value, list) else {}


def _pair_rows(
    answer: JsonRows, predicted: JsonRows, text: CanonicalTexts, matched_leaves: Callable[[JsonRow, JsonRow], int]
) -> dict[int, int]:
    """Returns the predicted row of each answer row that has one.

    Rows are paired by a key that is inferred, and then within each group of rows that share a key.
    """
    if not answer or not predicted:
        return {}
    key = _choose_key(list(answer.values()), list(predicted.values()), text)
    groups: defaultdict[tuple[str, ...], tuple[JsonRows, JsonRows]] = defaultdict(lambda: ({}, {}))
    for side, rows in enumerate((answer, predicted)):
        for place, row in rows.items():
            groups[tuple(text(row.get(field)) for field in key)][side][place] = row
    pairs: dict[int, int] = {}
    for answer_group, predicted_group in groups.values():
        if len(answer_group) == len(predicted_group) == 1:
            pairs.update(zip(answer_group, predicted_group, strict=True))
        elif answer_group and predicted_group:
            pairs.update(_pair_group(answer_group, predicted_group, text, matched_leaves))
    return pairs


def _choose_key(answer: Sequence[JsonRow], predicted: Sequence[JsonRow], text: CanonicalTexts) -> list[str]:
    """Returns the fields that best tell the answer's rows apart: one if it can, else up to four, else none."""
    scalar = {
        field for row in (*answer, *predicted) for field, value in row.items() if not isinstance(value, dict | list)
    }
    texts = [{field: text(value) for field, value in row.items() if field in scalar} for row in answer]
    filled = Counter([field for row in texts for field, value in row.items() if value])
    columns = {
        field: [row.get(field, "") for row in texts]
        for field in sorted(filled)
        if filled[field] / len(answer) >= _MIN_FILLED
    }
    values = {field: set(column) - {""} for field, column in columns.items()}

    def distinct(fields: Sequence[str]) -> int:
        return len(set(zip(*(columns[field] for field in fields), strict=True)))

    qualified = {field: distinct([field]) for field in columns if len(values[field]) / filled[field] >= _MIN_DISTINCT}
    if qualified:
        most = max(qualified.values())
        tied = [field for field, count in qualified.items() if count == most]
        return [max(tied, key=lambda field: sum(text(row.get(field)) in values[field] for row in predicted))]
    key: list[str] = []
    while len(key) < min(_MAX_KEY_FIELDS, len(columns)):
        key.append(max((field for field in columns if field not in key), key=lambda field: distinct([*key, field])))
        if distinct(key) / len(answer) >= _MIN_UNIQUE:
            return key
    return []


def _pair_group(
    answer: JsonRows, predicted: JsonRows, text: CanonicalTexts, matched_leaves: Callable[[JsonRow, JsonRow], int]
) -> dict[int, int]:
    """Pairs identical rows, and then the rest greedily, or by position if they are too many to compare."""
    by_signature: defaultdict[Hashable, list[int]] = defaultdict(list)
    for place, row in answer.items():
        by_signature[_signature(row, text)].append(place)
    pairs, predicted_rest = {}, []
    for place, row in predicted.items():
        if twins := by_signature.get(_signature(row, text)):
            pairs[twins.pop()] = place
        else:
            predicted_rest.append(place)
    free = [place for places in by_signature.values() for place in places]
    if len(predicted_rest) * len(free) > _MAX_COMPARISONS:
        return pairs | dict(zip(free, predicted_rest, strict=False))
    for place in predicted_rest[: len(free)]:
        matches = [matched_leaves(answer[candidate], predicted[place]) for candidate in free]
        pairs[free.pop(matches.index(max(matches)))] = place
    return pairs


def _signature(value: Json, text: CanonicalTexts) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _signature(child, text)) for key, child in value.items())
    if isinstance(value, list):
        return (frozenset(Counter(_signature(child, text) for child in value).items()),)
    return text(value)
