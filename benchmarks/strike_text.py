"""Measures `strike` on text-layer PDFs, beside pymupdf4llm and plain `page.get_text()` in the same run.

Usage: strike_text.py DATA, where DATA holds redlines/, dpbench/, docubench/ and olmocr-sample/. It needs LibreOffice
and the extra `ocr`. `strike` is the whole parser, in this process. pymupdf4llm runs without its OCR.
"""

import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

import pymupdf
import pymupdf4llm

from parsefleet.errors import DocumentError
from parsefleet.formats.office_package import Package
from parsefleet.pdf.document import page_count, plain_pages
from parsefleet.printing import libreoffice
from parsefleet.printing.printable import printable_copy
from parsefleet.processes.workers import Timed
from parsefleet.text.markup import read_spans
from parsefleet.text.normalise import normalise
from parsefleet.text.words import WORD
from parsefleet_strike import parser
from parsefleet_strike.scan import engine
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.revisions import read_redline

REPETITIVE = "dense-175-clauses"
MISPRINTED = "arabic-itu"  # LibreOffice 7.4 prints the letters of one struck line backwards.
QUICK_PASSES = 5
GENERATED = re.compile(r"\[[^\[\]\n]{1,20}\]|[⁰¹²³⁴-⁹]+")  # LibreOffice's labels of deleted items, and note numbers.

Argument = TypeVar("Argument")
Result = TypeVar("Result")


async def in_this_process(function: Callable[[Argument], Result], data: Argument, /) -> Timed[Result]:
    return Timed(function(data), 0)


def strike(pdf: bytes) -> str:
    """Returns the Markdown that a user gets."""
    return asyncio.run(parser.parse(pdf, in_this_process)).result.markdown


def strike_without_ocr(pdf: bytes) -> str:
    """Returns the Markdown that a user without the extra `ocr` gets. A scan has none."""
    with patch.object(engine, "what_to_install", lambda: "OCR is off."):
        try:
            return strike(pdf)
        except DocumentError as error:
            if error.reason != "no_text_layer":
                raise
            return ""


READERS: dict[str, Callable[[bytes], str]] = {
    "strike": strike,
    "without OCR": strike_without_ocr,
    "pymupdf4llm": lambda pdf: pymupdf4llm.to_markdown(pymupdf.open(stream=pdf), use_ocr=False),
    "get_text": lambda pdf: "".join(plain_pages(pdf)),
}


def needs_ocr(pdf: bytes) -> bool:
    """Whether `strike` reads any of a PDF's pixels: a scan, or a picture that may hold text."""
    with patch.object(engine, "what_to_install", wraps=engine.what_to_install) as asked:
        strike(pdf)
    return asked.called  # The parser looks for the engine only then.


def struck_words(markdown: str) -> Counter[str]:
    """A word is a run of letters or digits with one strike state."""
    struck = (GENERATED.sub(" ", span.text) for span in read_spans(markdown) if span.struck)
    return Counter(word for text in struck for word in WORD.findall(normalise(text)))


def printed(files: list[Path], folder: Path) -> dict[str, tuple[bytes, Counter[str]]]:
    """Each Word file's PDF, and the struck words of its XML."""
    copies = [folder / file.name for file in files]
    for file, copy in zip(files, copies, strict=True):
        copy.write_bytes(printable_copy(Package(file.read_bytes())))
    libreoffice.print_pdfs(libreoffice.find_libreoffice(), copies, folder / "profile")
    oracles = (write_view(read_redline(Package(copy.read_bytes())), "oracle") for copy in copies)
    pairs = zip(copies, oracles, strict=True)
    return {copy.stem: (copy.with_suffix(".pdf").read_bytes(), struck_words(oracle)) for copy, oracle in pairs}


