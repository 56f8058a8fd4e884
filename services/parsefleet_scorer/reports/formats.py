"""Writes a report in the format that was asked for."""

from parsefleet.errors import InputError
from parsefleet.text.phrases import suggest
from parsefleet_scorer.explorer.html import as_html
from parsefleet_scorer.render.data import as_csv, as_json
from parsefleet_scorer.render.junit import as_junit
from parsefleet_scorer.render.page import Output
from parsefleet_scorer.render.text import as_markdown, as_table

_FORMATS = ("table", "md", "json", "csv", "html")
JSON_WITH_TEXT = "json+text"
"""For the Python API: the JSON, whose field `text` has the formats `table` and `md`. So a run is scored once."""


def require_format(name: str, of_gate: bool = False) -> None:
    formats = (*_FORMATS, "junit") if of_gate else _FORMATS
    if name not in (*formats, JSON_WITH_TEXT):
        raise InputError(f"There is no format {name!r}. {suggest(name, formats)}")


def render(output: Output, format_: str, width: int = 0) -> bytes:
    """Returns the report as UTF-8. `width` is for a table, and zero lets it be as wide as it needs."""
    require_format(format_, of_gate=bool(output.tests))
    if format_ == JSON_WITH_TEXT:
        return as_json({"text": {name: render(output, name, width).decode() for name in ("table", "md")}} | output.data)
    match format_:
        case "json":
            return as_json(output.data)
        case "csv":
            text = as_csv(output.rows)
        case "md":
            text = as_markdown(output.page.printable())
        case "junit":
            text = as_junit(output.tests)
        case "html":
            return as_html(output)
        case _:
            text = as_table(output.page.printable(), width)
    return text.encode(errors="backslashreplace")  # JSON can hold half of a surrogate pair.
