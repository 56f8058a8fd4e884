"""The parameters of each type of DocFailBench assertion, and what can be wrong with them."""

import re
from typing import Annotated, Any, Literal

import pydantic

from parsefleet.text.phrases import suggest
from parsefleet_suites.assertions.checks import Check, Params

_LOCATING = ("text", "expected", "caption", "anchor", "before", "after", "latex", "first", "second")
"""The parameters that say where on the page a check looks, the most useful first."""


def _must_be(description: str) -> pydantic.WrapValidator:
    """Replaces whatever pydantic finds wrong with a value by one description of what it must be."""

    def validate(value: Any, handler: pydantic.ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except pydantic.ValidationError:
            raise ValueError(f"must be {description}") from None

    return pydantic.WrapValidator(validate)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank. Give the text to look for")
    return text


def _compiles(pattern: str) -> str:
    if not pattern:
        raise ValueError("is empty. Give a regular expression")
    try:
        re.compile(pattern, re.MULTILINE)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a Python regular expression: {error}. Fix it") from error
    return pattern


def _as_number(value: Any) -> float:
    """Reads a number as Python does, also in quotes or in full-width digits. True and false are none."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("is no number")
    return float(str(value))


def _as_whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError("is not whole")
    return int(number)


def _not_quoted(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("is in quotes")
    return value


def _has_area(box: tuple[float, ...]) -> tuple[float, ...]:
    left, top, right, bottom = box
    if right <= left or bottom <= top:
        raise ValueError("has no area")
    return box


_AnyText = Annotated[str, _must_be("a string. Put it in quotes")]
_Text = Annotated[_AnyText, pydantic.AfterValidator(_not_blank)]
_Pattern = Annotated[_AnyText, pydantic.AfterValidator(_compiles)]
_Number = Annotated[float, pydantic.BeforeValidator(_as_number)]
_Whole = Annotated[int, pydantic.BeforeValidator(_as_whole), pydantic.BeforeValidator(_as_number)]
_Count = Annotated[_Whole, pydantic.Field(ge=0), _must_be("a whole number, 0 or more")]
_Positive = Annotated[_Whole, pydantic.Field(ge=1), _must_be("a whole number, 1 or more")]
_Share = Annotated[_Number, pydantic.Field(ge=0, le=1), _must_be("a number from 0 to 1")]
_Flag = Annotated[bool, pydantic.BeforeValidator(_not_quoted), _must_be("true or false, without quotes")]
_Box = Annotated[
    tuple[_Number, ...],
    pydantic.AfterValidator(_has_area),
    _must_be("[left, top, right, bottom], in points from the top left of the page"),
]


class _Model(pydantic.BaseModel, extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True):
    """A case may keep notes of its own among its parameters, so unknown names are ignored."""


class _OneText(_Model):
    text: _Text


class _Search(_Model):
    pattern: _Pattern
    ignore_case: _Flag = True


class _Order(_Model):
    before: _Text
    after: _Text


class _TableShape(_Model):
    row_count: _Count | None = None
    col_count: _Count | None = None
    table_index: _Count | None = None


class _GridCell(_Model):
    row: _Count
    col: _Count
    expected: _AnyText
    table_index: _Count = 0


class _Formula(_Model):
    latex: _Text


class _VisualFormula(_Formula):
    threshold: _Share = 0.85


class _Grounded(_OneText):
    bbox: _Box | None = None


class _Caption(_Model):
    anchor: _Text
    caption: _Text
    max_lines: _Count = 3


class _PageNumber(_Model):
    page: _Text


class _PagePattern(_Model):
    """Takes the place of `_PageNumber` if no `page` is given."""

    pattern: _Pattern


class _RepeatedTail(_Model):
    n: _Positive = 5
    max_repeats: _Count = 6


class _Fact(_OneText):
    holds: _Flag = True


class _Neighbours(_Model):
    first: _Text
    second: _Text
    direction: Annotated[Literal["right", "below"], _must_be("right or below")]
    holds: _Flag = True


FACT_MODELS: dict[str, type[_Model]] = {
    "words_in_row": _Fact,
    "table_neighbours": _Neighbours,
    "heading": _Fact,
    "struck_text": _Fact,
}
"""Our own types. Each is a method of `FactChecks`."""
_MODELS: dict[str, type[_Model]] = {
    "text_presence": _OneText,
    "text_absence": _OneText,
    "regex_match": _Search,
    "regex_absence": _Search,
    "reading_order": _Order,
    "table_cell_exists": _OneText,
    "table_shape": _TableShape,
    "table_grid_cell": _GridCell,
    "formula_contains": _Formula,
    "formula_visual": _VisualFormula,
    "element_grounded": _Grounded,
    "caption_binding": _Caption,
    "cjk_spacing": _OneText,
    "no_page_number": _PageNumber,
    "no_repeated_ngram_tail": _RepeatedTail,
    **FACT_MODELS,
}
"""Each of upstream's types is also a method of `CompatibleChecks` and `StrictChecks`, unless it runs a pattern."""
TYPES = tuple(_MODELS)


def problems(check_type: str, params: Params) -> list[str]:
    """Returns why a check of this type cannot be run with these parameters. Each problem names its fix."""
    if check_type not in _MODELS:
        return [f"`{check_type}` is not a type of assertion. {suggest(check_type, TYPES)}"]
    if check_type == "no_page_number" and params.get("page") is None and params.get("pattern") is None:
        return ["`page` is missing. Add it, or a `pattern`, to `params`."]
    try:
        _read(check_type, params)
    except pydantic.ValidationError as error:
        return [
            f"`{fault['loc'][0]}` is missing. Add it to `params`."
            if fault["type"] == "missing"
            else f"`{fault['loc'][0]}` {fault['ctx']['error']}."
            for fault in error.errors()
        ]
    return []


def names(check_type: str) -> list[str]:
    """Returns the names of a type's parameters. An unknown type has none."""
    if check_type == "no_page_number":
        return [*_PageNumber.model_fields, *_PagePattern.model_fields]
    return list(_MODELS.get(check_type, _Model).model_fields)


def values(check: Check) -> dict[str, Any] | None:
    """Returns a check's parameters with the defaults filled in, or None if it has `problems`."""
    if check.type not in _MODELS:
        return None
    try:
        return vars(_read(check.type, check.params))
    except pydantic.ValidationError:
        return None


def sought(check: Check) -> list[str]:
    """Returns the texts that say where on the page a check looks."""
    given = values(check) or {}
    return [given[name] for name in _LOCATING if given.get(name)]


def _read(check_type: str, params: Params) -> _Model:
    given = {name: value for name, value in params.items() if value is not None}
    if check_type == "no_page_number" and "page" not in given:
        return _PagePattern.model_validate(given)
    return _MODELS[check_type].model_validate(given)
