"""What a call cost, and the most that it could."""

import re
from collections.abc import Collection

from parsefleet.v1.catalog_pb2 import Arm, Model, TokenPrice
from parsefleet.v1.records_pb2 import Charge, Usage

CENTS = 2
"""The decimals of a monthly cost."""
MAX_CORE_HOUR_USD = 1_000

_MAX_DECIMALS = 4
_MILLION = 1_000_000
_PAGE_PICTURE_TOKENS = 6_000  # A model is shown a picture of each page. No vendor documents one this large.
INSTRUCTION_TOKENS = 2_000
PICTURE_SIDE = 1_280
"""The most pixels, across and down, of a picture that the judge shows to a model."""
# docs/reference/model-reviewer.md derives these bounds from each provider's way to count.
_PICTURE_TOKENS, _GPT_4O_MINI_PICTURE_TOKENS = 8_000, 50_000
# Server errors that say no work began: not implemented, unavailable or overloaded (529), and those with which a
# proxy says that it never reached the server (511, and Cloudflare's 521 to 523, 525, 526 and 530).
_REFUSALS = (501, 503, 505, 511, 521, 522, 523, 525, 526, 529, 530)
_STANDARD_TIERS = ("auto", "default", "on_demand", "standard", "unspecified")


def is_free(price: TokenPrice) -> bool:
    return not (price.input or price.cached_input or price.cache_write or price.output)


def may_be_billed(http_status: int) -> bool:
    """Whether a request that failed with this status may have been carried out, as one that timed out may."""
    return http_status == 408 or (http_status >= 500 and http_status not in _REFUSALS)


def service_tier(reported: object) -> str:
    """Returns the name of the tier that a reply says served it.

    Empty for the standard one, whatever the vendor calls that.
    """
    name = reported.lower() if isinstance(reported, str) else ""
    return name if re.fullmatch(r"[a-z_]{1,20}", name) and name not in _STANDARD_TIERS else ""


def charge_for(price: TokenPrice, usage: Usage | None, worst_usd: float) -> Charge:
    """Returns what a call cost. If there is no usage, or no rate for its length or its tier, the worst case counts."""
    if is_free(price):
        return Charge(usd=0.0)
    if usage is None:
        return Charge(assumed_usd=worst_usd)
    if usage.HasField("reported_usd"):
        return Charge(usd=usage.reported_usd)
    rates = _rates_at(price, usage.input_tokens)
    is_too_long = rates.HasField("max_input_tokens") and usage.input_tokens > rates.max_input_tokens
    if is_too_long or (usage.service_tier and usage.service_tier not in price.service_tiers):
        return Charge(assumed_usd=worst_usd)
    usd = usage_usd(rates, usage) * price.service_tiers.get(usage.service_tier, 1)
    return Charge(usd=usd * price.regional if usage.regional and price.HasField("regional") else usd)


def usage_usd(price: TokenPrice, usage: Usage) -> float:
    """Returns what the tokens of one call cost in the standard tier."""
    price = _rates_at(price, usage.input_tokens)
    fresh = max(usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, 0)
    return (
        fresh * price.input
        + usage.cached_tokens * price.cached_input
        + usage.cache_write_tokens * price.cache_write
        + usage.output_tokens * price.output
    ) / _MILLION


def worst_call_usd(model: Model, prompt_bytes: int) -> float:
    """Returns the most that a model call can cost.

    No tokenizer makes more tokens than bytes, so it holds for any text.
    """
    return _worst_tokens_usd(model.price, prompt_bytes, model.max_output_tokens)


def worst_picture_tokens(model: Model) -> int:
    """Returns the most input tokens that a picture within `PICTURE_SIDE` counts as."""
    return _GPT_4O_MINI_PICTURE_TOKENS if "gpt-4o-mini" in model.name else _PICTURE_TOKENS


def is_paid(arm: Arm) -> bool:
    """Whether an arm costs money. One of unknown price does, unless the operator hosts it."""
    if not arm.HasField("price"):
        return not arm.account.self_hosted
    return bool(arm.price.max_usd_per_page) or not is_free(arm.price.tokens)


def worst_parse_usd(arm: Arm, pages: int, text_bytes: int) -> float:
    """Returns the most that one parse can cost."""
    if not arm.price.HasField("tokens"):
        return pages * arm.price.max_usd_per_page
    if arm.pages_per_call:
        # A part of several pages that the model does not finish is bought again, a page at a time.
        return worst_part_usd(arm, pages) * (2 if min(arm.pages_per_call, pages) > 1 else 1)
    calls = min(pages, 1)
    sent = pages * _PAGE_PICTURE_TOKENS + calls * INSTRUCTION_TOKENS + text_bytes
    return _worst_tokens_usd(arm.price.tokens, sent, calls * arm.max_output_tokens)


def worst_part_usd(arm: Arm, pages: int) -> float:
    """Returns the most that so many pages can cost, bought once, with an arm that buys in parts."""
    if not arm.price.HasField("tokens"):
        return pages * arm.price.max_usd_per_page
    sent = pages * (_PAGE_PICTURE_TOKENS + INSTRUCTION_TOKENS)
    return _worst_tokens_usd(arm.price.tokens, sent, pages * arm.max_output_tokens)


def instruction_bytes(schema_bytes: int, guidelines_bytes: int) -> int:
    """Bounds what an extraction adds to a prompt. A vendor's form of a schema has its references written out."""
    return 4 * schema_bytes + 2 * guidelines_bytes


def _worst_tokens_usd(price: TokenPrice, input_tokens: int, output_tokens: int) -> float:
    price = _rates_at(price, input_tokens)
    dearest_input = max(price.input, price.cached_input, price.cache_write)
    return (input_tokens * dearest_input + output_tokens * price.output) / _MILLION


def _rates_at(price: TokenPrice, input_tokens: int) -> TokenPrice:
    """Returns the rates for a prompt of this length. Some models cost more beyond a limit."""
    is_beyond = price.HasField("beyond") and input_tokens > price.max_input_tokens
    return _rates_at(price.beyond, input_tokens) if is_beyond else price


def counted_usd(charge: Charge) -> float:
    """Returns what counts against the cap: the known cost and the assumed one."""
    return charge.usd + charge.assumed_usd


def share(charge: Charge, parts: int) -> Charge:
    """Returns one of `parts` equal shares of a charge."""
    if charge.HasField("usd"):
        return Charge(usd=charge.usd / parts)
    return Charge(assumed_usd=charge.assumed_usd / parts)


def dollars(usd: float, decimals: int | None = None) -> str:
    """Writes a sum for people. Only zero reads as zero. The explorer's web/format.js does the same in the browser."""
    decimals = decimals or decimals_for([usd])
    text = f"${usd:,.{decimals}f}"
    return f"under ${10**-decimals:.{decimals}f}" if usd and not round(usd, decimals) else text


def decimals_for(sums: Collection[float | None]) -> int:
    """The decimals that a column of sums shares: those of cents, or up to four if one under a dollar needs them."""
    small = [f"{usd:.{_MAX_DECIMALS}f}".partition(".")[2] for usd in sums if usd and usd < 1]
    is_tiny = any(usd and not round(usd, _MAX_DECIMALS) for usd in sums)
    return _MAX_DECIMALS if is_tiny else max([CENTS, *(len(digits.rstrip("0")) for digits in small)])
