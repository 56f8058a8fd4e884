"""What a suite gives the driver and the scorer, neither of which knows any suite."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.progress import Progress
from parsefleet.records.runs import Case, Run, RunRecords
from parsefleet.units import Unit
from parsefleet.v1.records_pb2 import Block
from parsefleet.v1.review_pb2 import ReviewAnswer
from parsefleet.v1.run_pb2 import Caveat, Dataset, Document
from parsefleet_suites.evidence import Evidence
from parsefleet_suites.sampling import Sample

SCORING_MODES = ("compatible", "strict")
WHOLE_CASE = "$"
WHOLLY_RIGHT = "wholly_right"
"""The column with the share of documents in which nothing was lost. A report that has it leads with its fields."""


class MissingSplitError(InputError):
    """The dataset may be sound, but it lacks the split that was asked for."""

    is_partial = False
    """It has some of the split's files, so its owner most likely meant it to have them all."""


@dataclass(frozen=True)
class WantedFile:
    """A file that a suite needs from its dataset."""

    document_id: str
    role: str
    path: str
    kind: Literal["document", "text", "json", "remarks", "shared", "unchecked"]
    """Text may not be empty, and remarks may. Unrelated documents can have the same JSON, remarks or shared file."""
    named_at: str | None
    """The file and line that require it. None for a file that a dataset may lack."""
    file_type: str = ""
    """Of a document. Empty means a PDF."""
    page: int = 0
    """Of a PDF: the one page to cut from it."""
    source: DatasetFiles | None = None
    """Where the path leads, if not to the dataset's own files."""
    content: bytes | Callable[[], bytes] | None = None
    """Of a file that the suite has made itself, or the function that reads it. The path then only names it."""
    whole_sha256: str = ""
    """Of the dataset's file from which the suite made that content."""


@dataclass(frozen=True)
class Inventory:
    """All that a folder holds, of which a run may take only a sample."""

    documents: int
    pages: int
    skipped: dict[str, str]
    """By path: why it is not used."""


@dataclass(frozen=True)
class ColumnReading:
    """How one column of a spreadsheet was read, for `validate` to show."""

    sheet: str
    header: str
    field: str
    """Such as `items[].price`."""
    read_as: str
    example: str
    """One of its cells, and what that became. Unlike a notice, it is a document's content."""


@dataclass(frozen=True)
class Listing:
    """The cases of a dataset that a run uses, each with an `id`, and the files that they need."""

    cases: list[Case]
    files: list[WantedFile]
    notices: list[str] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    """What `validate` refuses, though some runs can do without."""
    strict_refusal: str | None = None
    """Why no run can be scored strictly on it. `validate` refuses it too."""
    restricted: bool = False
    """The dataset says that some of it may not be passed on, so only a private bundle can be made of it."""
    has_word_files: bool = False
    """It has its documents both as PDFs and as Word files, so a report can say whether the format matters."""
    inventory: Inventory | None = None
    columns: Sequence[ColumnReading] = ()


@dataclass(frozen=True)
class Proposal:
    """A JSON file that a dataset lacks, made from its other files."""

    path: str
    content: Any
    advice: str
    """Says what it was made from, and how to save it."""


@dataclass(frozen=True)
class Sampling:
    """How a suite draws a sample of a folder's pages. A larger sample starts with the cases of a smaller one."""

    draw: Callable[[DatasetFiles, Sample, Progress], Listing]
    first_cases: Callable[[list[Case], int], list[Case]]
    """From a sample's cases, those of a sample of this size."""


@dataclass(frozen=True)
class Output:
    """One document's result, made elsewhere. None is unknown."""

    text: str = ""
    failure: tuple[str, str] | None = None
    """A short name from the suite's own code, and a message."""
    seconds: float | None = None
    usd: float | None = None
    pages: int | None = None
    blocks: Sequence[Block] = ()
    encoding: str = "utf-8"
    """What its file was read as."""


@dataclass(frozen=True)
class Column:
    """A column of the board, or a breakdown of the score by group."""

    key: str
    title: str
    kind: Literal["rate", "count", "seconds", "usd"]
    figure: str = "score"
    """For a breakdown: which of each group's figures it shows."""


