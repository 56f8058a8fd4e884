"""The interface of a free parser in Python: a description, and one async call. A paid one is an `Adapter`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Protocol, TypeVar

from parsefleet import identity
from parsefleet.processes.cpu_time import with_cpu_seconds
from parsefleet.processes.workers import Timed
from parsefleet.units import SOURCE
from parsefleet.v1.catalog_pb2 import SELECTION_ALL, SELECTION_DEFAULT, Arm, ArmPrice
from parsefleet.v1.gateway_pb2 import Readiness

Argument = TypeVar("Argument")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Block:
    """A part of a page, with its box."""

    kind: str
    markdown: str
    page: int
    """From 1."""
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in points from the top left of the page as a viewer shows it."""


@dataclass(frozen=True)
class Parsed:
    """What a parser made of a document."""

    markdown: str
    seconds: float
    """Of the parse itself, without any wait in our own queues."""
    page_count: int | None = None
    warnings: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    cpu_seconds: float | None = None
    """Of the parse itself, over all its threads and processes. If None, it is that of the parse's `in_worker` calls."""


class Tools(Protocol):
    """What the gateway lends to a parser."""

    async def in_worker(self, function: Callable[[Argument], Result], data: Argument) -> Timed[Result]:
        """Runs a module-level function in a process of its own, where a crash or a hang fails one document."""


class CpuMeter:
    """Tools that add up the CPU time of what they run."""

    def __init__(self, tools: Tools) -> None:
        self.seconds: float | None = None
        """None until something has run."""
        self._tools = tools

    async def in_worker(self, function: Callable[[Argument], Result], data: Argument) -> Timed[Result]:
        (result, cpu_seconds), seconds = await self._tools.in_worker(partial(with_cpu_seconds, function), data)
        self.seconds = (self.seconds or 0) + cpu_seconds
        return Timed(result, seconds)


@dataclass(frozen=True)
class Parser:
    """An arm that runs in the gateway's own processes. Name it in the entry point group `parsefleet.arms`."""

    name: str
    summary: str
    settings: Mapping[str, str]
    """Everything that affects the output. Change one whenever the output changes."""
    parse: Callable[[bytes, Tools], Awaitable[Parsed]]
    """Raises DocumentError for a document that the arm cannot handle."""
    usd_per_page: Literal[0]
    """The gateway neither meters nor claims these parses, so an arm that costs money must not be one."""
    input_role: str = SOURCE
    by_default: bool = True
    """Whether a run that names no arms takes it."""
    extract: Callable[[bytes, str, dict[str, Any], str], Awaitable[Parsed]] | None = None
    """Makes it an extractor. It gets the file, its type, the schema and the guidelines, and gives JSON as the text."""
    parse_word: Callable[[bytes, Tools], Awaitable[Parsed]] | None = None
    """As `parse`, for the bytes of a Word file. Without it, the arm is unsupported on the split `word`."""

    def readiness(self) -> Readiness:
        return Readiness()

    def describe(self) -> Arm:
        return Arm(
            name=self.name,
            summary=self.summary,
            settings=self.settings,
            fingerprint=identity.fingerprint(self.name, self.settings),
            input_role=self.input_role,
            extracts=self.extract is not None,
            reads_word=self.parse_word is not None,
            reference=self.input_role != SOURCE,
            price=ArmPrice(usd_per_page=self.usd_per_page),
            selection=SELECTION_DEFAULT if self.by_default else SELECTION_ALL,
        )
