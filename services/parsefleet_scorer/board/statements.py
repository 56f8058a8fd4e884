"""The answer's paragraphs, with blanks for whatever follows from the volume and the price of a core-hour.

`Statement.written` fills them in here, and the explorer's web/answer.js does in the browser.
"""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from parsefleet.money.cost import CENTS, dollars
from parsefleet.text.phrases import count
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.cost_and_time import Cost
from parsefleet_scorer.render.wording import to_type

_UNDER_A_CENT = 0.001

Topic = Literal[
    "choice",
    "fields",
    "next",
    "command",
    "tested",
    "order",
    "cost",
    "runner_up",
    "certainty",
    "weak",
    "answers",
    "caveat",
]
"""The only part of a `command` is what to type."""


@dataclass(frozen=True)
class Setting:
    """A blank for one of the assumptions."""

    setting: Literal["pages", "core_hour"]


@dataclass(frozen=True)
class Gap:
    """A blank for how far apart two costs are in a month."""

    between: tuple[Cost, Cost]


@dataclass(frozen=True)
class UnlessGiven:
    """Words that stand only while the reader has not given their own volume or share of scans."""

    unless_given: Literal["pages", "scans"]
    text: str


Part = str | Cost | Gap | Setting | UnlessGiven
"""A Cost is a blank for what it comes to in a month."""


@dataclass(frozen=True)
class Statement:
    topic: Topic
    parts: list[Part]

    def written(self, assumptions: Assumptions) -> str:
        text = "".join(_written(part, assumptions) for part in self.parts)
        return to_type(text) if self.topic == "command" else text

    def as_data(self) -> dict[str, Any]:
        return {"topic": self.topic, "parts": [part if isinstance(part, str) else asdict(part) for part in self.parts]}


def _written(part: Part, assumptions: Assumptions) -> str:
    match part:
        case Cost():
            return dollars(part.monthly_usd(assumptions), CENTS)
        case Gap(costs):
            first, second = (cost.monthly_usd(assumptions) for cost in costs)
            # Of the sums as they are written, so that the three add up. Only equal costs have no gap at all.
            return dollars(abs(round(first, CENTS) - round(second, CENTS)) or _UNDER_A_CENT, CENTS)
        case Setting("pages"):
            return count(assumptions.monthly_pages, "page")
        case Setting():
            return dollars(assumptions.core_hour_usd)
        case UnlessGiven(name, text):
            return "" if name == "pages" and assumptions.monthly_pages_given else text
        case _:
            return part
