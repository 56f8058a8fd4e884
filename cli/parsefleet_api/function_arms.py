"""A caller's plain functions as arms. They are called in the caller's process, and never pickled."""

import asyncio
import contextlib
import functools
import inspect
import re
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import pydantic_core

from parsefleet.errors import DocumentError, InputError, OwnFaultError
from parsefleet.formats.json_values import as_object, read_json, write_json
from parsefleet.processes import own_faults
from parsefleet.processes.cpu_time import with_own_cpu_seconds
from parsefleet_api.blocking import Caller
from parsefleet_api.fingerprint import fingerprint_of
from parsefleet_gateway.parser import Parsed, Parser, Tools
from parsefleet_jobs.planning.offer import FUNCTION_SETTING

Value = TypeVar("Value")
Function = Callable[..., object]
ArmChoice = str | Function | tuple[str, Function]
Arms = str | Function | Iterable[ArmChoice]

_NAME = re.compile(r"(?!all$)\w[\w.-]{0,62}")
_EXTRACTION_INPUTS = ("schema", "guidelines", "file_type")

_fingerprints_before_use: dict[str, str] = {}
"""From a function's fingerprint as a run left it, to the one that it had before. Filling its own cache is no change."""


class FunctionArms:
    """The `arms` of one call of the API: all their names, and the functions among them as arms for a gateway."""

    def __init__(self, arms: Arms | None) -> None:
        self.names: list[str] = []
        self.last_exception: BaseException | None = None
        """The latest that a function raised, other than a DocumentError."""
        self.has_failed = False
        """Whether a function raised such an exception, or returned the wrong thing."""
        self._caller = Caller()
        self._functions: dict[str, Function] = {}
        for choice in _choices(arms):
            if isinstance(choice, str):
                self.names += [name.strip() for name in choice.split(",") if name.strip()]
            else:
                name, function = _named(choice)
                if self._functions.setdefault(name, function) is not function:
                    raise InputError(f'Two functions are named {name}. Give one as ("other-name", function).')
                self.names.append(name)
        if arms is not None and not self.names:
            raise InputError("`arms` is empty. Name at least one, or leave it out.")
        self._fingerprints = {}
        for name, function in self._functions.items():
            fingerprint = fingerprint_of(function)
            self._fingerprints[name] = _fingerprints_before_use.get(fingerprint, fingerprint)

    def wait(self, work: Awaitable[Value]) -> Value:
        """Blocks until the work is done, and meanwhile makes its calls of the functions."""
        try:
            return self._caller.wait(work)
        finally:
            for name, function in self._functions.items():
                _fingerprints_before_use[fingerprint_of(function)] = self._fingerprints[name]

    def for_gateway(self, extracts: bool) -> list[Parser]:
        """The functions as extractors or as parsers, as the suite needs."""
        return [self._arm(name, function, extracts) for name, function in self._functions.items()]

    def _arm(self, name: str, function: Function, extracts: bool) -> Parser:
        wanted = _wanted_inputs(name, function, _EXTRACTION_INPUTS if extracts else ())

        async def parse(document: bytes, tools: Tools) -> Parsed:
            markdown, seconds, cpu_seconds = await self._call(functools.partial(function, document))
            if not isinstance(markdown, str):
                self.has_failed = True
                message = f"It returned {type(markdown).__name__}. Have it return its Markdown as a str."
                raise OwnFaultError(own_faults.ARM_ERROR, message)
            return Parsed(markdown, seconds, cpu_seconds=cpu_seconds)

        async def extract(document: bytes, file_type: str, schema: dict[str, Any], guidelines: str) -> Parsed:
            inputs = {"schema": schema, "guidelines": guidelines, "file_type": file_type}
            keywords = {keyword: inputs[keyword] for keyword in wanted}
            value, seconds, cpu_seconds = await self._call(functools.partial(function, document, **keywords))
            try:
                return Parsed(_as_json(value), seconds, cpu_seconds=cpu_seconds)
            except OwnFaultError:
                self.has_failed = True
                raise

        settings = {FUNCTION_SETTING: self._fingerprints[name]}
        return Parser(
            name,
            "A Python function.",
            settings,
            parse,
            0,
            by_default=False,
            extract=extract if extracts else None,
            parse_word=None if extracts or _takes_only_pdfs(function) else parse,
        )

    async def _call(self, function: Callable[[], object]) -> tuple[object, float, float | None]:
        """Returns the function's result, its own time without the wait for its turn, and its CPU time.

        An async function's CPU time is unknown, since its calls overlap on one thread.
        """

        def timed() -> tuple[object, float]:
            started = time.perf_counter()
            with self._as_own_fault(Exception):
                return function(), time.perf_counter() - started

        async def timed_async(awaitable: Awaitable[object]) -> tuple[object, float, None]:
            started = time.perf_counter()
            with self._as_own_fault(Exception, SystemExit):  # Else an exit would end the loop.
                return await awaitable, time.perf_counter() - started, None

        (value, seconds), cpu_seconds = await self._caller.call(functools.partial(with_own_cpu_seconds, timed))
        if inspect.isawaitable(value):
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(timed_async(value), _function_loop()))
        return value, seconds, cpu_seconds

    @contextlib.contextmanager
    def _as_own_fault(self, *kinds: type[BaseException]) -> Iterator[None]:
        """Only a DocumentError counts against the arm. Any other exception leaves the document unscored."""
        try:
            yield
        except DocumentError:
            raise
        except kinds as error:
            self.last_exception, self.has_failed = error, True
            raise own_faults.from_exception(error) from error


