import json
import math

import pytest

from parsefleet.errors import DocumentError
from parsefleet_suites.extraction.graders import docubench, longextract
from parsefleet_suites.extraction.graders.grade import Loss

ARRAY = {"type": "array", "items": {"type": "object"}}
TEXT = {"type": "string"}
SCHEMA = {
    "type": "object",
    "properties": {"n": TEXT, "r": ARRAY, "o": {"type": "object", "properties": {"x": ARRAY, "y": ARRAY}}},
}
A, B, C = {"id": "a", "q": 1}, {"id": "b", "q": 2}, {"id": "c", "q": 3}
SKIPPED = None


def near(value):
    return pytest.approx(value, abs=1e-9, rel=0)


def explained(grade):
    assert sum(loss.points for loss in grade.losses) == near(1 - grade.score)
    return grade


@pytest.mark.parametrize("system", ["claude", "docupipe_high", "gpt"])
def test_real_results_score_as_they_do_upstream(docubench_data, system):
    def read(name):
        return json.loads((docubench_data / f"{name}.json").read_bytes())

    scores = read("expected-scores")["systems"][system]["documents_nfkc"]
    rates = read("expected-longextract")["systems"][system]["documents"]
    assert len(scores) == len(rates) == 50
    for name, score in scores.items():
        document = read(f"schemas/{name}"), read(f"labels/{name}"), read(f"results/{system}/{name}")["data"]
        assert explained(docubench.grade(*document)).score == near(score), name
        grade = explained(longextract.grade(*document))
        found = {"precision": grade.precision, "recall": grade.recall, "leaf_accuracy": 100 * grade.score}
        assert found == near({rate: rates[name][rate] for rate in found}), name


@pytest.mark.parametrize(
    ("answer", "result", "in_docubench", "in_longextract"),
    [
        ("INV-001", "inv 001", 1, 1),
        ("INV-001", "INV-1", 0, 1),
        ("-1.5", "15", 1, 0),
        (-5, 5, 0, 0),
        (1000, "$1,000.00", 0, 1),
        (15, "1,5", 0, 1),
        (8.46, 8.459999999999999, 1, 0),
        (True, 1, 1, 0),
        (True, "True", 0, 1),
        (0, None, 0, 0),
        ("N/A", None, 0, 1),
        ("-", None, SKIPPED, 1),
        (math.nan, math.nan, 0, 1),
        ("$", "€", SKIPPED, 0),
        ("A+", "A-", 1, 0),
        (229, "229 [1]", 0, 1),
        ("Müller", "Muller", 0, 1),
        ("１１１", "111", 1, 1),
        ("١٢٣", "123", 0, 1),
        ("का", "की", 1, 0),
        ("か", "が", 0, 1),
        ("12345678901234567890", "12345678901234567891", 0, 1),
    ],
)
def test_one_field(answer, result, in_docubench, in_longextract):
    # A second field, always wrong, tells a skipped field from a right one.
    document = {"type": "object", "properties": {"n": TEXT, "m": TEXT}}, {"n": answer, "m": "x"}, {"n": result}
    grade = explained(docubench.grade(*document))
    assert (grade.score, grade.losses[-1].points) == ((0, 1) if in_docubench is SKIPPED else (in_docubench / 2, 0.5))
    assert explained(longextract.grade(*document)).score == in_longextract / 2


@pytest.mark.parametrize(
    ("answer", "result", "score", "precision", "recall", "leaves"),
    [
        ({"r": [A, B]}, {"r": [B, A]}, 1, 1, 1, 1),
        ({"r": [A, B]}, {"r": [A, B, B]}, 2 / 3, 2 / 3, 1, 1),
        ({"r": [A, B]}, {"r": [A, B | {"z": 7}]}, 5 / 6, 1, 1, 4 / 5),
        ({"n": "x", "r": [A, B]}, {"n": "y", "r": [A]}, 2 / 5, 1, 1 / 2, 2 / 3),
        ({"n": "x", "r": [A, B | {"q": None}]}, {"n": "x", "r": [A, B, C]}, 13 / 22, 2 / 3, 1, 4 / 5),
        ({"n": "x", "r": []}, {"n": "x", "r": [A, B]}, 1 / 3, 0, 0, 1),
        ({"n": "x"}, {"n": "x", "z": 1}, 1, 0, 0, 1 / 2),
        ({"r": ["x", "y"]}, {"r": ["y", "z", "x"]}, 2 / 3, 0, 0, 0),
        ({"r": [{"id": "a", "t": ["x", "y"]}]}, {"r": [{"id": "a", "t": ["y", "x"]}]}, 1 / 2, 1, 1, 1),
        ({"r": [A, B]}, {"r": [A | {"q": 2}, A | {"q": 3}]}, 1 / 4, 1 / 2, 1 / 2, 1 / 2),
        ({"r": [A, B]}, {"r": [A | {"q": 3}, A | {"q": 2}]}, 1 / 2, 1 / 2, 1 / 2, 1 / 2),
        ({"r": [{"k": 1}] * 3}, {"r": [{"k": 7}, {"k": 8}, {"k": 9}]}, 0, 1, 1, 0),
        ({"o": {"x": [A], "y": [B]}}, {"o": {"x": [C], "y": [B]}}, 1, 0, 0, 2 / 6),
    ],
)
def test_whole_documents(answer, result, score, precision, recall, leaves):
    assert explained(docubench.grade(SCHEMA, answer, result)).score == near(score)
    grade = explained(longextract.grade(SCHEMA, answer, result))
    assert [grade.score, grade.leaf_accuracy, grade.precision, grade.recall] == near(
        [leaves, leaves, precision, recall]
    )