@dataclass(frozen=True)
class About:
    """What a case is, whichever arm takes it."""

    title: str = ""
    version: str = ""
    """Changes with what the case tests. Two runs share a case only if its id and its version are the same."""
    documents: tuple[str, ...] = ()
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By a title of the suite's own, such as `Task type`."""
    critical: bool = False
    """It trips the gate alone if it stops passing."""
    optional: bool = False
    """It has nothing to get right, so having no score is no gap."""
    unread: bool = False
    """It has no labels, and no arm read anything in it. So failing on it lowers no arm's completion."""


@dataclass(frozen=True, slots=True)
class LazyList:
    """Takes the place of a long list among a case's `fields`. Its items are made only as they are read."""

    make: Callable[[Any], Any] = field(compare=False)
    sources: Sequence[Any]

    def __iter__(self) -> Iterator[Any]:
        return map(self.make, self.sources)


@dataclass(frozen=True)
class CaseScore:
    """One arm's score on one case. An arm's score is the mean of its cases' scores, by their weights."""

    id: str
    cluster: str
    """Cases of one cluster, such as a contract's questions, tend to pass or fail together."""
    score: float | None
    """From 0 to 1. None if it was not scored."""
    weight: float = 1.0
    items: int = 1
    """How many things the case tests that could each go wrong alone. Repeats of one thing are one."""
    fields: dict[str, Any] = field(default_factory=dict)
    about: About = About()
    doubt: tuple[float, ...] = ()
    """For a score that is estimated: how far its arm's mean is off, as a multiple of each of some standard normal
    errors. All arms that were scored together share those errors, so what they share cancels in a difference.
    """


@dataclass(frozen=True)
class Mistake:
    """One thing that an arm got wrong in a case. The gate lists those that its baseline did not make."""

    path: str
    """Where in the case, such as `items[3].price`, or WHOLE_CASE."""
    expected: str | None
    actual: str | None
    """Both are for people to read. None if there is nothing to say."""
    is_invented: bool = False
    """The path is in the output, where rows may stand in any order, and not in the label."""


@dataclass(frozen=True)
class Setback:
    """One piece of an arm's work that failed, or that came with a warning."""

    stage: str
    reason: str
    message: str
    document: str


@dataclass(frozen=True)
class Effort:
    """What an arm's work took. None is unknown."""

    median_seconds: float | None = None
    usd_per_1k_pages: float | None = None
    environments: frozenset[str] = frozenset()
    """Those of the gateways that timed it."""
    cpu_seconds_per_page: float | None = None
    """Of a parser that ran on the gateway's own machine. For a chain, of all its steps that did."""
    step_cpu_seconds_per_page: Mapping[str, float] = field(default_factory=dict)
    """The same for each step of a chain, by the step's name."""
    busy_cores: float | None = None
    """The CPU time over the time that it took. Far under 1, the work was done somewhere else."""


@dataclass(frozen=True)
class Slice:
    """Some of a lane's cases, on which arms are also tested against each other."""

    kind: str
    value: str
    case_ids: frozenset[str]
    completion: float
    figures: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SliceTest:
    """The scorer's paired test of two arms on one slice. A case passes only if all its trials do."""

    lane: str
    slice_type: str
    slice_value: str
    first: str
    second: str
    both_pass: int
    only_first_passes: int
    only_second_passes: int
    neither_passes: int
    difference: float | None
    """The first arm's pass rate less the second's. None if no case has a score for both."""
    ci90: tuple[float, float] | None
    mcnemar_p: float | None
    """Of McNemar's exact test. None if some cases share a cluster."""
    p_holm: float | None
    complete: bool
    """Whether both arms completed, and have a score on, enough of the slice for a verdict."""
    verdict: Literal["better", "worse", "equivalent", "inconclusive", "too_incomplete"]
    """On the first arm."""


@dataclass(frozen=True)
class ArmScores:
    """All that a suite found of one arm, or of one arm in one lane."""

    arm: str
    completion: float
    columns: dict[str, Any]
    cases: list[CaseScore]
    failures: list[Setback]
    warnings: list[Setback]
    completed: Mapping[str, float] = field(default_factory=dict)
    """The completion of each document."""
    effort: Effort = Effort()
    lane: str = ""
    """A suite with lanes gives each arm's scores apart for each, and no board puts them together."""
    supported: bool = True
    """An arm that lacks the lane, or cannot read the split's files, has no score, and that is no failure."""
    slices: Sequence[Slice] = ()