def _choices(arms: Arms | None) -> Iterable[ArmChoice]:
    if arms is None:
        return []
    if isinstance(arms, Mapping):
        return list(arms.items())
    return [arms] if isinstance(arms, str) or not isinstance(arms, Iterable) else arms


def _named(choice: Function | tuple[str, Function]) -> tuple[str, Function]:
    if isinstance(choice, tuple) and len(choice) == 2:
        name, function = choice
    else:
        name, function = getattr(choice, "__name__", ""), choice
    if not callable(function):
        raise InputError(f"An arm is a name, a function or (name, function), and not a {type(function).__name__}.")
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InputError(
            f'{name or type(function).__name__} is no name for an arm. Give it as ("name", function), '
            "in letters, digits, dots, hyphens and underscores."
        )
    return name, function


def _wanted_inputs(name: str, function: Function, offered: tuple[str, ...]) -> list[str]:
    """Returns the inputs that the function names, besides the document. It refuses one that could not be called."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        return []
    wanted = [parameter for parameter in offered if parameter in signature.parameters]
    try:
        signature.bind(b"", **dict.fromkeys(wanted))
    except TypeError as error:
        more = f", and then any of {', '.join(offered)} by name" if offered else " alone"
        raise InputError(f"{name} cannot be called: {error}. It must take the document's bytes{more}.") from None
    return wanted


def _takes_only_pdfs(function: Function) -> bool:
    """Whether the function says so, by the name of its first parameter."""
    try:
        return "pdf" in next(iter(inspect.signature(function).parameters), "").lower()
    except (TypeError, ValueError):
        return False


def _as_json(value: object) -> str:
    """Takes JSON text, or anything that pydantic can write as JSON, such as a dict, a dataclass or a model."""
    try:
        data = read_json(value) if isinstance(value, str) else pydantic_core.to_jsonable_python(value)
    except ValueError as error:
        message = f"It returned a {type(value).__name__} that cannot be written as JSON. Have it return plain values."
        raise OwnFaultError(own_faults.ARM_ERROR, message) from error
    return write_json(as_object(data))


@functools.cache
def _function_loop() -> asyncio.AbstractEventLoop:
    """The loop of async functions. One that blocks it holds up no lease, and a client that they keep stays usable."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="parsefleet functions", daemon=True).start()
    return loop
