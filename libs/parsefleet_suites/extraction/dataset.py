"""Reads a dataset in DocuBench's layout or in LongExtractBench's. Either suite takes either."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import pydantic

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import by_lower_ending, match_names
from parsefleet.errors import InputError, many_problems
from parsefleet.formats import filetypes, userfiles
from parsefleet.formats.json_values import Json
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE
from parsefleet_suites.dataset import smoke_subset
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.graders.limits import levels
from parsefleet_suites.extraction.graders.longextract import load_answer
from parsefleet_suites.extraction.labels import with_schema_types
from parsefleet_suites.suite import Listing, MissingSplitError, WantedFile

OWN_SUITE = "extraction"
"""The suite that follows no benchmark. Its dataset is read in `folder/`."""
SPLITS = ("all", "available")
SCHEMA, LABEL, GUIDELINES = "schema", "label", "guidelines"

_FIELDS_NAMED = 5
_SOURCES = "sources.json"
_SCHEMAS = ("schema.json", "final_schema.json", "final_schema_pruned_v3.json")
_ANSWERS = ("ground_truth.json", "ground_truth_pruned_v3.json")

# DocuBench describes what is hard about a document in free words. These make tags of them.
CHALLENGES = {
    "arrays": r"array|line.item",
    "reconciling totals": r"reconcil",
    "right to left": r"\brtl\b|right.to.left|hebrew|arabic",
    "CJK": r"\bcjk\b|chinese|japanese|korean",
    "rotated": r"rotat|upside",
    "needle": r"needle",
    "handwriting": r"handwrit",
}


class Entry(pydantic.BaseModel):
    """A case: one document."""

    id: str
    file_type: str | None = None
    name: str | None = None
    language: str | None = None
    pages: int | None = None
    tags: list[str] = []
    critical: bool = False
    wrapped: bool = False
    """Its label is an answer file of LongExtractBench's, which may hold citations."""
    unlabelled: list[FieldPath] = []
    """In the suite `extraction`: the schema's fields that nobody labelled, which count neither way."""


class _Source(pydantic.BaseModel, extra="ignore", coerce_numbers_to_str=True, str_strip_whitespace=True):
    """An entry of DocuBench's sources.json."""

    doc_id: str
    name: str | None = None
    lang: str | None = None
    ftype: str | None = None
    pages: Annotated[int, pydantic.Field(ge=0, lt=2**31)] | None = None
    hard_feature: str | None = None
    tags: Annotated[list[str], pydantic.BeforeValidator(userfiles.as_list)] = []
    critical: bool | None = None


_Found = tuple[Entry, dict[str, str]]
"""With the path of each role that it has a file for."""


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists the documents of a split, each with its schema, its label and any guidelines."""
    paths = files.paths()
    problems: list[str] = []
    in_folders = any(path.startswith("labels/") and path.count("/") == 1 and _is_json(path) for path in paths)
    found = _find_docubench(files, paths, problems) if in_folders else _find_longextract(files, paths, problems)
    if problems:
        raise many_problems(f"The dataset {files.location}", problems)
    if not found:
        raise InputError(
            f"{files.location} has neither labels/ID.json nor ID/ground_truth.json. Name the folder that holds "
            "documents/, schemas/ and labels/, or the one that holds a folder for each document."
        )
    lacking = [entry.id for entry, roles in found if SOURCE not in roles]
    if split == "available":
        found = [(entry, roles) for entry, roles in found if SOURCE in roles]
        if not found:
            raise MissingSplitError(f"{files.location} has labels, but none of their documents. Add them.")
    chosen = smoke_subset(found, lambda pair: pair[0].id) if smoke else found
    left_out = lacking if split == "available" else []
    notices = [f"Left out for want of their files: {len(left_out):,} documents."] if left_out else []
    findings = _check_labels(files, chosen)
    if findings.unasked:
        notices.append(
            "Some labels have fields that their schemas do not ask for, so that every arm can lose points there: "
            f"{listed(findings.unasked, _FIELDS_NAMED)}. Add them to the schemas, or remove them."
        )
    heading = f"The dataset {files.location}"
    return Listing(
        cases=[entry.model_dump(exclude={"unlabelled"}) for entry, _ in chosen],
        files=[_wanted_file(entry, role, path, files) for entry, roles in chosen for role, path in roles.items()],
        notices=[*notices, *encoding_notices(files, [roles[SOURCE] for _, roles in chosen if SOURCE in roles])],
        strict_refusal=str(many_problems(heading, findings.unreadable)) if findings.unreadable else None,
        flaws=[
            f"{files.location} has a label for {id_}, but not its document. Add it."
            for id_ in lacking
            if split == "all"
        ],
    )


class _Findings(NamedTuple):
    """What is wrong with a dataset's labels."""

    unreadable: list[str]
    """What strict scoring could not grade fairly."""
    unasked: list[str]
    """Fields of labels that no arm is asked for."""


