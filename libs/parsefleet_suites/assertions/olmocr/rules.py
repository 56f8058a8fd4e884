"""olmOCR-Bench's types of test, in both modes."""

import contextlib
from collections.abc import Iterator

from parsefleet.errors import DocumentError
from parsefleet.text.plain import has_words, is_empty
from parsefleet_suites.assertions.checks import (
    Check,
    Checker,
    Rules,
    Transcript,
    Verdict,
    ignoring_invisibles,
    with_limits_noted,
)
from parsefleet_suites.assertions.olmocr import checks, params, rendering
from parsefleet_suites.assertions.olmocr.matching import Compatible, Matching, Strict
from parsefleet_suites.assertions.olmocr.text import per_page


def _read(check: Check) -> params.Common:
    return params.read(params.SHAPES[check.type], check.params)


def _in_either_mode(kind: str, test: params.Common, transcript: Transcript, matching: Matching) -> Verdict:
    """Runs a test whose two scorings differ only in their `Matching`."""
    match test:
        case params.Presence():
            if kind == "present":
                return checks.present(test, transcript, matching)
            return checks.absent(test, transcript, matching)
        case params.Order():
            return checks.order(test, transcript, matching)
        case params.Table():
            return checks.table(test, transcript, matching)
        case params.Format():
            return checks.formatted(test, transcript, matching)
        case params.Footnote():
            return checks.footnote(test, transcript, matching)
    raise ValueError(kind)


@per_page
def _is_empty(transcript: Transcript) -> bool:
    return is_empty(transcript.markdown)


def _strict(check: Check, transcript: Transcript) -> Verdict:
    test, matching = _read(check), Strict()
    if isinstance(test, params.Baseline):
        return checks.strict_baseline(test, transcript, matching.page(transcript))
    if isinstance(test, params.Presence | params.Order | params.Format) and not all(map(matching.fold, test.sought())):
        return Verdict(None, "Not run: this test's text is only markup. Give the text to look for.")
    # A picture's description may hold what a test looks for, but is no sign that the page was read.
    if not has_words(matching.page(transcript)) or (check.type == "absent" and _is_empty(transcript)):
        return Verdict(False, "The output has no text.")
    if isinstance(test, params.Math):
        return checks.math_by_structure(test, transcript)
    verdict = _in_either_mode(check.type, test, transcript, matching)
    return with_limits_noted(verdict, transcript.markdown) if isinstance(test, params.Table) else verdict


@contextlib.contextmanager
def _checker(strict: bool) -> Iterator[Checker]:
    """Yields a function that runs one test, and keeps any browser alive meanwhile."""
    with contextlib.ExitStack() as stack:
        renderer = rendering.Renderer(stack)

        def compatible(check: Check, transcript: Transcript) -> Verdict:
            test = _read(check)
            if isinstance(test, params.Baseline):
                return checks.compatible_baseline(test, transcript)
            if isinstance(test, params.Math):
                # Not even an exact match is passed, or the tests that are run would be the easy ones.
                if renderer.missing:
                    return Verdict(None, f"Not run: {renderer.missing}")
                return checks.math_as_rendered(test, transcript, renderer)
            try:
                return _in_either_mode(check.type, test, transcript, Compatible())
            except DocumentError as error:
                return Verdict(False, str(error))

        yield ignoring_invisibles(_strict) if strict else compatible


RULES = Rules(tuple(params.SHAPES), params.problems, lambda check: _read(check).sought(), _checker)
