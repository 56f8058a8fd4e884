"""LongExtractBench's pairing of rows: by a key that it infers, then within each group of rows that share a key."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from parsefleet_suites.extraction.graders.grade import Json
from parsefleet_suites.extraction.graders.longextract_text import CanonicalTexts

Row = dict[str, Json]
Rows = dict[int, Row]
"""The objects of a list, by their place in it."""

_MIN_FILLED = 0.8
_MIN_DISTINCT = 0.5
_MIN_UNIQUE = 0.95
_MAX_KEY_FIELDS = 4
_MAX_COMPARISONS = 4000


def rows_of(value: Json) -> Rows:
    return {place: row for place, row in enumerate(value) if isinstance(row, dict)} if isinstance(value, list) else {}


def pair_rows(
    answer: Rows, predicted: Rows, text: CanonicalTexts, matched_leaves: Callable[[Row, Row], int]
) -> dict[int, int]:
    """The predicted row of each answer row that has one."""
    if not answer or not predicted:
        return {}
    key = _choose_key(list(answer.values()), list(predicted.values()), text)
    groups: defaultdict[tuple[str, ...], tuple[Rows, Rows]] = defaultdict(lambda: ({}, {}))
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


def _choose_key(answer: Sequence[Row], predicted: Sequence[Row], text: CanonicalTexts) -> list[str]:
    scalar = {
        field for row in (*answer, *predicted) for field, value in row.items() if not isinstance(value, dict | list)
    }
    filled = Counter(field for row in answer for field, value in row.items() if field in scalar and text(value))
    columns = {
        field: [text(row.get(field)) for row in answer]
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
    answer: Rows, predicted: Rows, text: CanonicalTexts, matched_leaves: Callable[[Row, Row], int]
) -> dict[int, int]:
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
