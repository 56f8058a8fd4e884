"""Reads a dataset in OB-LegalQA's layout, and what `forge` noted of its origin."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated, Any

import pydantic

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import inner_path, match_names
from parsefleet.errors import InputError, NotFoundError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.filetypes import WORD
from parsefleet.records.runs import DOCUMENT_CASE, Case
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE, TEXT_TWIN
from parsefleet.v1.judge_pb2 import AnswerKey
from parsefleet.v1.run_pb2 import Caveat
from parsefleet_suites.dataset import smoke_subset
from parsefleet_suites.suite import Listing, MissingSplitError, WantedFile

ROWS_PATH = "data/eval.jsonl"
DOCUMENTS_PATH = "data/documents.jsonl"
WORD_SPLIT = "word"
PDF_FIELDS = {"tagged": "pdf", "scanned": "pdf_scanned", WORD_SPLIT: "pdf"}
"""By split. A Word file lies beside the tagged PDF that was printed from it, under the same name."""
VIEWS = ("oracle", "blind")

_MAX_TEXT = 20_000
_LIKENESS = 0.9
_MOST_NAMED = 3

FORGE_LOG_PATH = "forge.json"


def _whole_number_as_text(value: Any) -> Any:
    """Reads 45 as "45", which a spreadsheet writes so. A decimal is refused, since 2.50 has already become 2.5."""
    if isinstance(value, float):
        raise ValueError("write this number in quotes, as the document spells it")
    return str(value) if type(value) is int else value


def _filled(value: str) -> str:
    if not value.strip():
        raise ValueError("this is empty; fill it in or remove it")
    return value.strip()


def _document_id(value: str) -> str:
    inner_path(value)
    return value


_Text = Annotated[
    str, pydantic.StringConstraints(max_length=_MAX_TEXT), pydantic.BeforeValidator(_whole_number_as_text)
]
_Filled = Annotated[_Text, pydantic.AfterValidator(_filled)]
_Phrases = Annotated[list[_Filled], pydantic.BeforeValidator(userfiles.as_list)]
_Paths = Annotated[
    list[Annotated[str, pydantic.AfterValidator(inner_path)]], pydantic.BeforeValidator(userfiles.as_list)
]
_Ids = Annotated[
    list[Annotated[_Filled, pydantic.AfterValidator(_document_id)]], pydantic.BeforeValidator(userfiles.as_list)
]


class QuestionRow(pydantic.BaseModel, extra="ignore"):
    """A case: one line of data/eval.jsonl, with a question, its answer key and its documents."""

    id: _Filled
    task_type: _Text | None = None
    question: _Filled
    answer: _Filled
    answer_detail: _Text | None = None
    documents: _Ids
    pdf: _Paths = []
    pdf_scanned: _Paths = []
    match_correct: _Phrases = []
    match_stale: _Phrases = []
    match_fused: _Phrases = []
    tags: _Phrases = []
    critical: bool | None = None
    worded_by: _Filled | None = None
    """The model that wrote `question`, if one did."""
    rule_made_question: _Filled | None = None
    """What the literal reader is asked in its place."""

    @pydantic.model_serializer(mode="wrap")
    def _without_unused_wording(self, dump: pydantic.SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leaves out those two if they are not set, since a row's fields go into its dataset's digest."""
        unused = [name for name in ("worded_by", "rule_made_question") if getattr(self, name) is None]
        return {name: value for name, value in dump(self).items() if name not in unused}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _no_misspelt_field(cls, row: Any) -> Any:
        """Refuses a near miss of a field's name, which would silently drop a key. Other fields are ignored."""
        for name in sorted(row.keys() - cls.model_fields.keys()) if isinstance(row, dict) else ():
            plain = name.strip().lower().replace("-", "_").replace(" ", "_")
            lacking = [field for field in cls.model_fields if field not in row or field == plain]
            if meant := difflib.get_close_matches(plain, lacking, 1, _LIKENESS):
                raise ValueError(f"`{name}` is not known. Write `{meant[0]}`")
        return row

    @pydantic.model_validator(mode="after")
    def _one_path_for_each_document(self) -> "QuestionRow":
        if not self.documents or len(set(self.documents)) < len(self.documents):
            raise ValueError("`documents` must name one or more documents, each once")
        if not self.pdf and not self.pdf_scanned:
            raise ValueError("`pdf` is missing. Add it")
        for field in PDF_FIELDS.values():
            if len(getattr(self, field)) not in (0, len(self.documents)):
                raise ValueError(f"`{field}` must have one path for each entry of `documents`")
        return self

    def as_rule_made(self) -> "QuestionRow":
        """Returns the row as it was before a model worded it."""
        if not self.rule_made_question:
            return self
        return self.model_copy(
            update={"question": self.rule_made_question, "rule_made_question": None, "worded_by": None}
        )

    def answer_key(self) -> AnswerKey:
        return AnswerKey(
            question=self.question,
            answer=self.answer,
            answer_detail=self.answer_detail or "",
            match_correct=self.match_correct,
            match_stale=self.match_stale,
            match_fused=self.match_fused,
        )


