"""Finds the Word files to forge, names them, and groups them into contracts with their drafts in order."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from parsefleet import limits
from parsefleet.errors import InputError, NotFoundError, many_problems
from parsefleet.formats import userfiles
from parsefleet.formats.office_package import Package
from parsefleet.text.normalise import normalise
from parsefleet.text.words import WORD
from parsefleet_suites.redline.dataset import FORGE_LOG_PATH
from parsefleet_suites.redline.drafts import draft_id
from parsefleet_suites.redline.forge.redline import paragraphs
from parsefleet_suites.redline.forge.revisions import read_redline

# The others are taken up only to be left out by name, so that nobody thinks that they were used.
_SUFFIXES = (".docx", ".docm", ".doc", ".rtf", ".odt")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
# 01-02-2026 is left alone: it could be either of two days.
_DATES = [
    rf"{_YEAR}[-. ]?(?P<month>0[1-9]|1[0-2])[-. ]?(?P<day>[0-3]\d)",
    rf"{_DAY}[-. ]?{_MONTH}[-., ]*{_YEAR}",
    rf"{_MONTH}[-. ]?{_DAY}[-., ]+{_YEAR}",
]
_VERSIONS = [
    r"(?:(?:draft[- ]*)?(?:v|ver|version|rev|revision)|draft|round|turn)[-.# ]*(?P<number>\d{1,3}(?:\.\d{1,3})*)",
    r"(?P<number>\d{1,2})(?:st|nd|rd|th)[- ]*(?:draft|round|turn)",
    r"(?<=-)t(?P<number>\d{1,3})(?=-)",
]
_STATUS = re.compile(r"\b(?:draft|redlined?|blackline|markup|tracked|clean|comments|final)\b")
_MIN_SHARED_TEXT = 0.5  # Of the shorter draft's runs of three words.

_SEPARATORS = ",;\t|"
_NEWER = re.compile(r"(?:late|new|final|revised|second|after|current)", re.IGNORECASE)
_OLDER = re.compile(r"(?:earl|old|first|original|before|previous|prior|initial)", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:doc[xm]?|rtf|odt|pdf)\b", re.IGNORECASE)


class Source(NamedTuple):
    """A Word file that was given."""

    path: Path
    name: str
    """Its path below the folder that was given."""

    def own_pdf(self) -> Path | None:
        """The PDF of the same name beside it."""
        return next((pdf for suffix in (".pdf", ".PDF") if (pdf := self.path.with_suffix(suffix)).is_file()), None)


class Names:
    """Gives out document ids that are safe as file names, each once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def for_drafts(self, title: str, count: int) -> list[str]:
        stem = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", title))
        stem = re.sub(r"\.{2,}", ".", stem).encode()[:150].decode(errors="ignore").strip(".-") or "document"
        number = 1
        while True:
            name = stem if number == 1 else f"{stem}-{number}"
            ids = [name] if count == 1 else [draft_id(name, turn) for turn in range(1, count + 1)]
            if self._taken.isdisjoint(map(str.casefold, ids)):  # Some file systems ignore case.
                self._taken.update(map(str.casefold, ids))
                return ids
            number += 1


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Returns the files that were named, and those within the folders that were, each once."""
    return list({source.path.resolve(): source for given in paths for source in _word_files(given)}.values())


def _word_files(given: Path) -> Iterator[Source]:
    if not given.exists():
        raise NotFoundError(f"{given} does not exist. Check the path.")
    if not given.is_dir():
        yield Source(given, given.name)
        return
    # Word leaves ~$ lock files beside open documents, and macOS leaves ._ files in archives.
    found = [
        path
        for path in sorted(given.rglob("*"))
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(("~$", ".")) and not path.is_dir()
    ]
    # A dataset that was forged into this folder holds copies of its files.
    found = [path for path in found if path.parent == given or not _is_forged_copy(path)]
    if not found:
        raise InputError(
            f"{given} holds no .docx files. Name a folder of Word files with tracked changes. "
            "`parsefleet rank` takes any documents."
        )
    yield from (Source(path, path.relative_to(given).as_posix()) for path in found)


def _is_forged_copy(path: Path) -> bool:
    return path.parent.name == "documents" and (path.parent.parent / FORGE_LOG_PATH).exists()


@dataclass(frozen=True)
class Contract:
    """One or more drafts of the same agreement."""

    title: str
    drafts: list[Source]
    """Oldest first."""
    paired_by: str = ""


@dataclass(frozen=True)
class _Name:
    title: str
    version: tuple[int, ...]
    date: tuple[int, ...]


def _alone(source: Source) -> Contract:
    return Contract(source.path.stem, [source])


def pair_by_name(sources: Sequence[Source], notify: Callable[[str], None]) -> list[Contract]:
    """Pairs the files of one folder whose names differ only in a version or a date, and whose texts mostly agree."""
    names = {source: _read_name(source.path.stem) for source in sources}
    groups: dict[tuple[Path, str] | Source, list[Source]] = defaultdict(list)
    for source, name in names.items():
        groups[(source.path.parent.resolve(), name.title) if name.version or name.date else source].append(source)
    contracts: list[Contract] = []
    for group in groups.values():
        drafts = sorted(group, key=lambda source: (names[source].version, names[source].date))
        doubt = _reason_not_to_pair(drafts, [names[source] for source in drafts]) if len(drafts) > 1 else None
        if doubt:
            notify(
                f"Not paired, because {doubt}: {', '.join(member.name for member in group)}. --drafts can pair them."
            )
        if doubt or len(drafts) == 1:
            contracts += map(_alone, group)
        else:
            contracts.append(Contract(names[drafts[0]].title or "contract", drafts, "name"))
    return contracts


def _read_name(stem: str) -> _Name:
    rest, date = _take(normalise(stem).replace("_", " "), _DATES)
    rest, version = _take(rest, _VERSIONS)
    day: tuple[int, ...] = ()
    if date:
        month = _MONTHS.index(date["month"]) + 1 if date["month"] in _MONTHS else int(date["month"])
        day = int(date["year"]), month, int(date["day"])
    numbers = tuple(map(int, version["number"].split("."))) if version else ()
    return _Name("-".join(re.findall(r"\w+", _STATUS.sub("", rest))), numbers, day)


def _take(text: str, patterns: list[str]) -> tuple[str, re.Match[str] | None]:
    """Cuts the first match of any pattern out of a text, and returns the rest and the match."""
    for pattern in patterns:
        if found := re.search(rf"(?<!\w){pattern}(?!\w)", text):
            return f"{text[: found.start()]} {text[found.end() :]}", found
    return text, None


def _reason_not_to_pair(drafts: list[Source], names: list[_Name]) -> str | None:
    for first, second in pairwise(names):
        dated = bool(first.date and second.date)
        if first == second or bool(first.version) != bool(second.version) or (dated and first.date > second.date):
            return "their names do not settle their order"
    texts = [text for source in drafts if (text := _word_runs(source))]
    if any(len(first & second) < _MIN_SHARED_TEXT * min(len(first), len(second)) for first, second in pairwise(texts)):
        return "their texts have too little in common"
    return None


def _word_runs(source: Source) -> set[tuple[str, ...]]:
    """Returns the runs of three live words (shingles) in a file."""
    try:
        redline = read_redline(Package(userfiles.read_file(source.path)))
    except InputError:  # It is left out later, with the reason.
        return set()
    live = (
        "".join(span.text for span in paragraph.spans() if not span.struck) for paragraph in paragraphs(redline.blocks)
    )
    words = WORD.findall(normalise(" ".join(live)))
    return set(zip(words, words[1:], words[2:], strict=False))


def pair_by_list(sources: Sequence[Source], path: Path) -> list[Contract]:
    """Pairs files by a user's list: a line for each contract, oldest draft first. Files that it omits are not
    paired.
    """
    text = userfiles.decode(userfiles.read_file(path, limits.MAX_SETTINGS_BYTES), str(path))
    known = {source: _spellings(source) for source in sources}
    contracts: list[Contract] = []
    problems: list[str] = []
    line_of: dict[Source, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            cells = _cells(line, known)
            is_heading = not (contracts or problems or _FILE_NAME.search(line) or _named(cells, known))
            if is_heading and len(cells) > 1 and (_NEWER.match(cells[0]) or _OLDER.match(cells[-1])):
                raise InputError(f"the first column is “{cells[0]}”. Put the oldest draft first.")
            if not cells or is_heading or line.lstrip().startswith("#"):
                continue
            drafts = [_source(cell, known) for cell in cells]
            if len(drafts) < 2:
                raise InputError("this names one file. Give a contract's drafts on one line, with commas between.")
            for source in drafts:
                if source in line_of:
                    raise InputError(f"line {line_of[source]} names {source.name} too. Name each file once.")
                line_of[source] = number
            contracts.append(Contract(drafts[0].path.stem, drafts, "list"))
        except (InputError, csv.Error) as error:
            problems.append(f"{path}, line {number}: {error}")
    if text.strip() and not contracts and not problems:
        problems.append(f"{path} names none of the Word files. Write a line such as: first.docx, second.docx")
    if problems:
        raise many_problems(str(path), problems)
    return contracts + [_alone(source) for source in sources if source not in line_of]


def _cells(line: str, known: dict[Source, set[str]]) -> list[str]:
    """Splits a line at whichever separator names the most files, since a name may hold any of the others."""
    splits = (next(csv.reader([line.strip()], delimiter=mark, skipinitialspace=True), []) for mark in _SEPARATORS)
    filled = ([cell.strip() for cell in cells if cell.strip(f"{_SEPARATORS} \xa0")] for cells in splits)
    return max(filled, key=lambda cells: (_named(cells, known), len(cells)))


def _named(cells: list[str], known: dict[Source, set[str]]) -> int:
    return sum(any(name in spellings for spellings in known.values()) for name in map(_plain, cells))


def _source(cell: str, known: dict[Source, set[str]]) -> Source:
    name = _plain(cell)
    found = [source for source, spellings in known.items() if name in spellings]
    found = [source for source in found if _plain(source.name) == name] or found
    if not found:
        raise InputError(f"{cell} is not among the Word files to forge. Check the name, or give forge that file too.")
    if len(found) > 1:
        raise InputError(f"{cell} could be {found[0].path} or {found[1].path}. Write its folder too.")
    return found[0]


def _spellings(source: Source) -> set[str]:
    """Returns the names that a list may give a file: any tail of its path, with or without the suffix."""
    paths = [source.path.absolute(), source.path.absolute().with_suffix("")]
    return {_plain(str(Path(*path.parts[first:]))) for path in paths for first in range(len(path.parts))}


def _plain(name: str) -> str:
    return " ".join(normalise(name).replace("\\", "/").strip("\"'“”‘’").removeprefix("./").split())
