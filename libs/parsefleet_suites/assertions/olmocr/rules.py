"""olmOCR-Bench's types of test."""

import contextlib
from collections.abc import Iterator

from parsefleet_suites.assertions.checks import Check, Checker, Rules, Transcript, Verdict
from parsefleet_suites.assertions.olmocr import baseline, cells, params, passages
from parsefleet_suites.assertions.olmocr.matching import Compatible


def _sought(check: Check) -> list[str]:
    return params.read(params.SHAPES[check.type], check.params).sought()


@contextlib.contextmanager
def _checker(strict: bool) -> Iterator[Checker]:
    matching = Compatible()

    def carry_out(check: Check, transcript: Transcript) -> Verdict:
        match test := params.read(params.SHAPES[check.type], check.params):
            case params.Presence():
                return (passages.present if check.type == "present" else passages.absent)(test, transcript, matching)
            case params.Order():
                return passages.order(test, transcript, matching)
            case params.Table():
                return cells.table(test, transcript, matching)
            case params.Baseline():
                return baseline.baseline(test, transcript)
            case params.Format():
                return passages.formatted(test, transcript, matching)
            case params.Footnote():
                return passages.footnote(test, transcript, matching)
        return Verdict(None, "Not run: math is not available.")

    yield carry_out


RULES = Rules(tuple(params.SHAPES), params.problems, _sought, _checker)