class DocumentRow(pydantic.BaseModel, extra="ignore"):
    """One line of data/documents.jsonl: a document that is parsed for its strikes, though no question names it."""

    id: Annotated[_Filled, pydantic.AfterValidator(_document_id)]
    pdf: Annotated[_Paths, pydantic.Field(max_length=1)] = []
    pdf_scanned: Annotated[_Paths, pydantic.Field(max_length=1)] = []

    @property
    def documents(self) -> list[str]:
        return [self.id]

    def case(self) -> Case:
        """Returns it as a run stores it, so that a bundle pins it and a purge finds it as they do a question."""
        return self.model_dump() | {"id": f"{DOCUMENT_CASE}{self.id}", "documents": self.documents}


Row = QuestionRow | DocumentRow


def view_path(document_id: str, view: str) -> str:
    return f"views/{document_id}.{view}.md"


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    """Lists the questions and the documents that have none, with each one's file for this split and its views."""
    name, field = files.name(ROWS_PATH), PDF_FIELDS[split]
    rows = read_rows(files)
    if not any(getattr(row, field) for row in rows.values()):
        raise MissingSplitError(f"{name} has no {split} split: no row has `{field}`. Choose another --split.")
    sources = _sources(rows, field, name)
    if split == WORD_SPLIT:
        sources = _word_files(sources, files)
    chosen = _chosen(rows.values(), smoke)
    unasked = {row.id: sources[row.id].named_at for row in chosen if isinstance(row, DocumentRow)}
    twins = {document: path for row in chosen for document, path in zip(row.documents, row.pdf, strict=False)}
    wanted = []
    for document in dict.fromkeys(document for row in chosen for document in row.documents):
        wanted.append(sources[document])
        for view in VIEWS:  # With no question and no oracle view, a document would be paid for and never scored.
            required_at = unasked.get(document) if view == "oracle" else None
            wanted.append(WantedFile(document, view, view_path(document, view), "text", required_at))
        if twins.get(document, sources[document].path) != sources[document].path:
            wanted.append(WantedFile(document, TEXT_TWIN, twins[document], "unchecked", None))
    notices, caveats = provenance(files, split)
    _note_wording([row for row in rows.values() if isinstance(row, QuestionRow)], notices, caveats)
    has_word_files = split == WORD_SPLIT or any(files.read_optional(word_path(pdf)) for pdf in chosen[0].pdf[:1])
    cases = [row.case() if isinstance(row, DocumentRow) else row.model_dump() for row in chosen]
    return Listing(cases, wanted, notices, caveats, has_word_files=has_word_files)


def _chosen(rows: Iterable[Row], smoke: bool) -> list[Row]:
    """Returns the questions, then the documents that have none. A smoke run takes those only if there is no other."""
    questions: list[Row] = []
    documents: dict[str, Row] = {}
    for row in rows:
        if isinstance(row, QuestionRow):
            questions.append(row)
        else:
            documents[row.id] = row
    asked = {document for row in questions for document in row.documents}
    unasked = [row for id_, row in documents.items() if id_ not in asked]
    return smoke_subset(questions or unasked, lambda row: row.id) if smoke else questions + unasked


def read_rows(files: DatasetFiles) -> dict[str, Row]:
    """Reads the questions and the listed documents, each under the name of its file and line."""
    name = files.name(ROWS_PATH)
    try:
        data = files.read(ROWS_PATH)
    except NotFoundError as error:
        raise InputError(
            f"{name} does not exist. Name the folder that holds data/ and documents/. "
            "`parsefleet forge` makes one from Word files. For a dataset of another benchmark, give its --suite. "
            "`parsefleet rank` takes documents that have no labels."
        ) from error
    problems: list[str] = []
    rows: dict[str, Row] = {}
    line_of: dict[str, int] = {}
    for line, row in userfiles.json_lines(data, name, QuestionRow, problems):
        rows[f"{name}, line {line}"] = row
        if line_of.setdefault(row.id, line) != line:
            problems.append(f"{name}, line {line}: line {line_of[row.id]} has the id {row.id!r} too. Change one.")
    listing, listing_name = files.read_optional(DOCUMENTS_PATH) or b"", files.name(DOCUMENTS_PATH)
    for line, document in userfiles.json_lines(listing, listing_name, DocumentRow, problems):
        rows[f"{listing_name}, line {line}"] = document
        if clash := line_of.get(document.case()["id"]):
            problems.append(f"{name}, line {clash}: this id stands for the document {document.id}. Change it.")
    if problems or not rows:
        raise many_problems(name, problems or [f"{name} has no rows. Write one JSON object on each line."])
    return rows


