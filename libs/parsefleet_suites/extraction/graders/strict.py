"""One score for both benchmarks: twice the matched leaves, over the label's leaves plus the result's.

Only the numerator depends on how rows are paired, and the pairing makes it as large as it can be. So no order matters,
the label scores 1, and spoiling a leaf cannot help.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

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
from parsefleet_suites.extraction.graders.limits import StepBudget, odd_schema, shallow
from parsefleet_suites.extraction.graders.pairing import is_match, pair_optimally
from parsefleet_suites.extraction.graders.records import Record, RecordReader
from parsefleet_suites.extraction.graders.shape import Shape


def grade(schema: Json, label: Json, result: Json, prepare: Callable[[Json], Json] | None = None) -> Grade:
    """Scores a result by the F1 of its leaves, and checks it against its schema.

    `prepare` changes the result that is scored, and not the one that is checked.
    """
    from parsefleet_suites.extraction.graders.validation import violations  # jsonschema is slow to import.

    if not isinstance(schema, dict):
        raise odd_schema("is not an object", "Give a JSON Schema")
    with shallow(schema=schema, label=label, result=result):
        reader, shape = RecordReader(), Shape(schema, [schema])
        expected, actual = reader.read(label, shape), reader.read(prepare(result) if prepare else result, shape)
        leaves = expected.size + actual.size
        tally = _Tally(leaves)
        matched_rows = tally.add(expected, actual, (), (), outermost=True)
        invalid = violations(schema, result)
        right = _count_by_field([expected], ())
    right -= Counter(field_path(leaf.path) for leaf in tally.lost if leaf.kind != "invented")
    matched = right.total()
    label_rows, result_rows = (sum(map(len, record.arrays.values())) for record in (expected, actual))
    return Grade(
        score=2 * matched / leaves if leaves else 1.0,
        losses=[*tally.losses, *(invalid or ())],
        # Giving no rows is precise only where there are none.
        precision=matched_rows / result_rows if result_rows else float(not label_rows),
        recall=matched_rows / label_rows if label_rows else 1.0,
        leaf_accuracy=matched / expected.size if expected.size else 1.0,
        schema_valid=None if invalid is None else not invalid,
        right=right,
        lost=tally.lost,
    )


class _Tally:
    """Notes every leaf of either side that has no match."""

    def __init__(self, leaves: int) -> None:
        self.lost: list[LostLeaf] = []
        self.losses: list[Loss] = []
        self._leaves = leaves
        self._budget = StepBudget()

    def add(self, expected: Record, actual: Record, in_label: Path, in_result: Path, *, outermost: bool = False) -> int:
        """Compares two records. Returns the number of matched rows in the records' own arrays."""
        missing = {path for path, _ in expected.leaves - actual.leaves}
        invented = {path for path, _ in actual.leaves - expected.leaves}
        for path in sorted(missing | invented, key=_path_order):
            wanted, found = value_at(expected.source, path), value_at(actual.source, path)
            if path not in missing:
                self._lose_leaf(LostLeaf((*in_result, *path), "invented", wanted, found, 1))
            elif path not in invented:
                self._lose_leaf(LostLeaf((*in_label, *path), "missing", wanted, found, 1))
            else:
                self._lose_leaf(LostLeaf((*in_label, *path), "wrong", wanted, found, 2))
        if expected.arrays_identity == actual.arrays_identity:
            return sum(map(len, expected.arrays.values()))
        matched_rows = 0
        for path in sorted({**expected.arrays, **actual.arrays}, key=_path_order):
            label, result = expected.arrays.get(path, []), actual.arrays.get(path, [])
            matched_rows += self._add_rows(label, result, (*in_label, *path), (*in_result, *path), outermost)
        return matched_rows

    def _add_rows(
        self, label: list[Record], result: list[Record], in_label: Path, in_result: Path, outermost: bool
    ) -> int:
        pairs = {pair.label: pair for pair in pair_optimally(label, result, self._budget)}
        matched_rows = 0
        for place, row in enumerate(label):
            if place not in pairs:
                self._lose((*in_label, place), "missing", row.source, None, row.size)
                self.lost += _unpaired_leaves(row, (*in_label, place), "missing")
                continue
            _, partner, leaves = pairs[place]
            other = result[partner]
            if is_match(leaves, row, other):
                matched_rows += 1
            elif outermost:  # Its leaves carry the points. These two say why precision and recall fell.
                self._lose((*in_label, place), "missing", row.source, None, 0)
                self._lose((*in_result, partner), "invented", None, other.source, 0)
            if row.identity != other.identity:
                self.add(row, other, (*in_label, place), (*in_result, partner))
        taken = {pair.result for pair in pairs.values()}
        for place, row in enumerate(result):
            if place not in taken:
                self._lose((*in_result, place), "invented", None, row.source, row.size)
                self.lost += _unpaired_leaves(row, (*in_result, place), "invented")
        return matched_rows

    def _lose_leaf(self, leaf: LostLeaf) -> None:
        self.lost.append(leaf)
        self._lose(*leaf)

    def _lose(
        self, path: Path, kind: Literal["wrong", "missing", "invented"], expected: Json, actual: Json, leaves: float
    ) -> None:
        self.losses.append(Loss(format_path(path), kind, expected, actual, leaves / self._leaves))


def _count_by_field(records: list[Record], prefix: FieldPath) -> Counter[FieldPath]:
    """Counts the leaves of records that are all at one field, such as the rows of an array."""
    counts = Counter[FieldPath]()
    for path, leaves in Counter([path for record in records for path, _ in record.leaves]).items():
        counts[prefix + field_path(path)] += leaves
    arrays = defaultdict[Path, list[Record]](list)
    for record in records:
        for path, rows in record.arrays.items():
            arrays[path] += rows
    for path, rows in arrays.items():
        counts.update(_count_by_field(rows, (*prefix, *field_path(path), None)))
    return counts


def _unpaired_leaves(row: Record, at: Path, kind: Literal["missing", "invented"]) -> Iterator[LostLeaf]:
    for path, _ in row.leaves:
        yield unpaired_leaf(at + path, kind, value_at(row.source, path))
    for path, rows in row.arrays.items():
        for place, inner in enumerate(rows):
            yield from _unpaired_leaves(inner, (*at, *path, place), kind)


def _path_order(path: Path) -> list[tuple[bool, str | int]]:
    return [(isinstance(step, str), step) for step in path]
