"""The kinds of fault, and a seeded choice of where and when each is to land."""

import itertools
from dataclasses import dataclass

POLLED = ("azure", "reducto", "extend", "datalab")
BLOCKING = ("mistral-ocr", "fable-anthropic")
IN_PARTS = ("textract", "documentai", "gemini")
VENDORS = (*POLLED, *BLOCKING, *IN_PARTS)
MODELS = ("reader", "judge")
_VENDORS_BY_PLACE = {"polled vendor": POLLED, "blocking vendor": BLOCKING, "vendor of parts": IN_PARTS}
PLACE_OF = {arm: place for place, arms in _VENDORS_BY_PLACE.items() for arm in arms} | {role: role for role in MODELS}
"""A round has one vendor of each sort, so a fault names only the sort."""
REPORT = "report"
"""A place at the store: a run is stored as complete, and the scorer reads it for the driver that waits."""
LEDGER, SLOTS = "ledger", "slots"
"""Places at the store: a write to the month's ledger, or to a vendor's slots, has landed and is not yet answered."""

ABANDON = "kill driver, and resume it last"
RESTART, STALL, FULL_DISK = "store restarts", "store stalls", "store's disk is full"
SLOW_DOWN, TOO_MANY, LOST_REPLIES = "store answers 503 SlowDown", "store answers 429", "writes land, and lose replies"
OF_THE_STORE = (RESTART, STALL, FULL_DISK, SLOW_DOWN, TOO_MANY, LOST_REPLIES)
STORMS = ("storm of 429", "storm of 500")
SPOILERS = ("dropped connection", "half a body", "reply cut at its cap")

_PROVIDERS = (*_VENDORS_BY_PLACE, *MODELS)
PLACES = {
    "kill gateway": (*_VENDORS_BY_PLACE, SLOTS),
    "kill gateway at a submit": ("polled vendor",),
    "kill reader": ("reader",),
    "kill judge": ("judge",),
    "kill scorer": (REPORT,),
    "kill driver": (*_PROVIDERS, REPORT, LEDGER),
    ABANDON: ("polled vendor",),  # So that it dies with a slot and a reservation.
    **dict.fromkeys(OF_THE_STORE, (*_PROVIDERS, LEDGER, SLOTS)),
    **dict.fromkeys((*STORMS, "dropped connection", "half a body"), _PROVIDERS),
    "reply cut at its cap": MODELS,  # At a vendor, that is the arm's own failure, and so rightly changes its score.
}
"""By kind: where the requests arrive that may set it off."""

_DECKS_PER_ABANDONED_RUN = 6  # More often, and there would seldom be three runs at once.


@dataclass(frozen=True, eq=False)
class Fault:
    kind: str
    place: str
    after: float
    """The share of that place's work that goes by first."""
    seconds: float
    """How long a storm or the store's trouble lasts."""
    share_of_requests: float
    """How many requests a store throttles, or leaves with no reply."""


def lineups():
    """Yields each round's three vendors. More would spread its faults thinner, and its runs would seldom meet."""
    return zip(*map(itertools.cycle, _VENDORS_BY_PLACE.values()), strict=False)


def draw(dice, count, longest_seconds):
    """Deals the kinds from shuffled decks, so that each comes once before any comes again."""
    kinds, decks = [], itertools.count()
    while len(kinds) < count:
        deck = next(decks)
        shuffled = dice.sample(list(PLACES), len(PLACES))
        kinds += [kind for kind in shuffled if kind != ABANDON or deck % _DECKS_PER_ABANDONED_RUN == 0]
    return [
        Fault(
            kind,
            place=dice.choice(PLACES[kind]),
            after=dice.uniform(0, 0.8),
            seconds=dice.uniform(0.1, 1) * longest_seconds,
            share_of_requests=dice.choice((0.3, 1)),
        )
        for kind in kinds[:count]
    ]
