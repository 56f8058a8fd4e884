"""Turns a dataset's sheets into each document's label."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from parsefleet.datasets import DatasetFiles
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import Json
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.labels import with_schema_types


@dataclass
class Answers:
    """What a dataset's sheets say."""

    labels: dict[str, Json] = field(default_factory=dict)
    """By the document's path. A document with no row has none."""
    absent: dict[str, tuple[Json, str]] = field(default_factory=dict)
    """The rows whose document is not there, by the name as written: the label, and a message that names the cell."""
    unlabelled: list[FieldPath] = field(default_factory=list)
    """The schema's fields that have no column, and so must count neither for nor against an arm."""
    sheets: list[str] = field(default_factory=list)
    """The paths of the files that were read, which are no documents."""
    notices: list[str] = field(default_factory=list)


def find_sheets(paths: Sequence[str]) -> list[str]:
    """Returns the dataset's sheets of labels. It is empty if the labels are in none."""
    return [path for path in paths if path.lower() == "labels.csv"]


def read_answers(files: DatasetFiles, schema: Json, documents: Sequence[str]) -> Answers:
    """Reads each document's label, as the schema types it."""
    answers = Answers(sheets=find_sheets(files.paths()))
    by_stem = {PurePosixPath(path).stem: path for path in documents}
    for row in csv.DictReader(io.StringIO(userfiles.decode(files.read(answers.sheets[0]), answers.sheets[0]))):
        answers.labels[by_stem[PurePosixPath(row.pop("file")).stem]] = with_schema_types(schema, row).value
    return answers


def propose_schema(files: DatasetFiles, documents: Sequence[str]) -> Json:
    """Returns a JSON Schema for the sheets' columns."""
    header = next(csv.reader(io.StringIO(userfiles.decode(files.read("labels.csv"), "labels.csv"))))
    return {"type": "object", "properties": {name: {"type": "string"} for name in header if name != "file"}}