def write_rows(rows: Iterable[Row]) -> dict[str, bytes]:
    """Returns the files that hold these rows, by path. That of the questions is there even if it is empty."""
    lines: dict[str, list[str]] = {ROWS_PATH: []}
    for row in rows:
        path = ROWS_PATH if isinstance(row, QuestionRow) else DOCUMENTS_PATH
        lines.setdefault(path, []).append(f"{row.model_dump_json()}\n")
    return {path: "".join(written).encode() for path, written in lines.items()}


def _sources(rows: Mapping[str, Row], field: str, name: str) -> dict[str, WantedFile]:
    """Returns each document's PDF, which must be the same in every row that names it."""
    sources: dict[str, WantedFile] = {}
    problems = []
    for where, row in rows.items():
        paths = getattr(row, field)
        if not paths:
            problems.append(f"{where}: `{field}` is missing. Add it.")
        for document, path in zip(row.documents, paths, strict=False):
            first = sources.setdefault(document, WantedFile(document, SOURCE, path, "document", where))
            if first.path != path:
                problems.append(f"{where}: {document} is {path} here, but {first.path} above. Give it one file.")
    if problems:
        raise many_problems(name, problems)
    return sources


def word_path(pdf_path: str) -> str:
    return str(PurePosixPath(pdf_path).with_suffix(f".{WORD}"))


def _word_files(pdfs: Mapping[str, WantedFile], files: DatasetFiles) -> dict[str, WantedFile]:
    """Returns each document's Word file, in the place of its PDF."""
    wanted = {document: word_path(pdf.path) for document, pdf in pdfs.items()}
    found = match_names(wanted.values(), files.paths())
    if lacking := [path for path in wanted.values() if path not in found]:
        error = MissingSplitError(
            f"{files.location} has no word split: it lacks {listed(lacking, _MOST_NAMED)}. "
            "Put each Word file beside its PDF under the same name, or forge the dataset again."
        )
        error.is_partial = bool(found)
        raise error
    return {document: replace(pdf, path=found[wanted[document]], file_type=WORD) for document, pdf in pdfs.items()}


class _Printed(pydantic.BaseModel):
    printed_by: str = "LibreOffice"
    own_pdf: bool = False
    left_out_passages: list[Any] = []


class _Scans(pydantic.BaseModel):
    quality: str
    seed: int


class _Log(pydantic.BaseModel):
    forged_by: str
    synthetic: dict[str, int] | None = None
    scans: _Scans | None = None
    documents: list[_Printed] = []


def _note_wording(rows: list[QuestionRow], notices: list[str], caveats: list[Caveat]) -> None:
    """Adds which questions a model wrote. The rows say so themselves, so it holds without forge.json too."""
    if models := Counter(row.worded_by for row in rows if row.worded_by):
        by_model = listed([f"{number:,} by {model}" for model, number in models.most_common()])
        notices.append(f"Model-written questions, of the dataset's {len(rows):,}: {by_model}.")
        caveat = f"This dataset has model-written questions, by {listed(list(models))}."
        if any(row.rule_made_question for row in rows):
            caveat += " A model reader is asked those, and the literal reader their rule-made form."
        caveats.append(Caveat(text=caveat))


def provenance(files: DatasetFiles, split: str) -> tuple[list[str], list[Caveat]]:
    """Returns the notices and caveats that every report must give of a dataset that `forge` made."""
    written = userfiles.parse_json(files.read_optional(FORGE_LOG_PATH) or b"{}", files.name(FORGE_LOG_PATH))
    try:
        log = _Log.model_validate(written)
    except pydantic.ValidationError:
        return [], []
    producers = Counter(
        f"{pdf.printed_by} (supplied with the Word files)" if pdf.own_pdf else pdf.printed_by for pdf in log.documents
    )
    printed = ", ".join(f"{count} by {producer}" for producer, count in producers.most_common())
    notices = [f"PDFs printed: {printed}."] if printed else []
    if misprinted := sum(len(pdf.left_out_passages) for pdf in log.documents):
        notices.append(f"Passages that the PDFs misprint, on which no parser is scored: {misprinted:,}.")
    favour = (
        "This dataset was made by parsefleet's forge, which checks its PDFs with the same geometry that the "
        "`strike` arm uses. That favours `strike`."
    )
    caveats = [Caveat(text=favour, arm="strike")]
    if log.synthetic:
        caveats.append(
            Caveat(text="This dataset is synthetic: a program put its contracts and their changes together.")
        )
    if log.scans and split == "scanned":
        caveats.append(Caveat(text="The scans are simulated."))
        notices.append(f"The scans were made at {log.scans.quality} quality with seed {log.scans.seed}.")
    return notices, caveats
