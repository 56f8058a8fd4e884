"""Delivers a gate's report in each format that was asked for, and never leaves one that passes after an error."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from parsefleet.errors import InputError, ParsefleetError
from parsefleet_api.files import write_files
from parsefleet_cli.output import JUNIT, Output, deliver, layout_of

_READ_BY_CI = (JUNIT, "md")
_UNFINISHED = "The command did not get as far as a verdict. Its log says why."


class GateReports:
    """The reports of its gate that a command is to deliver: one for each --out, or else one that it prints."""

    def __init__(self, outputs: Sequence[Output] = (), as_json: bool = False) -> None:
        self.outputs = outputs
        self.as_json = as_json
        """For a run: whether it prints its board and its gate as one JSON document."""
        self._is_delivered = False

    @classmethod
    def of_gate(cls, format_: str | None, out: Sequence[Path] | None, as_json: bool) -> "GateReports":
        return cls([Output(format_, path, as_json) for path in out] if out else [Output(format_, None, as_json)])

    @classmethod
    def of_run(cls, format_: str | None, out: Sequence[Path] | None, as_json: bool) -> "GateReports":
        """A run prints its board and its gate, unless it is to print a format that holds only the gate."""
        if out:
            return cls([Output(format_, path, False) for path in out], as_json)
        printed = Output(format_, None, as_json)
        return cls([] if printed.format in ("table", "json") else [printed], printed.format == "json")

    @property
    def takes_standard_output(self) -> bool:
        return any(output.out is None for output in self.outputs)

    def layouts(self) -> list[tuple[str, int]]:
        """The format and width of each report. It refuses now what could not be written later."""
        return [layout_of(output, of_gate=True) for output in self.outputs]

    def require_apart_from(self, baseline: str | None) -> None:
        """Refuses to write a report, which quotes documents, over the baseline file that is to be committed."""
        written = {os.path.realpath(output.out) for output in self.outputs if output.out}
        if baseline and os.path.realpath(baseline) in written:
            raise InputError(
                f"--out is for the gate's report. To move the baseline: parsefleet baseline save RUN --out {baseline}"
            )

    def deliver(self, reports: Mapping[str, str]) -> None:
        """Writes each report, given by its format."""
        for output in self.outputs:
            deliver(reports[output.format], output)
        self._is_delivered = True

    @contextlib.contextmanager
    def reporting_errors(self, private: bool) -> Iterator[None]:
        """If the command ends before it has delivered, the reports that CI reads say that nothing was checked."""
        self.layouts()
        outputs = [output for output in self.outputs if output.format in _READ_BY_CI]
        # At once, since a command that is killed must not leave the last build's report. A pipe is written only once.
        for output in outputs:
            if output.out and _is_plain_file(output.out):
                write_files({output.out: _error_report(_UNFINISHED, output.format).encode()})
        try:
            yield
        except Exception as error:
            message = str(error) if isinstance(error, ParsefleetError) and not private else _UNFINISHED
            for output in [] if self._is_delivered else outputs:
                with contextlib.suppress(ParsefleetError):  # The first error is the one to show.
                    deliver(_error_report(message, output.format), output)
            raise


def _is_plain_file(path: Path) -> bool:
    return not os.path.lexists(path) or (path.is_file() and not path.absolute().is_relative_to("/dev"))


def _error_report(message: str, format_: str) -> str:
    from parsefleet_scorer.render.junit import as_junit
    from parsefleet_scorer.render.page import Page, Test
    from parsefleet_scorer.render.text import as_markdown

    first, *rest = message.splitlines()
    if format_ == JUNIT:
        return as_junit([Test("parsefleet", "the gate gives a verdict", "error", first, rest)])
    return as_markdown(Page("The gate gave no verdict", [first, *rest], [], [], []).printable())
