"""Runs DocFailBench's 15 types of assertion and our own four, under either scoring."""

import contextlib
import re
import signal
from collections.abc import Callable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

from parsefleet import identity, limits
from parsefleet.errors import DocumentError
from parsefleet.processes.workers import Workers
from parsefleet_suites.assertions.checks import (
    Check,
    Checker,
    Rules,
    Transcript,
    Verdict,
    ignoring_invisibles,
    with_limits_noted,
)
from parsefleet_suites.assertions.docfail import params
from parsefleet_suites.assertions.docfail.compatible import CompatibleChecks
from parsefleet_suites.assertions.docfail.fact_checks import FactChecks
from parsefleet_suites.assertions.docfail.strict import StrictChecks


class Patterns:
    """Runs the checks that have a regular expression of their own, in the same way under both scorings.

    Searches in a worker process, since nothing can stop `re` in a thread.
    """

    def __init__(self) -> None:
        self._workers = Workers(1)
        self._runaways: set[str] = set()

    def check(self, markdown: str, is_wanted: bool, pattern: str, ignore_case: bool = False) -> Verdict:
        flags = re.MULTILINE | (re.IGNORECASE if ignore_case else re.NOFLAG)
        seconds, digest = limits.MAX_PATTERN_CPU_SECONDS, identity.digest(pattern, ignore_case, markdown)
        evidence = {"pattern": pattern}
        if digest not in self._runaways:
            try:
                match = self._workers.run(partial(_search, pattern, flags, seconds), markdown).result
            except DocumentError:
                self._runaways.add(digest)
            else:
                if match is None:
                    return Verdict(not is_wanted, "Nothing matches the pattern.", evidence)
                message = "The pattern matches." if is_wanted else "The output holds text that the pattern forbids."
                return Verdict(is_wanted, message, evidence, match)
        return Verdict(None, f"The pattern did not finish in {seconds:g} s of CPU time. Simplify it.", evidence)

    def close(self) -> None:
        self._workers.close()


def _search(pattern: str, flags: re.RegexFlag, cpu_seconds: float, markdown: str) -> str | None:
    # The signal ends the worker. A handler would not do, since `re` can search for minutes without heeding one.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    try:
        match = re.search(pattern, markdown, flags)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None if match is None else str(match[0])


@contextlib.contextmanager
def _checker(is_strict: bool) -> Iterator[Checker]:
    """Yields a function that runs one check, and keeps the worker for patterns alive meanwhile."""
    outputs: WeakKeyDictionary[Transcript, CompatibleChecks | StrictChecks] = WeakKeyDictionary()
    facts: WeakKeyDictionary[Transcript, FactChecks] = WeakKeyDictionary()

    def run_check(check: Check, transcript: Transcript) -> Verdict:
        if (values := params.values(check)) is None:
            return Verdict(None, " ".join(params.problems(check.type, check.params)))
        if check.type in params.FACT_MODELS:
            if transcript not in facts:
                facts[transcript] = FactChecks(transcript)
            run: Callable[..., Verdict] = getattr(facts[transcript], check.type)
            return Verdict(False, "The output is empty.") if facts[transcript].is_empty else run(**values)
        if transcript not in outputs:
            outputs[transcript] = StrictChecks(transcript) if is_strict else CompatibleChecks(transcript)
        output = outputs[transcript]
        # Grounding reads the elements, which an output without Markdown may still have.
        if isinstance(output, StrictChecks) and output.is_empty and check.type != "element_grounded":
            return Verdict(False, "The output is empty.")
        if "pattern" in values:
            return patterns.check(transcript.markdown, check.type == "regex_match", **values)
        verdict: Verdict = getattr(output, check.type)(**values)
        return (
            with_limits_noted(verdict, transcript.markdown)
            if is_strict and check.type.startswith("table_")
            else verdict
        )

    on_visible_text = ignoring_invisibles(run_check)

    def run_check_strictly(check: Check, transcript: Transcript) -> Verdict:
        if "pattern" in check.params:
            # A pattern may be looking for an invisible character, so a match in the raw output counts too.
            verdict = run_check(check, transcript)
            if verdict.passed is None or verdict.passed == (check.type == "regex_match"):
                return verdict
        return on_visible_text(check, transcript)

    with contextlib.closing(Patterns()) as patterns:
        yield run_check_strictly if is_strict else run_check


RULES = Rules(params.TYPES, params.problems, params.sought, _checker)
