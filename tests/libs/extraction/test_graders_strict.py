import contextlib
import json
import math
import random
import urllib.request

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsefleet.errors import DocumentError
from parsefleet_suites.extraction.graders import docubench, longextract, strict
from parsefleet_suites.extraction.graders.grade import Loss

A, B, C = {"id": "a", "q": 1}, {"id": "b", "q": 2}, {"id": "c", "q": 3}
NUMBER = {"type": "number"}

scalars = st.sampled_from([None, "", "a", "b", 0, 1, 1.0, True, math.nan, math.inf, 10**400, "\ud800"])
cells = scalars | st.lists(scalars | st.dictionaries(st.sampled_from("ab"), scalars), max_size=3)
documents = st.fixed_dictionaries(
    {"r": st.lists(st.dictionaries(st.sampled_from("abc"), cells, min_size=1), max_size=5), "n": cells}
)
quick = settings(max_examples=20)


def rates(label, result, schema=None):
    grade = strict.grade(schema or {}, label, result)
    assert sum(loss.points for loss in grade.losses) == pytest.approx(1 - grade.score, abs=1e-9)
    return grade.score, grade.precision, grade.recall, grade.leaf_accuracy


def shuffled(value, chance):
    if isinstance(value, dict):
        return {key: shuffled(value[key], chance) for key in chance.sample(list(value), len(value))}
    return [shuffled(row, chance) for row in chance.sample(value, len(value))] if isinstance(value, list) else value


def corruptions(value):
    """Each way to replace one scalar by something that no label holds."""
    if isinstance(value, dict):
        return [value | {key: spoiled} for key, child in value.items() for spoiled in corruptions(child)]
    if isinstance(value, list):
        return [[*value[:at], bad, *value[at + 1 :]] for at, row in enumerate(value) for bad in corruptions(row)]
    return ["junk"]


@quick
@given(documents, documents, st.integers())
def test_order_changes_nothing_and_the_label_scores_one(label, result, seed):
    chance = random.Random(seed)
    assert rates(shuffled(label, chance), shuffled(result, chance)) == rates(label, result)
    assert rates(label, shuffled(label, chance)) == (1, 1, 1, 1)


@quick
@given(documents, documents)
def test_a_corrupted_leaf_never_raises_the_score(label, result):
    score = rates(label, result)[0]
    assert all(rates(label, spoiled)[0] <= score for spoiled in corruptions(result))
    assert all(rates(label, spoiled)[0] < 1 for spoiled in corruptions(label))


def test_every_real_label_scores_one_and_is_valid(docubench_data):
    files = sorted((docubench_data / "labels").glob("*.json"))
    assert len(files) == 50
    for place, file in enumerate(files):
        label = json.loads(file.read_bytes())
        # Checking a schema takes longer than grading does, so only some are used.
        schema = {} if place % 5 else json.loads((docubench_data / "schemas" / file.name).read_bytes())
        grade = strict.grade(schema, label, shuffled(label, random.Random(1)))
        assert (grade.score, grade.precision, grade.recall, grade.schema_valid, grade.losses) == (1, 1, 1, True, [])


def test_values_that_are_the_same():
    for one, other in [
        ("INV 001", "inv001\n"),
        ("１１１", "111"),
        ("é", "E\u0301"),
        ("Straße", "STRASSE"),
        ("it’s −5", "it's -5"),
        ("\u200fשלום", "שלום"),
        ("1½", "1 1/2"),
        (1, 1.0),
        (8.46, 8.459999999999999),
        (0.1, 10 - 9.9),
        (3, 2.9999999999999996),
        (" ", None),
        ([], {}),
    ]:
        assert rates({"n": one}, {"n": other})[0] == 1, one


