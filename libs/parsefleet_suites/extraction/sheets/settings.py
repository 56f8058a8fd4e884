"""labels.yaml, which decides what a sheet leaves open. It lies beside the sheet, and so travels with the dataset."""

import re
from typing import Annotated, Any, Literal

import pydantic

from parsefleet.datasets import DatasetFiles
from parsefleet.formats import userfiles
from parsefleet.formats.yaml_loader import Keys

SETTINGS_FILE = "labels.yaml"
IGNORE = "ignore"

_SYNONYMS = {",": "comma", ".": "point", "dot": "point", "period": "point", "dayfirst": "DMY", "monthfirst": "MDY"}


def _usual_spelling(value: Any) -> Any:
    """Takes a choice in any case, and as people also write it, such as `dd/mm/yyyy` or `day first`."""
    if not isinstance(value, str):
        return value
    word = re.sub(r"[-_\s]", "", value.lower())
    order = re.sub(r"(.)\1+", r"\1", re.sub(r"\W", "", word)).upper()
    return order if order in ("DMY", "MDY", "YMD") else _SYNONYMS.get(word, word)


_CHOICE = pydantic.BeforeValidator(_usual_spelling)
_Texts = Annotated[list[str], pydantic.BeforeValidator(userfiles.as_list)]


class Formats(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """How cells are written. None leaves it to the column."""

    date_order: Annotated[Literal["DMY", "MDY", "YMD"] | None, _CHOICE] = None
    decimal_mark: Annotated[Literal["point", "comma"] | None, _CHOICE] = None
    percentages: Annotated[Literal["whole", "fraction"] | None, _CHOICE] = None
    dash: Annotated[Literal["zero", "empty"] | None, _CHOICE] = None
    empty: _Texts | None = None
    list_separator: Annotated[str, pydantic.Field(min_length=1)] | None = None


class ColumnSettings(Formats):
    """One column's own formats, and its field or `ignore`."""

    field: str | None = None


def _as_column(value: Any) -> Any:
    return value if isinstance(value, dict) else {"field": value or IGNORE}


class Settings(Formats):
    """The whole file."""

    file_column: str | None = None
    sheets: _Texts | None = None
    columns: dict[str, Annotated[ColumnSettings, pydantic.BeforeValidator(_as_column)]] = {}

    def of_column(self, header: str) -> ColumnSettings:
        """Returns what holds for a column: its own settings, and else those of all columns."""
        own = next((one for name, one in self.columns.items() if same_header(name, header)), ColumnSettings())
        shared = {name: getattr(self, name) for name in Formats.model_fields if getattr(own, name) is None}
        return own.model_copy(update=shared)


def same_header(first: str, second: str) -> bool:
    return first.casefold().split() == second.casefold().split()


def find_settings(paths: list[str]) -> list[str]:
    """Returns the paths of the settings. Notepad adds .txt to a name."""
    return [path for path in paths if re.fullmatch(r"labels\.ya?ml(\.txt)?", path.lower())]


def read_settings(files: DatasetFiles, path: str) -> Settings:
    data, name = files.read(path), files.name(path)
    keys = Keys(texts={"file_column", "sheets", "empty", "field", "list_separator"})
    return userfiles.validate(userfiles.parse_yaml(data, name, keys), Settings, name)
