"""How much of a folder a run takes, in a suite that draws a sample of pages."""

from dataclasses import dataclass

from parsefleet import limits

SMOKE_CASES = 12
DEFAULT_PAGES = "100"
ALL = "all"
WHOLE = "whole"
"""Every document, uncut. It is for outputs that were made elsewhere, and no flag asks for it."""


@dataclass(frozen=True)
class Sample:
    pages: str
    """A number, ALL or WHOLE, as a manifest has it."""
    smoke: bool = False

    @property
    def size(self) -> int | None:
        """The most cases. None means all that there are."""
        number = int(self.pages) if self.pages.isdecimal() else None
        return min(number or SMOKE_CASES, SMOKE_CASES) if self.smoke else number


def read_pages(given: object) -> str:
    """Reads `--pages` as people type it, such as 200, `1,000` or `ALL`. Raises ValueError."""
    text = str(given).strip().lower()
    if text == ALL:
        return ALL
    digits = text.replace(",", "", 1) if text[-4:-3] == "," else text
    if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= limits.MAX_RANKED_PAGES):
        raise ValueError(f"give a number from 1 to {limits.MAX_RANKED_PAGES:,}, or all")
    return str(int(digits))
