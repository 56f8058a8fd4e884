import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsefleet.model.models import Models
from parsefleet.units import JudgeUnit
from parsefleet.v1.judge_pb2 import AnswerKey
from parsefleet.v1.records_pb2 import Allowance
from parsefleet_judge.model_judge import judge_prompt, read_verdicts
from parsefleet_judge.service import ROLE


def reply(*entries):
    return json.dumps(
        {"verdicts": [{"id": one[0], "bucket": one[1]} if isinstance(one, tuple) else one for one in entries]}
    )


@pytest.mark.parametrize(
    ("text", "buckets"),
    [
        (reply(("a", "correct"), ("b", " Stale ")), {"a": "correct", "b": "stale"}),
        (f'Here {{you}} go: {{"note": 1}}\n```json\n{reply(("a", "fused"))}\n```\n{{}}', {"a": "fused"}),
        (reply(("a", "other")) + reply(("a", "correct")), {"a": "other"}),
        (reply(("a", "right"), ("z", "correct"), "b", None, ("b", "other")), {"b": "other"}),
        (reply(("a", "correct"), ("a", "stale"), ("b", "fused"), ("b", "fused")), {"b": "fused"}),
        (reply(("a", "correct"), ("a", "right")), {}),
        (reply(("a", "unscored"), ("b", ["correct"])), {}),
        (reply(("a", "correct"))[:-3], {}),
        ('{"verdicts": "correct"}', {}),
        ("All of them are correct.", {}),
    ],
)
def test_a_verdict_is_never_guessed(text, buckets):
    assert {id_: verdict.bucket for id_, verdict in read_verdicts(text, {"a", "b"}).items()} == buckets


def test_the_reason_is_cut():
    assert read_verdicts(reply({"id": "a", "bucket": "other", "why": "x" * 500}), {"a"})["a"].why == "x" * 200


def test_the_prompt_is_the_same_whatever_order_the_answers_came_in():
    key = AnswerKey(question="Q?", answer="45", answer_detail="Because.", match_correct=["PLANTED"], match_stale=["30"])
    answers = {f"{number:032x}"[::-1]: f"answer   {number}" for number in range(1, 10)} | {"f" * 32: "x" * 5000}
    prompt = judge_prompt(key, answers)
    assert prompt == judge_prompt(key, dict(reversed(answers.items())))
    items = json.loads(prompt.own.rpartition("Answers:\n")[2])
    assert [item["id"] for item in items] != sorted(item["id"] for item in items)
    assert {item["answer"] for item in items} >= {"answer 1", "x" * 4000}
    assert "PLANTED" not in prompt.own
    assert all(part in prompt.own for part in ("Q?", "45", "Because.", "30", "(none given)"))


@pytest.fixture
def models():
    return Models(ROLE)


@given(st.lists(st.text(), min_size=1, max_size=20), st.lists(st.text()), st.text())
def test_the_drivers_worst_case_always_covers_the_prompt(models, answers, phrases, detail):
    model, key = models.describe("gpt-6-sol"), AnswerKey(question="Q?", answer_detail=detail, match_stale=phrases)
    prompt = judge_prompt(key, {f"{number:032x}": answer for number, answer in enumerate(answers)})
    allowance = Allowance(usd=JudgeUnit(key, ()).worst_usd(model, answers))
    models.check_allowance(model, [prompt], allowance)  # Raises if it does not.
    assert allowance.usd >= (prompt.size_bytes * 2.5 + model.max_output_tokens * 10) / 1e6
