"""Errors that people see, grouped by what they can do next. Each message names the cause and the fix.

ParsefleetError
├── CheckFailedError     the work was done, and found a problem (exit 1)
├── InputError           fix the input or the configuration (exit 2)
│   ├── NotFoundError    a run, file or object is not there
│   ├── DamagedError     an object in the store cannot be read
│   └── DocumentError    one document cannot be handled; the others can
│       └── CrashError   code raised an exception on one file, which may be a bug of ours
├── CapReachedError      the next call does not fit; raise the cap (exit 3)
└── UnavailableError     something did not answer; try again (exit 4)
    └── OwnFaultError    our code, an arm's set-up or the machine failed, and no document is to blame
"""

from typing import Any

MACHINE_ERRORS = (ImportError, MemoryError, OSError)
"""Built-in exceptions that point to the machine or the installation, and never to a document."""

_PROBLEMS_SHOWN = 20


class ParsefleetError(Exception):
    """The base of every error that people see. `exit_code` is the command's."""

    exit_code: int
    result: Any = None
    """From the Python API: what the call had by then, such as the board of a run that stopped at its cap."""


class CheckFailedError(ParsefleetError):
    """The work was done, and found a problem, as when a gate fails."""

    exit_code = 1


class InputError(ParsefleetError):
    """The input or the configuration is wrong."""

    exit_code = 2


class NotFoundError(InputError):
    """A run, file or object is not there."""


class DamagedError(InputError):
    """An object in the store cannot be read."""


class DocumentError(InputError):
    """One document cannot be handled.

    `reason` is a short, stable name for the cause, by which reports count failures.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)  # Both, so that the error survives pickling between processes.
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


class CrashError(DocumentError):
    """Code raised an exception on one file.

    Work that only looks at files goes on with the others. For an arm it is our fault, and not its result.
    """


class CapReachedError(ParsefleetError):
    """The next paid call would pass the run's cap on cost."""

    exit_code = 3


class MonthSpentError(CapReachedError):
    """The next paid call would pass the month's ceiling, or the team's budget. A higher cap does not help."""


class UnavailableError(ParsefleetError):
    """Something did not answer, and may on another try."""

    exit_code = 4


class OwnFaultError(UnavailableError):
    """Our code, an arm's set-up or the machine failed. `reason` is as in DocumentError."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


def many_problems(heading: str, problems: list[str]) -> InputError:
    """Makes one error of a list of problems, so that people can fix them all in one go."""
    if len(problems) == 1:
        return InputError(problems[0])
    lines = [f"{heading} has {len(problems)} problems:", *(f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN])]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more.")
    return InputError("\n".join(lines))
