"""Model calls under a cap, with a stand-in that keeps its own bill."""

import asyncio
import contextlib
import time

import pytest

from parsefleet.errors import CapReachedError, InputError, UnavailableError
from parsefleet.model.ledger import CappedCalls, Ledger
from parsefleet.model.models import Models, Role
from parsefleet.model.wire import Prompt
from tests.support.model_standin import error
from tests.support.standin import DROP

WORST_USD = 0.000115  # Of a prompt of 8 bytes, with 100 tokens out.


@pytest.fixture
def ask(model, tmp_path):
    """Asks prompts all at once, as a new command would. Returns the replies, the problem, and the spend."""
    model.intercept = lambda call: "Yes."

    async def ask_all(prompts, cap, output_tokens):
        models = Models(Role("model", "read", None, "", {}, output_tokens, service="reader"))
        with contextlib.closing(Ledger(tmp_path / "calls.jsonl")) as ledger:
            calls, described = CappedCalls(models, ledger, cap), models.describe("gpt-6-luna")
            replies = await asyncio.gather(*(calls.ask(described, Prompt("", f"prompt{n:02}")) for n in prompts))
            await models.close()
            return replies, calls.problem, ledger.spent_usd

    return lambda prompts, cap=1, output_tokens=100: asyncio.run(ask_all(prompts, cap, output_tokens))


def test_calls_at_once_keep_within_the_cap_though_every_later_reply_is_lost(ask, model):
    model.intercept = lambda call: "Yes." if len(model.calls) == 1 else time.sleep(0.02) or DROP
    replies, problem, spent = ask(range(8), cap=3.5 * WORST_USD)
    assert (replies, type(problem), len(model.calls)) == (["Yes.", *[None] * 7], CapReachedError, 4)
    assert spent == pytest.approx(model.billed_usd + 3 * WORST_USD)


def test_a_dearer_first_call_raises_what_the_others_set_aside(ask, model):
    model.intercept = lambda call: "word " * 800
    _, problem, spent = ask(range(8), cap=10 * WORST_USD)
    assert (type(problem), len(model.calls)) == (CapReachedError, 2)
    assert spent == pytest.approx(model.billed_usd)
    assert spent <= 10 * WORST_USD


def test_a_refusal_is_tried_again_for_free_and_one_prompt_is_bought_once(ask, model):
    model.intercept = lambda call: error(429) if len(model.calls) < 3 else "Yes."
    assert ask([1, 1]) == (["Yes."] * 2, None, pytest.approx(model.billed_usd))
    assert ask([1], cap=0)[:2] == (["Yes."], None)
    assert len(model.calls) == 3


@pytest.mark.parametrize(("status", "kind", "calls"), [(401, InputError, 1), (400, UnavailableError, 3)])
def test_an_endpoint_that_takes_nothing_stops_the_calls(ask, model, status, kind, calls):
    model.intercept = lambda call: error(status)
    replies, problem, spent = ask(range(8))
    assert (replies, type(problem), spent, len(model.calls)) == ([None] * 8, kind, 0, calls)


def test_a_reply_that_was_cut_off_is_bought_again_only_for_a_higher_output_cap(ask, model):
    model.intercept = lambda call: model.completion(call, "Yes.", whole=call.body["max_output_tokens"] > 100)
    assert [ask([1], output_tokens=tokens)[0] for tokens in (100, 100, 200, 300)] == [[""], [""], ["Yes."], ["Yes."]]
    assert len(model.calls) == 2


def test_a_torn_last_line_leaves_its_call_at_the_worst_case_and_other_damage_is_refused(ask, model, tmp_path):
    path = tmp_path / "calls.jsonl"
    ask([1])
    path.write_bytes(path.read_bytes()[:-9])
    assert ask([1])[2] == ask([1])[2] == pytest.approx(WORST_USD + model.billed_usd / 2)
    path.write_bytes(path.read_bytes()[1:])
    with pytest.raises(InputError, match="line 1 is damaged"):
        ask([1])
