"""Gives documents and pages their ids, and words the list of skipped files."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from parsefleet.datasets.files import stem_of
from parsefleet.formats.filetypes import PDF
from parsefleet.text.phrases import count, listed
from parsefleet_suites.unlabelled.folder.survey import COPY, Found

PAGE_ID = re.compile(r"(?P<name>.+)-p\d+", re.DOTALL)

_ENDING = re.compile(r"\.(?!\d+$)[A-Za-z0-9]{1,5}$")  # `Minutes 3.11` has none.
_SUBJECT = re.compile(r"^(?:It|The) ")
_MOST_NAMED = 20
_MOST_REASONS = 12


def readable(path: str) -> str:
    """Returns a path in a form that any record can hold, also if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def page_id(name: str, page: int) -> str:
    return f"{name}-p{page}"


def document_names(documents: Sequence[Found]) -> dict[str, str]:
    """Names each document, by its hash: by its stem, or if another has that, by more of its path.

    No two names differ only in letter case, and none is the id of another's page.
    """
    paths = {document.sha256: unicodedata.normalize("NFC", readable(document.path)) for document in documents}
    bare = {sha256: _ENDING.sub("", path) for sha256, path in paths.items()}
    stems = Counter(stem_of(name).casefold() for name in bare.values())
    names = {sha256: stem_of(name) if stems[stem_of(name).casefold()] == 1 else name for sha256, name in bare.items()}
    with_pages = {names[one.sha256].casefold() for one in documents if one.pages > 1 or one.kind != PDF}
    taken: set[str] = set()

    def is_free(name: str) -> bool:
        as_page = PAGE_ID.fullmatch(name.casefold())
        return name.casefold() not in taken and not (as_page and as_page["name"] in with_pages)

    # Of `a.pdf` and `a.docx`, the PDF is the one that an output `a.md` is most likely made from.
    for document in sorted(documents, key=lambda document: (document.kind != PDF, document.path)):
        sha256 = document.sha256
        names[sha256] = next(filter(is_free, (names[sha256], paths[sha256])), f"{names[sha256]}-{sha256[:12]}")
        taken.add(names[sha256].casefold())
    return names


def skipped_notices(skipped: Mapping[str, str]) -> list[str]:
    """Names the skipped files, with a notice for each reason."""
    copies = [f"{path} (of {why[len(COPY) : -1]})" for path, why in skipped.items() if why.startswith(COPY)]
    by_reason = defaultdict(list)
    for path, why in skipped.items():
        if not why.startswith(COPY):
            by_reason[why].append(path)
    notices = [
        f"Skipped {listed(_rarest_first(paths), _MOST_NAMED)}. {_SUBJECT.sub('Each ', why) if paths[1:] else why}"
        for why, paths in by_reason.items()
    ]
    if len(notices) > _MOST_REASONS:
        others = sum(map(len, list(by_reason.values())[_MOST_REASONS:]))
        notices[_MOST_REASONS:] = [f"Skipped {count(others, 'more file')}, for other reasons."]
    if copies:
        notices.append(f"Skipped as copies, which count once: {listed(copies, _MOST_NAMED)}.")
    if len(by_reason) > _MOST_REASONS or max(map(len, [copies, *by_reason.values()])) > _MOST_NAMED:
        notices.append("`parsefleet validate --suite unlabelled --dataset FOLDER` names every skipped file.")
    return notices


def _rarest_first(paths: Sequence[str]) -> list[str]:
    """Puts the paths of a rare ending before those of a common one, which would else hide them."""
    endings = [stem_of(path).rpartition(".")[2].lower() for path in paths]
    counts = Counter(endings)
    return [path for _, path in sorted(zip(map(counts.__getitem__, endings), paths, strict=True))]