def test_losses_hold_the_values_as_written():
    label = {"r": [A, {"id": "b", "q": {"net": "Two!"}}]}
    result = {"r": [{"id": "B", "q": {"net": "Three!"}, "z": 7}, A, C]}
    assert docubench.grade(SCHEMA, label, result).losses == [
        Loss("r[1].q.net", "wrong", "Two!", "Three!", near(1 / 9)),
        Loss("r[0].z", "invented", None, 7, near(1 / 9)),
        Loss("r[2]", "invented", None, C, near(1 / 3)),
    ]
    assert longextract.grade(SCHEMA, label, result).losses == [
        Loss("r[1].q.net", "wrong", "Two!", "Three!", 1 / 5),
        Loss("r[0].z", "invented", None, 7, 1 / 5),
        Loss("r[2]", "invented", None, C, 0),
    ]


def test_docubench_compares_a_nullable_object_whole():
    schema = {"type": "object", "properties": {"o": {"type": ["object", "null"], "properties": {"a": TEXT, "b": TEXT}}}}
    assert docubench.grade(schema, {"o": {"a": "x", "b": ""}}, {"o": {"a": "X"}}).score == 1
    assert docubench.grade(schema, {"o": {"a": "x", "b": None}}, {"o": {"a": "X"}}).score == 0
    assert docubench.grade(schema, {"o": {"a": math.nan}}, {"o": {"a": math.nan}}).score == 0


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "properties": {"r": {"anyOf": [ARRAY, {"type": "null"}]}}},
        {"type": "object", "properties": {"n": TEXT}, "$defs": {"rows": ARRAY}},
        {"type": "object", "properties": {"r": {"type": "array"}}},
        {"type": "object", "properties": {"n": {}, "o": {"type": "object", "properties": {}}}},
        ARRAY,
    ],
)
def test_docubench_refuses_the_schemas_that_upstream_cannot_score(schema):
    with pytest.raises(DocumentError) as raised:
        docubench.grade(schema, {}, {})
    assert raised.value.reason == "odd_schema"


@pytest.mark.parametrize(
    ("grader", "value"),
    [(docubench, 10**400), (longextract, 10**400), (longextract, "Infinity"), (longextract, "x" + "1" * 5000)],
    ids=["docubench", "integer", "infinity", "digits"],
)
def test_a_huge_number_fails_the_document(grader, value):
    with pytest.raises(DocumentError) as raised:
        grader.grade(SCHEMA, {"n": 1}, {"n": value})
    assert raised.value.reason == "huge_number"


@pytest.mark.parametrize(("rows", "score"), [(63, 1 / 2), (64, 0)])
def test_longextract_pairs_by_position_past_4000_comparisons(rows, score):
    label = [{"cell": {"id": place}, "k": "x"} for place in range(rows)]
    result = [row | {"k": "y"} for row in reversed(label)]
    assert longextract.grade(SCHEMA, {"r": label}, {"r": result}).score == score


def test_longextract_loads_answers_and_predictions():
    wrapped = {"n": {"value": {"value": "x", "confidence": 1}, "citations": []}}
    wide = dict.fromkeys(["value", "confidence", *"abcde"], 1)
    sidecars = {"r": [{"q": 1, "q_citations": [], "q_meta": {}, "z_meta": 2}]}
    assert longextract.load_answer([{"result": wrapped}]) == {"n": "x"}
    assert longextract.load_answer(wide) == wide
    assert longextract.load_prediction([wrapped], "reducto") == {"n": "x"}
    assert longextract.load_prediction([wrapped], "extend") == wrapped
    assert longextract.load_prediction([sidecars], "datalab") == {"r": [{"q": 1, "z_meta": 2}]}
    assert longextract.load_prediction(sidecars, "reducto") == sidecars
    assert longextract.load_prediction([A, B], "datalab") == [A, B]
