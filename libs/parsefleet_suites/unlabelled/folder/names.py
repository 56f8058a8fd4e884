"""Gives documents and pages their ids, and words the list of skipped files."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from parsefleet.datasets.files import stem_of
from parsefleet.formats.filetypes import PDF, WORD
from parsefleet.text.phrases import count, listed
from parsefleet_suites.unlabelled.folder.survey import COPY, Found

PAGE_ID = re.compile(r"(?P<name>.+)-p\d+", re.DOTALL)

_ENDING = re.compile(r"\.(?!\d+$)[A-Za-z0-9]{1,5}$")  # `Minutes 3.11` has none.
_SUBJECT = re.compile(r"^(?:It|The) ")
_MOST_NAMED = 20
_EXAMPLES = 5  # Of more than that.
_MOST_REASONS = 12


def readable(path: str) -> str:
    """Returns a path in a form that any record can hold, also if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def page_id(name: str, page: int) -> str:
    return f"{name}-p{page}"


def document_names(documents: Sequence[Found]) -> dict[str, str]:
    """Names each document, by its hash: by its stem, or if another has that, by more of its path.

    No two names differ only in letter case, and none is the id of another's page. A PDF keeps its stem against a Word
    file or a picture, since an output of that name is most likely made from the PDF.
    """
    paths = {document: unicodedata.normalize("NFC", readable(document.path)) for document in documents}
    bare = {document: _ENDING.sub("", path) for document, path in paths.items()}
    by_stem = defaultdict(list)
    for document, name in bare.items():
        by_stem[stem_of(name).casefold()].append(document)
    names = dict(bare)
    for alike in by_stem.values():
        owner, *rivals = [document for document in alike if document.kind == PDF] or alike
        # A file at the top has no longer name than its stem.
        if not rivals and all("/" in bare[other] for other in alike if other != owner):
            names[owner] = stem_of(bare[owner])
    with_pages = {names[document].casefold() for document in documents if document.pages > 1 or document.kind == WORD}
    taken: set[str] = set()

    def is_free(name: str) -> bool:
        as_page = PAGE_ID.fullmatch(name.casefold())
        return name.casefold() not in taken and not (as_page and as_page["name"] in with_pages)

    for document in sorted(documents, key=lambda document: (document.kind != PDF, document.path)):
        last_resort = f"{names[document]}-{document.sha256[:12]}"
        names[document] = next(filter(is_free, (names[document], paths[document])), last_resort)
        taken |= {names[document].casefold(), bare[document].casefold()}
    return {document.sha256: name for document, name in names.items()}


def skipped_notices(skipped: Mapping[str, str]) -> list[str]:
    """Names the skipped files, with a notice for each reason."""
    copies = [f"{path} (of {why[len(COPY) : -1]})" for path, why in skipped.items() if why.startswith(COPY)]
    by_reason = defaultdict(list)
    for path, why in skipped.items():
        if not why.startswith(COPY):
            by_reason[why].append(path)
    notices = [
        f"Skipped {_named(_rarest_first(paths))}. {_SUBJECT.sub('Each ', why) if paths[1:] else why}"
        for why, paths in by_reason.items()
    ]
    if len(notices) > _MOST_REASONS:
        others = sum(map(len, list(by_reason.values())[_MOST_REASONS:]))
        notices[_MOST_REASONS:] = [f"Skipped {count(others, 'more file')}, for other reasons."]
    if copies:
        notices.append(f"Skipped as copies, which count once: {_named(copies)}.")
    if len(by_reason) > _MOST_REASONS or max(map(len, [copies, *by_reason.values()])) > _MOST_NAMED:
        notices.append("`parsefleet validate --suite unlabelled --dataset FOLDER` names every skipped file.")
    return notices


def _named(paths: Sequence[str]) -> str:
    return listed(paths, _EXAMPLES if len(paths) > _MOST_NAMED else None)


def _rarest_first(paths: Sequence[str]) -> list[str]:
    """Puts the paths of a rare ending before those of a common one, which would else hide them."""
    endings = [stem_of(path).rpartition(".")[2].lower() for path in paths]
    counts = Counter(endings)
    return [path for _, path in sorted(zip(map(counts.__getitem__, endings), paths, strict=True))]
