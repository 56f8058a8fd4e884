"""What a suite shows of one case in the explorer."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from parsefleet.markup import Span
from parsefleet.markup.passages import Passage
from parsefleet.pdf.crops import Place


@dataclass(frozen=True)
class Spot:
    """A part of a source PDF to show a picture of."""

    label: str
    sha256: str
    passage: Passage | None = None
    """Looked for in the text layer."""
    text_sha256: str = ""
    """A PDF with the same pages and a text layer, if the source is a scan."""
    places: Sequence[Place] = ()
    """Used if the passage is not found."""
    note: str | None = None


@dataclass(frozen=True)
class Excerpt:
    """What an arm made of a spot."""

    label: str
    spans: Sequence[Span]
    note: str | None = None


@dataclass(frozen=True)
class Outcome:
    answer: str
    verdict: str
    reason: str
    passed: bool | None
    count: int = 1


@dataclass(frozen=True)
class ArmEvidence:
    arm: str
    excerpts: list[Excerpt]
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Evidence:
    case_id: str
    arms: list[ArmEvidence]
    facts: list[tuple[str, str]] = field(default_factory=list)
    """Each a label and its text, such as the expected answer."""
    spots: list[Spot] = field(default_factory=list)