@dataclass(frozen=True)
class PlainWords:
    """How a report's answer speaks of a suite's score, to someone who knows no benchmark."""

    meaning: str = ""
    """Sentences that say what the score is, and how its cases are weighed."""
    case_noun: str = ""
    """In place of the suite's own, if that is a term of art."""
    mistakes: str = ""
    """If the score is a share of things that were right: the others, as in "3 more wrong answers in every 100"."""


@dataclass(frozen=True)
class LostValue:
    """One value that an arm got wrong, missed or invented."""

    document: str
    path: str
    """Such as `items[3].price`."""
    kind: Literal["wrong", "missing", "invented"]
    expected: str | None
    """As JSON, and cut short if it is long. None if there is no value."""
    actual: str | None
    failure: str | None
    """The short name of the reason, if the whole extraction failed."""
    repeats: int = 1
    """How many repeats lost it in just this way."""


@dataclass(frozen=True)
class FieldScore:
    """One arm's values in one field of a schema, counted over all documents and repeats that have a score."""

    arm: str
    schema: str | None
    """Its name. None if all documents share one."""
    field: str
    """Such as `items[].price`."""
    in_schema: bool
    """False for `*`, which stands for keys that the schema lacks, and for `$`, the whole document."""
    right: int
    wrong: int
    missing: int
    invented: int
    points_lost: float
    """What the field took from the arm's score. Over all fields, these add up to 1 minus that score."""
    lost: list[LostValue]
    """The values that were not right. Where there are many, a sample."""


@dataclass(frozen=True)
class Review:
    """How far the review of a run without labels has come. It holds no word of the documents."""

    items: int
    """All that could be asked."""
    open_items: int
    """Those that no person has answered."""
    answers: int
    """People's yeses and noes that are a fair sample of these items."""
    needed: int
    """With fewer `answers`, the order is provisional: no winner is named, and all share one tier."""
    unsure: int
    unsampled_answers: int
    """Answers that say nothing of other items: they were picked, or follow one that is skipped or new."""
    model_answers: int
    model_checked: int
    model_wrong: int
    """Of a model's yeses and noes: those that a person answered too, and those in which the two differ."""
    pages: int
    folder_pages: int
    """The pages that were drawn, and those that they were drawn from."""
    documents: int = 0
    folder_documents: int = 0
    """The documents of each of those. The second is 0 if it is unknown."""
    families: tuple[tuple[str, ...], ...] = ()
    """The arms that share a vote on the text, as copies or as users of one engine."""

    @property
    def is_provisional(self) -> bool:
        return self.answers < self.needed


@dataclass(frozen=True)
class Scores:
    """A suite's scoring of a run, from which the scorer builds the board."""

    headline: Column
    columns: list[Column]
    """Those worth showing to people. JSON and CSV hold them all."""
    breakdowns: list[Column]
    """Each names a column that maps a group of cases to its `score` and its count of `cases`."""
    case_noun: str
    cluster_noun: str
    arms: list[ArmScores]
    notices: list[str]
    """Private reports show them too, so they hold no word of the dataset's."""
    fields: dict[str, Any]
    """Added to the top of the JSON report."""
    own_words: frozenset[str] = frozenset()
    """Tags and names of groups that come from the suite and no dataset. A private report salts all others."""
    extras: Mapping[str, bool] = field(default_factory=dict)
    """Those of the suite's `extras` that these scores depend on, and whether each was there."""
    words: PlainWords = PlainWords()
    """Private reports show them too."""
    by_field: Sequence[FieldScore] = ()
    """For a suite whose arms fill a schema. A private report has none."""
    review: Review | None = None
    """For a suite whose scores are estimated from a review."""

    @property
    def plain_case_noun(self) -> str:
        """What a report's page calls a case."""
        return self.words.case_noun or self.case_noun


@dataclass(frozen=True)
class Checked:
    """What was found of a submission that is well formed."""

    data: dict[str, Any]
    sentences: list[str]
    differences: list[str]
    """From the results that it claims."""


class ShownText(NamedTuple):
    """An output as the explorer shows it beside another."""

    text: str
    format: Literal["markdown", "json"]


