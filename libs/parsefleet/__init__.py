"""Ranks document parsers by accuracy, time and cost.

    result = parsefleet.run(suite="docfail", dataset="checks", arms=["strike", my_function])

docs/reference/python.md describes the names here. Each is imported on first use, since every service and worker
imports this package too, for the parts that they share.
"""

import importlib
from typing import TYPE_CHECKING

from parsefleet.errors import (
    CapReachedError,
    CheckFailedError,
    DocumentError,
    InputError,
    NotFoundError,
    ParsefleetError,
    UnavailableError,
)

__version__ = "0.2.0"

__all__ = [
    "CapReachedError",
    "CheckFailedError",
    "DocumentError",
    "InputError",
    "NotFoundError",
    "ParseResult",
    "ParsefleetError",
    "Plan",
    "Report",
    "Result",
    "Review",
    "UnavailableError",
    "__version__",
    "compare",
    "gate",
    "install",
    "installed",
    "load",
    "parse",
    "plan",
    "rank",
    "review",
    "run",
    "save_baseline",
    "score",
    "uninstall",
]

if TYPE_CHECKING:
    from parsefleet_api.public import (
        compare,
        gate,
        install,
        installed,
        load,
        parse,
        plan,
        rank,
        review,
        run,
        save_baseline,
        score,
        uninstall,
    )
    from parsefleet_api.results import ParseResult, Plan, Report, Result, Review
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "results" if name[0].isupper() else "public"
        return getattr(importlib.import_module(f"parsefleet_api.{module}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
