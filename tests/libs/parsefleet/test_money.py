import pytest

from parsefleet.errors import InputError
from parsefleet.money.cost import charge_for, dollars, worst_parse_usd
from parsefleet.money.prices import list_prices, model_prices
from parsefleet.money.spend import tally
from parsefleet.v1.catalog_pb2 import Arm, TokenPrice
from parsefleet.v1.records_pb2 import Allowance, Attempt, Charge, Settlement, Usage


def test_the_worked_example_of_the_rate_card():
    usage = Usage(input_tokens=20_000, cached_tokens=19_000, output_tokens=100)
    assert charge_for(model_prices()["gpt-6-luna"], usage, worst_usd=1).usd == pytest.approx(0.00034)


@pytest.mark.parametrize("usage", [None, Usage(input_tokens=272_001)])
def test_an_unknown_cost_is_not_zero(usage):
    assert charge_for(model_prices()["gpt-5.1"], usage, worst_usd=0.25) == Charge(assumed_usd=0.25)
    assert charge_for(TokenPrice(), usage, worst_usd=0) == Charge(usd=0.0)


def test_an_allowance_counts_as_spent_until_it_is_settled():
    attempts = {"read": [Attempt(allowance_id="a", charge=Charge(usd=0.01))], "judge": []}
    allowances = [Allowance(id="a", stage="read", usd=4, record_count=4)]
    open_ = tally(attempts, allowances, [], {})
    assert (open_.total_usd, open_.assumed_usd) == (3.01, 3)
    assert tally(attempts, allowances, [Settlement(allowance_id="a")], {}).by_stage_usd == {"read": 0.01, "judge": 0}


def test_an_operator_adds_and_overrides_prices(tmp_path, monkeypatch):
    card = tmp_path / "prices.yaml"
    monkeypatch.setenv("PARSEFLEET_PRICES", str(card))
    card.write_text("models:\n  ours: {input: 0, output: 0}\n  gpt-6-sol: {input: 1, output: 5}\n")
    prices = model_prices()
    assert prices["ours"] == TokenPrice()
    assert prices["gpt-6-sol"] == TokenPrice(input=1, cached_input=1, cache_write=1, output=5)
    card.write_text("models:\n  ours: {input: -1, output: 0}\n")
    with pytest.raises(InputError, match=r"models\.ours\.input"):
        model_prices()


def test_small_sums_never_read_as_nothing():
    assert list(map(dollars, (0, 1234.5, 0.0123, 0.00034, 1e-9))) == [
        *("$0.00", "$1,234.50", "$0.0123", "$0.0003", "under $0.0001")
    ]


def test_a_long_call_is_set_aside_and_charged_at_its_dearer_rates():
    arm = Arm(price=list_prices()["gpt-extract"], max_output_tokens=1_000)
    charge = charge_for(arm.price.tokens, Usage(input_tokens=300_000, output_tokens=1_000), worst_usd=0)
    assert charge.usd == pytest.approx(3.045)
    assert charge.usd <= worst_parse_usd(arm, pages=1, text_bytes=300_000)
    assert charge_for(arm.price.tokens, Usage(input_tokens=272_000), worst_usd=0).usd == pytest.approx(1.36)


def test_every_openai_model_with_a_long_context_has_its_dearer_rates():
    prices = {name: price for name, price in model_prices().items() if name != "gpt-5.1"}
    for name, price in (prices | {"astra": list_prices()["astra"].tokens}).items():
        usage = Usage(input_tokens=300_000, cached_tokens=100_000, cache_write_tokens=100_000, output_tokens=10_000)
        expected = 2 * 0.1 * (price.input + price.cached_input + price.cache_write) + 1.5 * 0.01 * price.output
        assert charge_for(price, usage, worst_usd=0).usd == pytest.approx(expected), name


def test_pulse_has_ten_credits_a_page_set_aside():
    assert worst_parse_usd(Arm(price=list_prices()["pulse"]), pages=3, text_bytes=0) == pytest.approx(3 * 10 * 0.015)