@dataclass(frozen=True)
class Suite:
    """A benchmark. Five functions are required: `load`, `review`, `units`, `score` and `documents_of`."""

    name: str
    summary: str
    splits: tuple[str, ...]
    """The first is the default."""
    load: Callable[[DatasetFiles, str, bool], Listing]
    """From the files, the split, and whether to take only the smoke subset."""
    review: Callable[[Run], list[str]]
    """What people should know before the run starts. Raises InputError if nothing could come of it."""
    units: Callable[[Run], list[Unit]]
    """In the order in which to start them, and each after those that it waits for."""
    score: Callable[[Run, RunRecords, str], Scores]
    """In one of SCORING_MODES. The same records always give the same scores."""
    documents_of: Callable[[Case], Iterable[str]]
    """The ids of the documents that a case draws on. When one of them is purged, so is the case."""
    explain: Callable[[Run, RunRecords, Scores, set[str]], Iterable[Evidence]] | None = None
    """The evidence for the cases with these ids. Without it, the explorer shows each case's `fields`."""
    mistakes: Callable[[CaseScore], list[Mistake]] = lambda case: []
    """What went wrong in a case that has a score under 1. Without it, the gate only names the case."""
    scoring_version: int = 1
    """Raise it when the same records get other scores. A baseline file of another version is then refused."""
    read_outputs: Callable[[DatasetFiles, str, Sequence[str]], Mapping[str, Sequence[Output]]] | None = None
    """For `score`: from a folder, the arm's name and the documents' ids, each repeat's output that is there."""
    export: Callable[[Run, RunRecords, str], Iterable[tuple[str, str | bytes]]] | None = None
    """Each file's path and content, in the named layout or, with no name, the suite's own."""
    extracts: bool = False
    """Whether its arms fill a schema. If they neither do that nor observe, they parse."""
    observes: bool = False
    """Whether its arms are given a case's input, and return an observation."""
    asks_questions: bool = True
    """Whether it has a reader and a judge."""
    takes_files: bool = False
    """Whether one file, and not only a folder, can be its dataset. See `DatasetFiles.entry`."""
    check_submission: Callable[[DatasetFiles, str, Path, Path | None], Checked] | None = None
    """For `validate`: from the dataset, the split, a file of outputs, and one of the results that it claims."""
    scored_ids: Callable[[Run], list[str]] | None = None
    """The ids of the cases that `score` will give, if they are not those of the run's."""
    compatible_faults: str = ""
    """The wrong results that compatible scoring lets through, as a sentence. Its reports begin with it."""
    extras: tuple[str, ...] = ()
    """Settings that, as `off`, leave out a part of the scoring which needs an outside program."""
    slice_test_row: Callable[[SliceTest], dict[str, Any]] = asdict
    """Writes one test as a row of the JSON report's `pairwise`, for a suite that follows a published format."""
    reference_role: str = ""
    """The role of the file that holds a document's right output, if any. The explorer offers it beside the arms'."""
    margin: float | None = None
    """The difference in score that does not matter, if that is not the usual one. `--margin` outranks it."""
    score_together: Callable[[Sequence[tuple[Run, RunRecords]]], list[Scores]] | None = None
    """For a suite in which an arm's score depends on the other arms: scores runs so that they can be compared."""
    version_of: Callable[[Case], str] = lambda case: case["id"]
    """For `score_together`: a case's `About.version`, by which runs share it. Each case must be its own document."""
    reviewed_documents: Callable[[Run], set[str]] | None = None
    """For a suite whose scores follow from reviewers' answers too: the hashes under which those are stored."""
    sampling: Sampling | None = None
    """For a suite that takes `--pages`. It loads the dataset in place of `load`."""
    used_answers: Callable[[Run, RunRecords], list[ReviewAnswer]] | None = None
    """For such a suite: the answers that its scores follow from, as a bundle is to hold them."""
    show_output: Callable[[str], ShownText] | None = None
    """From a stored output, what the explorer shows. Without it, that is JSON if arms extract, and else Markdown."""
    read_outputs_for: (
        Callable[[DatasetFiles, str, Dataset, Callable[[Document], bytes]], Mapping[str, Sequence[Output]]] | None
    ) = None
    """In place of `read_outputs`, if the ids are not enough: it is given the dataset, and a reader of its files."""
    recognises: Callable[[DatasetFiles], bool] | None = None
    """Whether a folder is laid out for this suite. If another suite refuses that folder, the error names this one."""
    propose: Callable[[DatasetFiles], Proposal | None] | None = None
    """For `validate`: a file without which the dataset cannot be loaded, if it is missing and can be proposed."""
