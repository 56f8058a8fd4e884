"""What the functions of `import parsefleet` return."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from parsefleet.errors import InputError

if TYPE_CHECKING:
    import pandas

_DETAIL_FIELDS = ("answers", "losses")


class Report:
    """A report of the scorer's. It prints as the command's table, and shows as HTML in Jupyter."""

    data: dict[str, Any]
    """What the command prints with --json. `report[key]` reads it too."""

    def __init__(self, report: str) -> None:
        """`report` is in the scorer's format `json+text`."""
        self.data = json.loads(report)
        text = self.data.pop("text")
        self._table: str = text["table"]
        self._markdown: str = text["md"]

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def __repr__(self) -> str:
        return self._table.rstrip("\n")

    def _repr_html_(self) -> str:
        from markdown_it import MarkdownIt

        # With these rules alone, no text can become a tag, a link or a picture.
        renderer = MarkdownIt("zero").enable(["heading", "table", "list", "blockquote", "escape", "backticks"])
        # The classes keep Jupyter from reading the text between two prices as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{renderer.render(self._markdown)}</div>'


class Result(Report):
    """A run's board."""

    gate: dict[str, Any] | None
    """The gate's JSON report, if this call gated the run."""

    def __init__(self, report: str, gate: dict[str, Any] | None = None) -> None:
        super().__init__(report)
        self.gate = gate

    @property
    def run_id(self) -> str:
        return str(self.data["run_id"])

    @property
    def ranking(self) -> list[dict[str, Any]]:
        """A row for each arm, with `arm`, `score`, `ci95`, `tier`, `completion` and the suite's own columns."""
        rows: list[dict[str, Any]] = self.data["ranking"]
        return rows

    @property
    def cases(self) -> list[dict[str, Any]]:
        """A row for each arm and case, with `arm`, `id`, `score` and the suite's own fields."""
        rows: list[dict[str, Any]] = self.data["cases"]
        return rows

    def to_pandas(self) -> "pandas.DataFrame":
        """Returns the cases with a row for each answer, or each lost field. A case that has none keeps one row."""
        try:
            import pandas
        except ImportError as error:
            raise InputError("A DataFrame needs pandas. Install it: pip install pandas") from error
        return pandas.DataFrame(_tidy_rows(self.cases))


def _tidy_rows(cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Joins each case to each of its details. Where both have a field, the case's is named `case_FIELD`."""
    details = [[detail for field in _DETAIL_FIELDS for detail in case.get(field) or []] for case in cases]
    taken = {name for of_case in details for detail in of_case for name in detail}
    rows = []
    for case, of_case in zip(cases, details, strict=True):
        shared = {
            f"case_{name}" if name in taken else name: value
            for name, value in case.items()
            if name not in _DETAIL_FIELDS
        }
        rows += [shared | detail for detail in of_case or [{}]]
    return rows


@dataclass(frozen=True, repr=False)
class Review:
    """Where the review of a run without labels stands. It prints as its status."""

    run_id: str
    status: dict[str, Any]
    """With `next_step`, which is `answer`, `more_pages` or `stop`, and `use`, the parsers that are recommended."""
    items: list[dict[str, Any]]
    """The next unanswered ones, as the lines of an export."""
    imported: dict[str, int] | None
    """What came of the answers, if this call gave any."""
    by_model: dict[str, Any] | None = None
    """If this call named a `reviewer`: the items that models have `answered`, and the `spent_usd`, over all calls."""

    def __repr__(self) -> str:
        status = self.status
        counts = f"Answers in the sample: {status['answers']:,}. Items still open: {status['open_items']:,}."
        return "\n".join(filter(None, [counts, f"{status['headline']} {status['detail']}", status["recommendation"]]))


class Plan(TypedDict):
    """What `parsefleet plan --json` prints."""

    run_id: str | None
    suite: str
    dataset: str
    split: str
    cases: int
    pages: int | None
    lines: list[dict[str, Any]]
    calls: int
    expected_usd: float
    worst_usd: float
    spent_usd: float
    max_cost_usd: float | None
    unpriced: list[str]
    expected_seconds: float
    untimed_arms: list[str]
    hosts: list[dict[str, Any]]
    arms_without_host: list[str]
    programs: list[str]
    obstacles: list[str]
    warning: str | None


@dataclass(frozen=True)
class ParseResult:
    """One document's parse, with the fields of `parsefleet parse --json`. It prints as its Markdown."""

    arm: str
    pages: int
    seconds: float | None
    usd: float | None
    warnings: list[str]
    markdown: str
    blocks: list[dict[str, Any]]

    def __str__(self) -> str:
        return self.markdown