def timed(pdfs: list[bytes]) -> dict[str, list[str]]:
    """Prints each reader's speed, and returns its texts. The quick ones take turns, so that noise hits them all."""
    for read in READERS.values():
        read(min(pdfs, key=len))  # Imports and models are loaded once.
    with_ocr = [at for at, pdf in enumerate(pdfs) if needs_ocr(pdf)]
    texts = {name: [""] * len(pdfs) for name in READERS}
    seconds: dict[tuple[str, int], list[float]] = defaultdict(list)
    for name in ["pymupdf4llm", *["strike", "without OCR", "get_text"] * QUICK_PASSES]:
        for at, pdf in enumerate(pdfs):
            if not (name == "strike" and at in with_ocr and seconds[name, at]):  # OCR is slow, so it is timed once.
                started = time.process_time()
                texts[name][at] = READERS[name](pdf)
                seconds[name, at].append(time.process_time() - started)
    groups = {"all": list(range(len(pdfs)))}
    if with_ocr:
        groups |= {"text only": [at for at in groups["all"] if at not in with_ocr], "with pixels to read": with_ocr}
    for group, members in groups.items():
        if pages := sum(page_count(pdfs[at]) for at in members):
            speeds = {name: pages / sum(statistics.mean(seconds[name, at]) for at in members) for name in READERS}
            print(f"Pages per CPU second, and as a multiple of pymupdf4llm's ({group}, {pages} pages):")
            for name, speed in speeds.items():
                print(f"{name:<12} {speed:>7.1f} {speed / speeds['pymupdf4llm']:>7.1f}")
    return texts


def measure_word_files(documents: dict[str, tuple[bytes, Counter[str]]]) -> None:
    print(f"{len(documents)} Word files, printed by LibreOffice.")
    texts = timed([pdf for pdf, _ in documents.values()])
    for left_out in ([REPETITIVE, MISPRINTED], [REPETITIVE]):
        kept = [at for at, stem in enumerate(documents) if stem not in left_out]
        truths = [truth for _, truth in documents.values()]
        true = sum(truths[at].total() for at in kept)
        print(f"Precision and recall of {true} struck words, without {' and '.join(left_out)}:")
        for name in READERS:
            marks = list(map(struck_words, texts[name]))
            right, marked = sum((marks[at] & truths[at]).total() for at in kept), sum(marks[at].total() for at in kept)
            print(f"{name:<12} {right / max(marked, 1):>7.3f} {right / true:>7.3f}")
    print(f"Errors in {REPETITIVE}:")
    for name in READERS:
        found, truth = struck_words(texts[name][list(documents).index(REPETITIVE)]), documents[REPETITIVE][1]
        print(f"{name:<12} {((found - truth) + (truth - found)).total():>7}")


def measure_phrases(redlines: Path) -> None:
    labelled = json.loads((redlines / "expected/pdf-phrases.json").read_text("utf-8"))["files"]
    print(f"\n{len(labelled)} PDFs from other producers.")
    timed([(redlines / file).read_bytes() for file in labelled])
    print("Model-labelled phrases that come out right:")
    for name, read in READERS.items():
        verdicts = []
        for file, labels in labelled.items():
            with pymupdf.open(redlines / file) as document:
                document.select([labels["page"] - 1])
                spans = read_spans(read(document.tobytes()))
            marks = [(character, span.struck) for span in spans for character in span.text if not character.isspace()]
            text = "".join(character for character, _ in marks)
            for kind in ("struck", "underlined_not_struck", "plain_not_struck"):
                for phrase in ("".join(phrase.split()) for phrase in labels.get(kind, [])):
                    places = (marks[found.start() : found.end()] for found in re.finditer(re.escape(phrase), text))
                    verdicts.append({kind == "struck"} in ({struck for _, struck in place} for place in places))
        print(f"{name:<12} {sum(verdicts)} of {len(verdicts)}")


def measure_dpbench(folder: Path) -> None:
    pdfs = [file.read_bytes() for file in sorted(folder.rglob("*.pdf"))]
    print(f"\n{len(pdfs)} pages of DP-Bench.")
    print_false_strikes(timed(pdfs))


def measure_other_pdfs(folders: list[Path]) -> None:
    pdfs = [file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.pdf"))]
    print(f"\n{len(pdfs)} PDFs of {' and '.join(folder.name for folder in folders)}.")
    print_false_strikes({name: list(map(read, pdfs)) for name, read in READERS.items()})


def print_false_strikes(texts: dict[str, list[str]]) -> None:
    print("Struck passages, where there are none:")
    for name, found in texts.items():
        print(f"{name:<12} {sum(span.struck for text in found for span in read_spans(text))}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        measure_word_files(printed(sorted((data / "redlines/docx").glob("*.docx")), Path(scratch)))
    measure_phrases(data / "redlines")
    measure_dpbench(data / "dpbench")
    measure_other_pdfs([data / "docubench", data / "olmocr-sample"])