def test_values_that_differ():
    for one, other in [
        ("-1.5", "15"),
        ("1.5", "15"),
        ("1,5", "15"),
        ("1 1/2", "11/2"),
        ("10²", "102"),
        (-5, 5),
        ("$", "€"),
        ("<5", ">5"),
        ("A+", "A-"),
        ("INV-001", "INV-1"),
        ("का", "की"),
        ("か", "が"),
        ("Müller", "Muller"),
        ("12345678901234567890", "12345678901234567891"),
        (12345678901234567890, 12345678901234567891),
        (12345678901234.56, 12345678901234.57),
        (1e-7, 2e-7),
        (1000, "1000"),
        (True, 1),
        (0, None),
        ("N/A", None),
    ]:
        assert rates({"n": one}, {"n": other})[0] == 0, one


@pytest.mark.parametrize(
    ("label", "result", "expected"),
    [
        ({"r": [A, B]}, {"r": [A, B, B]}, (8 / 10, 2 / 3, 1, 1)),
        ({"r": [A, B]}, {"r": [A, B, {}]}, (8 / 9, 2 / 3, 1, 1)),
        ({"n": "x", "r": []}, {"n": "x", "r": [A, B]}, (2 / 6, 0, 1, 1)),
        ({"n": "x"}, {"n": "x", "z": 1}, (2 / 3, 1, 1, 1)),
        ({"r": ["x", "y"]}, {"r": ["y", "z", "x"]}, (4 / 5, 2 / 3, 1, 1)),
        ({"r": [A, B]}, {"r": [A | {"q": 2}, A | {"q": 3}]}, (1 / 2, 1, 1, 1 / 2)),
        ({"r": [{"k": 1}] * 3}, {"r": [{"k": 7}, {"k": 8}, {"k": 9}]}, (0, 0, 0, 0)),
        ({"r": [A | {"unit": "kg"}]}, {"r": [B | {"unit": "kg"}]}, (1 / 3, 0, 0, 1 / 3)),
        ({"o": {"x": [A], "y": [B]}}, {"o": {"x": [C], "y": [B]}}, (1 / 2, 1 / 2, 1 / 2, 1 / 2)),
        ({"r": [{"t": [A, B]}]}, {"r": [{"t": [A | {"q": 2}, B | {"q": 1}]}]}, (1 / 2, 1, 1, 1 / 2)),
        ({"r": [A]}, None, (0, 0, 0, 0)),
        ([A, B], [B], (2 / 3, 1, 1 / 2, 1 / 2)),
    ],
)
def test_whole_documents(label, result, expected):
    assert rates(label, result) == expected


def test_losses_hold_the_values_as_written():
    schema = {"properties": {"r": {"items": {"properties": {"q": NUMBER}}}}}
    grade = strict.grade(schema, {"a.b": "X", "r": [A, B, C]}, {"r": [{"id": "B", "q": "Two", "z": 7}, A]})
    assert [loss for loss in grade.losses if loss.points or loss.kind == "invalid"] == [
        Loss('["a.b"]', "missing", "X", None, 1 / 12),
        Loss("r[1].q", "wrong", 2, "Two", 2 / 12),
        Loss("r[0].z", "invented", None, 7, 1 / 12),
        Loss("r[2]", "missing", C, None, 2 / 12),
        Loss("r[0].q", "invalid", NUMBER, "Two", 0),
    ]


def test_references_and_alternatives_are_followed():
    children = {"anyOf": [{"type": "array", "items": {"$ref": "#"}}, {"type": "null"}]}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"point": {"prefixItems": [NUMBER, NUMBER]}},
        "properties": {"at": {"allOf": [{"$ref": "#/$defs/point"}]}, "children": children},
    }
    label = {"children": [{"at": [1, 2]}, {"at": [3, 4]}]}
    assert rates(label, {"children": [{"at": [3, 4]}, {"at": [2, 1]}]}, schema)[0] == 1 / 2
    losses = strict.grade(schema, label, {"children": [{"at": [1, "2"]}]}).losses
    assert [loss.path for loss in losses if loss.kind == "invalid"] == ["children[0].at[1]"]


