"""A small dataset, and a paid run of it that the tests repeat."""

from tests.support.commands import figures
from tests.support.model_standin import MODELS

MARKER = "Zanzibar7391"
CONTRACTS = {
    "secret": f"The fee for {MARKER} is due within {{--thirty--}}{{++sixty++}} days of each invoice that is sent.",
    "lease": "The tenant shall give {--two--}{++three++} months of notice before the term comes to an end.",
    "supply": "The supplier shall keep all records for {--five--}{++seven++} years after the last delivery.",
}
REPEATS = 4
JOBS = len(CONTRACTS) * REPEATS
CAP = ("--max-cost-usd", 20)
PAID = ("--arms", "oracle,blind,strike,extend", "--repeats", REPEATS, "--concurrency", 4, *MODELS, *CAP)


def scores(report):
    """Without costs: the model's cache is warm for all but a cluster's first run."""
    ranking, *rest = figures(report)
    return [{name: value for name, value in row.items() if "usd" not in name} for row in ranking], rest