def _check_labels(files: DatasetFiles, chosen: Sequence[_Found]) -> _Findings:
    """Checks each label against its schema. Raises InputError for a schema that no grader could follow."""
    findings = _Findings([], [])
    misspelt: list[str] = []
    for entry, roles in chosen:
        with contextlib.suppress(InputError):  # A file that is not JSON is named later, with those of other faults.
            schema = _read_json(files, roles[SCHEMA])
            misspelt += misspelt_types(schema, files.name(roles[SCHEMA]))
            if not isinstance(schema, dict):
                findings.unreadable.append(f"{files.name(roles[SCHEMA])} is not an object. Give a JSON Schema.")
            label = _read_json(files, roles[LABEL])
            typed = with_schema_types(schema, load_answer(label) if entry.wrapped else label)
            findings.unreadable.extend(f"{files.name(roles[LABEL])}: {problem}" for problem in typed.problems)
            findings.unasked.extend(f"`{field}` in {roles[LABEL]}" for field in typed.unasked)
    if misspelt:
        raise many_problems(f"The dataset {files.location}", list(dict.fromkeys(misspelt)))
    return findings


def _read_json(files: DatasetFiles, path: str) -> Json:
    return userfiles.parse_json(files.read(path), files.name(path))


def encoding_notices(files: DatasetFiles, documents: Sequence[str]) -> list[str]:
    """Names the documents of plain text whose encoding is a guess."""
    encodings = {}
    for path in documents:
        if filetypes.file_type_of(path) in filetypes.PLAIN_TEXT:
            with contextlib.suppress(InputError):  # A file that cannot be read is named later.
                encodings[path] = userfiles.encoding_of(files.read(path))
    return userfiles.guessed_encodings(encodings)


def misspelt_types(schema: Json, name: str) -> Iterator[str]:
    """Yields a problem for each type such as OBJECT, as some vendors write it.

    The graders would take all that it holds for one value.
    """
    for node in (node for level in levels(schema) for node in level if isinstance(node, dict)):
        for kind, holder in (("object", "properties"), ("array", "items")):
            if holder in node and node.get("type") != kind and str(node.get("type")).strip(" .").lower() == kind:
                yield f"{name}: {node['type']!r} is no type of JSON Schema. Write {kind!r}."


def _wanted_file(entry: Entry, role: str, path: str, files: DatasetFiles) -> WantedFile:
    if role == SOURCE:
        return WantedFile(entry.id, role, path, "document", files.location, filetypes.file_type_of(path) or "")
    return WantedFile(entry.id, role, path, "remarks" if role == GUIDELINES else "json", files.location)


def _find_docubench(files: DatasetFiles, paths: Sequence[str], problems: list[str]) -> list[_Found]:
    """Finds the cases in DocuBench's layout: labels/ID.json, schemas/ID.json and documents/ID.*."""
    ids, by_stem = _files_by_id(paths)
    entries, found = described_entries(files, ids, problems), []
    for id_ in ids:
        labels, schemas = (list(filter(_is_json, by_stem[folder, id_])) for folder in ("labels", "schemas"))
        documents = [path for path in by_stem["documents", id_] if filetypes.file_type_of(path)]
        if not schemas:
            problems.append(f"{files.name(f'schemas/{id_}.json')} is missing. Add it, or remove the label.")
        if len(documents) > 1:
            problems.append(f"{files.name(documents[0])} and {documents[1]} have one id. Keep one.")
        elif by_stem["documents", id_] and not documents:
            kinds = ", ".join(filetypes.MEDIA_TYPES)
            problems.append(
                f"{files.name(by_stem['documents', id_][0])} is of no known type. Save it as one of: {kinds}."
            )
        guidelines = [path for path in by_stem["guidelines", id_] if path.lower().endswith(".txt")]
        if by_stem["guidelines", id_] and not guidelines:
            problems.append(f"{files.name(by_stem['guidelines', id_][0])} would reach no arm. Save it as {id_}.txt.")
        roles = {SOURCE: documents, SCHEMA: schemas, LABEL: labels, GUIDELINES: guidelines}
        if documents:
            entries[id_].file_type = filetypes.file_type_of(documents[0])
        found.append((entries[id_], {role: candidates[0] for role, candidates in roles.items() if candidates}))
    return found


