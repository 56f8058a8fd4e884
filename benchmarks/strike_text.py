"""Measures `strike` on text-layer PDFs, beside pymupdf4llm and plain `page.get_text()` in the same run.

Usage: strike_text.py DATA, where DATA holds redlines/, docubench/ and olmocr-sample/. It needs LibreOffice.
"""

import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import pymupdf
import pymupdf4llm

from parsefleet.formats.office_package import Package
from parsefleet.pdf.document import page_count, plain_pages
from parsefleet.printing import libreoffice
from parsefleet.printing.printable import printable_copy
from parsefleet.text.markup import read_spans
from parsefleet.text.normalise import normalise
from parsefleet.text.words import WORD
from parsefleet_strike.layout.parts import lay_out
from parsefleet_strike.markdown import write
from parsefleet_strike.text_layer.reader import read_pages
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.revisions import read_redline

REPETITIVE = "dense-175-clauses"
MISPRINTED = "arabic-itu"  # LibreOffice 7.4 prints the letters of one struck line backwards.
QUICK_PASSES = 5
READERS: dict[str, Callable[[bytes], str]] = {
    "strike": lambda pdf: write(lay_out(read_pages(pdf)))[0],
    "pymupdf4llm": lambda pdf: pymupdf4llm.to_markdown(pymupdf.open(stream=pdf), use_ocr=False),
    "get_text": lambda pdf: "".join(plain_pages(pdf)),
}
GENERATED = re.compile(r"\[[^\[\]\n]{1,20}\]|[⁰¹²³⁴-⁹]+")  # LibreOffice's labels of deleted items, and note numbers.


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
    """Prints each reader's speed, and returns its texts. The quick ones take turns, so that noise hits both."""
    texts, seconds = {}, defaultdict(list)
    for read in READERS.values():
        read(min(pdfs, key=len))  # Imports and models are loaded once.
    for name in ["pymupdf4llm", *["strike", "get_text"] * QUICK_PASSES]:
        started = time.process_time()
        texts[name] = list(map(READERS[name], pdfs))
        seconds[name].append(time.process_time() - started)
    pages = sum(map(page_count, pdfs))
    speeds = {name: pages / statistics.mean(seconds[name]) for name in READERS}
    print(f"Pages per CPU second, over {pages} pages, and strike's as a multiple:")
    for name, speed in speeds.items():
        print(f"{name:<12} {speed:>7.1f} {speeds['strike'] / speed:>7.2f}")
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


def measure_false_strikes(files: list[Path]) -> None:
    print(f"\nStruck passages in the text layers of {len(files)} PDFs that have none:")
    for name, read in READERS.items():
        print(f"{name:<12} {sum(span.struck for file in files for span in read_spans(read(file.read_bytes())))}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        measure_word_files(printed(sorted((data / "redlines/docx").glob("*.docx")), Path(scratch)))
    measure_phrases(data / "redlines")
    measure_false_strikes(
        sorted(file for name in ("docubench", "olmocr-sample") for file in (data / name).rglob("*.pdf"))
    )
