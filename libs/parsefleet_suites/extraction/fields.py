"""Adds up what the graders found of each value, by the field of the schema that it belongs to."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from parsefleet import identity
from parsefleet.formats.json_values import Json
from parsefleet_suites.extraction.dataset import Entry
from parsefleet_suites.extraction.graders.grade import FieldPath, LostLeaf, Path, field_path, format_path, format_step
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.grading import Graded, shown_value
from parsefleet_suites.suite import FieldScore, LostValue

_REMARKS = ("description", "$comment")
_MAX_NAME_CHARS = 80
_SAMPLE_SIZE = 100
# For a result that scores 0 with no value to blame, as when LongExtractBench finds nothing to compare.
_WHOLE_DOCUMENT = LostLeaf((), "missing", None, None, 1)


class _Field(NamedTuple):
    name: str
    in_schema: bool


class _Loss(NamedTuple):
    document: str
    result: Graded
    leaf: LostLeaf
    points: float
    """What it took from its document's score."""


class _SchemaTotals:
    """Each arm's values in the documents that share a schema."""

    def __init__(self, schema: Json) -> None:
        self.entries: list[Entry] = []
        self._schema = schema
        self._field_at = cache(partial(_field_at, Shape(schema, [schema])))
        self._right: dict[str, Counter[FieldPath]] = defaultdict(Counter)
        self._lost: dict[tuple[str, _Field], list[_Loss]] = defaultdict(list)

    def add(self, arm: str, document: str, scored: Sequence[Graded]) -> None:
        """Adds an arm's repeats on one document, whose score is their mean."""
        for result in scored:
            if result.grade:
                self._right[arm].update(result.grade.right)
            if result.score is None or result.score == 1:
                continue
            lost = result.lost or [_WHOLE_DOCUMENT]
            scale = (1 - result.score) / len(scored) / math.fsum(leaf.weight for leaf in lost)
            for leaf in lost:
                field = self._field_at(field_path(leaf.path))
                self._lost[arm, field].append(_Loss(document, result, leaf, leaf.weight * scale))

    def name(self) -> str:
        """The schema's title, or else what it is for."""
        title = self._schema.get("title") if isinstance(self._schema, dict) else None
        if isinstance(title, str) and title.strip():
            return title[:_MAX_NAME_CHARS].encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
        first, *others = self.entries
        return (first.name or first.id)[:_MAX_NAME_CHARS] + (f" and {len(others):,} more" if others else "")

    def scores(self, name: str | None, scored_documents: Mapping[str, int]) -> Iterator[FieldScore]:
        right = Counter[tuple[str, _Field]]()
        for arm, by_path in self._right.items():
            for path, values in by_path.items():
                right[arm, self._field_at(path)] += values
        for arm, field in sorted({*right, *self._lost}):
            lost = self._lost.get((arm, field), [])
            kinds = [loss.leaf.kind for loss in lost]
            yield FieldScore(
                arm=arm,
                schema=name,
                field=field.name,
                in_schema=field.in_schema,
                right=right[arm, field],
                wrong=kinds.count("wrong"),
                missing=kinds.count("missing"),
                invented=kinds.count("invented"),
                points_lost=math.fsum([loss.points for loss in lost]) / scored_documents[arm],
                lost=_sample(lost) if lost else [],
            )


class FieldTotals:
    """Takes each document's graded results, and gives each arm's figures on each field."""

    def __init__(self) -> None:
        self._by_content: dict[str, _SchemaTotals] = {}
        self._by_file: dict[str, _SchemaTotals] = {}
        self._scored_documents = Counter[str]()

    def add(self, entry: Entry, schema_sha256: str, schema: Json, by_arm: Mapping[str, Sequence[Graded]]) -> None:
        """Adds every arm's repeats on one document. What has no score is left out, as it is of the arm's score."""
        if schema_sha256 not in self._by_file:
            content = _content_id(schema) or schema_sha256
            self._by_file[schema_sha256] = self._by_content.setdefault(content, _SchemaTotals(schema))
        totals = self._by_file[schema_sha256]
        totals.entries.append(entry)
        for arm, results in by_arm.items():
            if scored := [result for result in results if result.score is not None]:
                self._scored_documents[arm] += 1
                totals.add(arm, entry.id, scored)

    def scores(self) -> list[FieldScore]:
        """Returns each arm's figures on each field in which its results or their labels have a value."""
        schemas = list(self._by_content.values())
        names = Counter(totals.name() for totals in schemas)
        scores: list[FieldScore] = []
        for totals in schemas:
            name = totals.name() if names[totals.name()] == 1 else f"{totals.name()} ({totals.entries[0].id})"
            scores += totals.scores(name if len(schemas) > 1 else None, self._scored_documents)
        return scores


def _content_id(schema: Json) -> str | None:
    """The same for schemas that differ only in layout and remarks. None if it is nested too deeply to read."""

    def without_remarks(node: Json) -> Json:
        if isinstance(node, list):
            return [without_remarks(child) for child in node]
        if not isinstance(node, dict):
            return node
        # A property may be called `description` too, but its value is not a text.
        kept = (key for key, child in node.items() if key not in _REMARKS or not isinstance(child, str))
        return {key: without_remarks(node[key]) for key in kept}

    try:
        return identity.digest(without_remarks(schema))
    except RecursionError:
        return None


def _field_at(shape: Shape, path: FieldPath) -> _Field:
    """Names a path as `items[].price`. Keys that the schema does not name are all `*`, so no result can add a field."""
    name, in_schema = "", bool(path)
    for depth, step in enumerate(path):
        if depth:
            shape = shape.child(path[depth - 1])
        if step is None and (not shape.types or "array" in shape.types):
            name += "[]"
        elif step is not None and step in shape.named_keys:
            name += format_step(step)
        else:
            name += ".*"
            if shape.child(step).is_empty:
                in_schema = False
                break
    return _Field(name.removeprefix(".") or "$", in_schema)


def _sample(lost: Sequence[_Loss]) -> list[LostValue]:
    """Returns some lost values from as many documents as it can. One that several repeats lost is listed once."""
    places: dict[str, dict[Path, list[_Loss]]] = defaultdict(lambda: defaultdict(list))
    for loss in lost:
        places[loss.document][loss.leaf.path].append(loss)
    documents = list(islice(places.values(), _SAMPLE_SIZE))
    in_turns = filter(None, chain.from_iterable(zip_longest(*(paths.values() for paths in documents))))
    by_document: dict[str, Counter[LostValue]] = defaultdict(Counter)
    for losses in islice(in_turns, _SAMPLE_SIZE):
        by_document[losses[0].document].update(map(_lost_value, losses))
    return [
        value if repeats == 1 else replace(value, repeats=repeats)
        for values in by_document.values()
        for value, repeats in values.items()
    ]


def _lost_value(loss: _Loss) -> LostValue:
    path, kind, expected, actual, _ = loss.leaf
    return LostValue(
        document=loss.document,
        path=format_path(path),
        kind=kind,
        expected=None if expected is None else shown_value(expected),
        actual=None if actual is None else shown_value(actual),
        failure=loss.result.failure.reason if loss.result.failure else None,
    )