BRANCHING = {str(depth): {"anyOf": [{"$ref": f"#/$defs/{depth + 1}"}] * 2} for depth in range(40)} | {"40": False}


@pytest.mark.parametrize(
    ("field", "value", "valid"),
    [
        (NUMBER, None, True),
        (NUMBER, True, False),
        ({"items": NUMBER}, [None], False),
        ({"required": ["a"]}, {}, False),
        ({"required": ["a"], "properties": {"a": {"enum": [1]}}}, {"a": None}, True),
        ({"additionalProperties": False}, {"a": 1}, False),
        ({"items": {"properties": {"a": {"enum": [1]}}}}, [{"a": 1}, {"a": True}], False),
        ({"anyOf": [{"type": "object", "properties": {"a": NUMBER}}, NUMBER]}, {"a": None}, True),
        ({"oneOf": [{"properties": {"a": NUMBER}}, {"properties": {"a": {"type": "null"}}}]}, {"a": None}, True),
        ({"oneOf": [NUMBER, {"type": "integer"}]}, 1, False),
        ({"multipleOf": 0.01}, 19.99, True),
        ({"multipleOf": 0.01}, math.inf, False),
        ({"uniqueItems": True}, [A, B, A], False),
        ({"uniqueItems": True}, [1, True], True),
        ({"items": [NUMBER]}, ["x"], False),
        ({"pattern": r"\d{2}"}, "a12\ud800", True),
        ({"pattern": "^(a+)+$"}, "a" * 60 + "b", False),
        ({"patternProperties": {"^(a+)+$": {}}, "additionalProperties": False}, {"a" * 60 + "b": 1}, False),
        ({"pattern": "(?=a)"}, "a", None),
        ({"required": "a"}, {}, None),
        ({"$ref": "#/properties/n"}, 1, None),
        ({"$ref": "#/nowhere"}, 1, None),
    ],
)
def test_validation(field, value, valid):
    grade = strict.grade({"properties": {"n": field}}, {"n": value}, {"n": value})
    assert (grade.score, grade.schema_valid, bool(grade.losses)) == (1, valid, valid is False)


def test_references_that_branch_are_given_up():
    assert strict.grade({"$defs": BRANCHING, "$ref": "#/$defs/0"}, 1, 1).schema_valid is None


def test_alternatives_that_double_the_work_are_given_up():
    schema = NUMBER
    for _ in range(30):
        schema = {"oneOf": [schema]}
    assert strict.grade(schema | {"$schema": "http://json-schema.org/draft-07/schema#"}, "a", "a").schema_valid is None


def test_a_remote_reference_is_not_fetched(monkeypatch):
    requests = []
    monkeypatch.setattr(urllib.request, "urlopen", requests.append)
    assert strict.grade({"$ref": "https://schemas.invalid/a.json"}, A, A).schema_valid is None
    assert not requests


@pytest.mark.parametrize("grader", [docubench, longextract, strict])
def test_odd_input_is_graded_or_refused(grader):
    schema = {"type": "object", "properties": {"r": {"type": "array", "items": {}}}}
    odd = [None, "\ud800", math.nan, [[]], {"r": 1}, {"r": [10**400, [math.inf]]}, {"properties": 1, "type": [{}]}]
    for one in odd:
        for inputs in [(one, A, A), *((schema, one, other) for other in odd)]:
            with contextlib.suppress(DocumentError):
                assert 0 <= grader.grade(*inputs).score <= 1

    def nest(depth, value):
        return value if depth < 2 else {"r": [nest(depth - 2, value), {"z": value}]}

    assert grader.grade(schema, nest(98, 1), nest(98, 2)).score == 0
    with pytest.raises(DocumentError) as raised:
        grader.grade(schema, A, nest(100, 1))
    assert raised.value.reason == "too_deep"
