"""What the suite `extraction` takes for the same value. The cases are those of docs/reference/extraction-scoring.md."""

import pytest

from parsefleet_suites.extraction.graders.records import canonical
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.leniency import LabelSpellings, only_labelled

DATE = "2026-03-05"


def is_right(label, result):
    return canonical(LabelSpellings({"x": label}).respell({"x": result})["x"]) == canonical(label)


@pytest.mark.parametrize(
    ("label", "right", "wrong"),
    [
        (1200.5, ["1200.50", "$1,200.50", "1.200,50 EUR", "USD 1 200.5"], [1200.49, -1200.5, "120050", "1200.5 kg"]),
        (-38.25, ["(38.25)", "($38.25)", "38.25-", "-$38.25", "−38,25"], [38.25, "38.25", "(-38.25)"]),
        (1200, ["1,200", "1200", "1200.00", 1200.0], ["1.200", "12,00", True]),
        (0.19, ["19%"], [19]),
        (None, ["N/A", " "], [0, False, "unknown"]),
        (71, ["0071"], ["A71", "71 kg"]),
        (1, ["1"], [True, "yes"]),
        ("0071", [" 0071"], [71, "71"]),
        ("71", [71, 71.0], ["071", float("nan"), float("inf")]),
        ("1200.50", [1200.5], ["1200.5"]),
        (True, ["yes", "TRUE", "Y", 1], [False, "no", 0, 2, "maybe"]),
        (False, ["no", "0", 0], [True, "N/A"]),
        (
            DATE,
            ["5 March 2026", "Mar 5th, 2026", "05.03.26", f"{DATE}T00:00:00Z", "5-Mar-26", "5. März 2026"],
            ["March 2026"],
        ),
        (DATE, ["3/5/2026", "5/3/2026", "2026/03/05"], ["2026-05-03", "3 May 2026", "03.05.2026", "3/5/2025"]),
        ("Sept. 5, 2026", ["2026-09-05", "5 September 2026"], ["2026-05-09"]),
        ("3/5/2026", ["3/5/2026"], ["5/3/2026", "2026-05-03"]),
        (f"{DATE}T10:30:00Z", [f"{DATE} 11:30+01:00"], [f"{DATE}T10:31:00Z", DATE]),
        ("Harbour Ropes", [" HARBOUR  ropes"], ["Harbour Ropes.", "Harbour Ropes Ltd", "Härbour Ropes"]),
        ("DE89 3704 0044", ["DE8937040044"], ["DE8937040045"]),
        ("DE8937040044", ["de89 3704 0044"], []),
        ("12 34", ["1234"], ["1 234"]),
        ("1 1/2", [], ["11/2"]),
    ],
)
def test_a_value_is_right_if_it_can_mean_its_label(label, right, wrong):
    assert [result for result in right if not is_right(label, result)] == []
    assert [result for result in wrong if is_right(label, result)] == []


def test_only_labelled_fields_and_the_keys_of_maps_are_kept():
    row = {"properties": {"sku": {}, "price": {}}}
    fields = {"po": {}, "lines": {"items": row}, "taxes": {"additionalProperties": {"type": "number"}}}
    schema = {"properties": fields, "additionalProperties": True}
    result = {"po": "1", "confidence": 0.9, "lines": [{"sku": "a", "price": 2, "page": 1}], "taxes": {"VAT": 5}}
    kept = only_labelled(result, Shape(schema, [schema]), {("po",), ("lines", None, "sku")})
    assert kept == {"lines": [{"price": 2}], "taxes": {"VAT": 5}}