def described_entries(files: DatasetFiles, ids: Sequence[str], problems: list[str]) -> dict[str, Entry]:
    """Returns each document's case, with whatever the dataset's sources.json says of it."""
    sources = _read_sources(files, by_lower_ending(files.paths()).get(_SOURCES), problems)
    source_ids, entries = match_names(ids, sources), {}
    for id_ in ids:
        source = sources[source_ids[id_]] if id_ in source_ids else _Source(doc_id=id_)
        challenges = [tag for tag, words in CHALLENGES.items() if re.search(words, source.hard_feature or "", re.I)]
        entries[id_] = Entry(
            id=id_,
            file_type=filetypes.file_type_of(f".{source.ftype}"),
            name=source.name,
            language=source.lang,
            pages=source.pages,
            tags=list(dict.fromkeys(filter(None, [*challenges, *source.tags]))),
            critical=bool(source.critical),
        )
    return entries


def _files_by_id(paths: Sequence[str]) -> tuple[list[str], dict[tuple[str, str], list[str]]]:
    """Returns the ids, as the labels' names spell them, and the paths for each folder and id, however spelt."""
    stems: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in paths:
        folder, _, name = path.partition("/")
        stems[folder][name.rpartition(".")[0]].append(path)
    ids = sorted(stem for stem, files in stems["labels"].items() if "/" not in stem and any(map(_is_json, files)))
    by_id: dict[tuple[str, str], list[str]] = defaultdict(list)
    for folder in ("labels", "schemas", "documents", "guidelines"):
        for id_, stem in match_names(ids, stems[folder]).items():
            by_id[folder, id_] = stems[folder][stem]
    return ids, by_id


def _find_longextract(files: DatasetFiles, paths: Sequence[str], problems: list[str]) -> list[_Found]:
    """Finds the cases in LongExtractBench's layout: a folder for each document."""
    present, found = by_lower_ending(paths), []
    names = {SOURCE: ("document.pdf",), SCHEMA: _SCHEMAS, LABEL: _ANSWERS, GUIDELINES: ("guidelines.txt",)}
    for slug in sorted({path.rpartition("/")[0] for path in paths if path.count("/") == 1}):
        existing = {
            role: [path for name in candidates if (path := present.get(f"{slug}/{name}"))]
            for role, candidates in names.items()
        }
        roles = {role: candidates[0] for role, candidates in existing.items() if candidates}
        if SCHEMA in roles and LABEL in roles:
            found.append((Entry(id=slug, file_type=filetypes.PDF, wrapped=True), roles))
        elif roles:
            missing = _ANSWERS[0] if SCHEMA in roles else _SCHEMAS[0]
            problems.append(f"{files.name(f'{slug}/{missing}')} is missing. Add it, or remove the folder.")
    return found


def _read_sources(files: DatasetFiles, path: str | None, problems: list[str]) -> dict[str, _Source]:
    """Reads sources.json, which describes the documents, by id."""
    if path is None:
        return {}
    name = files.name(path)
    entries = _read_json(files, path)
    if not isinstance(entries, list):
        raise InputError(f"{name} must be a list, with an object for each document.")
    sources: dict[str, _Source] = {}
    for number, value in enumerate(entries, 1):
        try:
            source = userfiles.validate(value, _Source, f"{name}, entry {number}")
        except InputError as error:
            problems.append(str(error))
            continue
        if sources.setdefault(source.doc_id, source) is not source:
            problems.append(f"{name}, entry {number}: an earlier entry has the id {source.doc_id!r} too. Keep one.")
    return sources


def _is_json(path: str) -> bool:
    return path.lower().endswith(".json")
