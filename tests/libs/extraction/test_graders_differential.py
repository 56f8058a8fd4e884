"""The graders against a direct reading of the rules, on tables of few values, where ties abound."""

import copy
import math
import os
import random

import pytest

from benchmarks import extraction_baseline as baseline
from benchmarks.extraction_scoring import BASELINES, GRADERS, make
from parsefleet.errors import DocumentError
from parsefleet_suites.extraction.graders import assignment, docubench, limits, longextract, pairing, strict

SEEDS = range(int(os.environ.get("GRADER_SEEDS", "40")))
ARRAY = {"type": "array", "items": {}}
SCHEMA = {"type": "object", "properties": {"r": ARRAY, "n": {"type": "string"}}}
ODD = [None, "", "-", "N/A", "a", "A ", "é [1]", "$1", 1.0, -0.0, True, False, math.nan, [], {}, [None], {"x": ""}]


def document(seed):
    chance = random.Random(seed)
    values, oddity, nesting = chance.choice([2, 3, 12]), chance.choice([0, 0.1, 0.5]), chance.choice([0, 0, 0.25])
    columns = ["a", "b", "c", "a.a", "e"][: chance.randint(1, 5)]

    def cell(depth):
        if depth < 2 and chance.random() < nesting:
            return chance.choice([row, table, table])(depth + 1)
        return copy.deepcopy(chance.choice(ODD)) if chance.random() < oddity else chance.randrange(values)

    def row(depth):
        return {column: cell(depth) for column in columns[: 2 if depth else None] if chance.random() > oddity / 2}

    def table(depth):
        length = chance.randrange(4 if depth else 14)
        return [cell(depth + 1) if chance.random() < oddity / 2 else row(depth) for _ in range(length)]

    label = {"r": table(0), "n": cell(0)}
    near_copies = [kept | {"a": cell(0)} for kept in label["r"] if isinstance(kept, dict) and chance.random() < 0.4]
    return SCHEMA, label, {"r": table(0) + near_copies, "n": cell(0)}


def checked(grader, inputs):
    before = repr(inputs)
    grade = grader.grade(*inputs)
    assert repr(inputs) == before
    assert sum(loss.points for loss in grade.losses) == pytest.approx(1 - grade.score, abs=1e-9)
    check_counts(grader, grade)
    return grade


def check_counts(grader, grade):
    """The values that a grade counts as right and lost give its score."""
    right, wrong = sum(grade.right.values()), sum(leaf.kind == "wrong" for leaf in grade.lost)
    if grader is docubench:  # Each field and each array has a weight of its own, but lost values share what it lost.
        shares = [leaf.weight / sum(leaf.weight for leaf in grade.lost) for leaf in grade.lost]
        for name in {leaf.path[0] for leaf in grade.lost}:
            by_value = sum(share for share, leaf in zip(shares, grade.lost, strict=True) if leaf.path[0] == name)
            by_loss = sum(loss.points for loss in grade.losses if loss.path.startswith(name))
            assert by_value * (1 - grade.score) == pytest.approx(by_loss)
        assert bool(grade.lost) == (grade.score < 1)
    elif right or grade.lost:
        expected = right / (right + len(grade.lost))
        assert grade.score == pytest.approx(
            2 * right / (2 * right + len(grade.lost) + wrong) if grader is strict else expected
        )


def test_docubench():
    for seed in SEEDS:
        inputs = document(seed)
        assert checked(docubench, inputs).score == pytest.approx(baseline.docubench(*inputs), abs=1e-12), seed


def test_longextract():
    for seed in SEEDS:
        inputs = document(seed)
        grade = checked(longextract, inputs)
        assert (grade.score, grade.precision, grade.recall) == baseline.longextract(*inputs), seed


def test_strict_by_either_solver(monkeypatch):
    for seed in SEEDS:
        inputs = document(seed)
        grade = checked(strict, inputs)
        assert grade.score == baseline.strict(*inputs), seed
        with monkeypatch.context() as patch:
            patch.setattr(pairing, "_MAX_TABLE", 0)
            patch.setattr(assignment, "_MAX_REMEMBERED_COLUMNS", [5, 1000][seed % 2])
            large = checked(strict, inputs)
        assert (large.score, large.precision, large.recall) == (grade.score, grade.precision, grade.recall), seed


@pytest.mark.parametrize("grader", GRADERS)
def test_a_table_long_enough_to_have_rare_values(grader):
    inputs = make("sparse-wrong-column", 70)
    assert GRADERS[grader](*inputs).score == pytest.approx(BASELINES[grader](*inputs), abs=1e-12)


@pytest.mark.parametrize("grader", GRADERS)
def test_rows_wider_than_a_byte_can_count(grader, monkeypatch):
    monkeypatch.setattr(pairing, "_MAX_TABLE", 0)
    for width in (31, 32, 127, 128, 256):
        row = {str(column): 0 for column in range(width)}
        label = [row | {"x": 1}, row | {"0": 1}, {"0": 0}]
        inputs = SCHEMA, {"r": label}, {"r": [row, row | {"1": 1, "2": 1}, {"1": 0}]}
        assert GRADERS[grader](*inputs).score == pytest.approx(BASELINES[grader](*inputs), abs=1e-12)


@pytest.mark.parametrize("grader", GRADERS)
def test_too_much_work_fails_the_document(grader, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 500)
    with pytest.raises(DocumentError, match="in 500 steps") as raised:
        GRADERS[grader](*make("all-unrelated", 40))
    assert raised.value.reason == "too_many_rows"
