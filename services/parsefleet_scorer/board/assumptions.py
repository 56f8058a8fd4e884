"""What a report must assume to turn measurements into a monthly cost."""

from dataclasses import dataclass

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet.text.volume import MAX_PAGES
from parsefleet.v1.scorer_pb2 import ReportRequest

DEFAULT_MONTHLY_PAGES = 100_000
DEFAULT_CORE_HOUR_USD = 0.05
"""About what a public cloud asks for one core with 2 GB of memory. docs/reference/answer.md has the sum."""

_SETTING = "PARSEFLEET_CORE_HOUR_USD"


@dataclass(frozen=True)
class Assumptions:
    """A team's volume, and what an hour of one processor core costs it."""

    core_hour_usd: float = DEFAULT_CORE_HOUR_USD
    monthly_pages: int = DEFAULT_MONTHLY_PAGES
    monthly_pages_given: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.core_hour_usd <= MAX_CORE_HOUR_USD:
            raise InputError(
                f"A core-hour cannot cost {self.core_hour_usd:g} dollars. Give --core-hour-usd or {_SETTING} a price "
                f"above 0 and up to {MAX_CORE_HOUR_USD:,}, such as {DEFAULT_CORE_HOUR_USD}."
            )
        if not 1 <= self.monthly_pages <= MAX_PAGES:
            raise InputError(f"{self.monthly_pages:,} pages a month is not from 1 to a trillion.")

    @classmethod
    def of(cls, request: ReportRequest) -> "Assumptions":
        """Those that a request gives, and else the operator's price and the default volume."""
        is_priced = request.HasField("core_hour_usd")
        price = request.core_hour_usd if is_priced else settings.positive_number(_SETTING, DEFAULT_CORE_HOUR_USD)
        return cls(price, request.monthly_pages or DEFAULT_MONTHLY_PAGES, bool(request.monthly_pages))

    @classmethod
    def of_operator(cls) -> "Assumptions":
        return cls.of(ReportRequest())
