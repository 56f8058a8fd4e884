"""A board of the published size, in invented words: its contracts, and what a flawed parser might make of them."""

import functools
import json
import random
import re

import pymupdf

CONTRACTS, QUESTIONS, PAGES = 94, 1_500, 24
_CLAUSES, _CLAUSE_WORDS, _STRUCK_SHARE = 240, 62, 0.5  # About 100 KB, of which a twentieth is struck.
_SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]


@functools.cache
def _vocabulary():
    dice = random.Random(0)
    words = ["".join(dice.choices(_SYLLABLES, k=dice.choice((1, 2, 3, 3, 4, 4)))) for _ in range(3_000)]
    return words, [1 / rank for rank in range(1, len(words) + 1)]


@functools.cache
def clauses(contract):
    """Each is its opening, its struck words, its kept words and the rest."""
    dice, found = random.Random(contract), []
    for number in range(_CLAUSES):
        words = dice.choices(*_vocabulary(), k=_CLAUSE_WORDS)
        struck = " ".join(words[4:10]) if dice.random() < _STRUCK_SHARE else ""
        rest = f"{' '.join(words[14:40])}, “{words[40]}” ({' '.join(words[41:])})."
        found.append((f"Clause {contract}.{number}: {' '.join(words[:4])}", struck, " ".join(words[10:14]), rest))
    return found


def markdown(contract, marks=("~~", "~~"), seed=None, missed=0.0):
    """With a seed, it is like no other: it misses that share of the strikes, and misreads some words."""
    dice, paragraphs = random.Random(seed), []
    for opening, struck, kept, rest in clauses(contract):
        if struck and marks and dice.random() >= missed:
            struck = struck.join(marks)
        if seed is not None and dice.random() < 0.2:
            rest = rest.replace(dice.choice("aeiou"), "1", 1)
        paragraphs.append(" ".join(filter(None, [f"**{opening}**", struck, kept, rest])))
    return paragraphs


def by_page(paragraphs, pages=PAGES):
    size = len(paragraphs) // pages
    return {number + 1: "\n\n".join(paragraphs[number * size : (number + 1) * size]) for number in range(pages)}


def contract_of(first_line):
    return int(re.match(r"Clause (\d+)", first_line)[1])


def write_dataset(folder, contracts=CONTRACTS, questions=QUESTIONS):
    for name in ("data", "documents", "views"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    rows = []
    for contract in range(contracts):
        id_ = f"contract-{contract:03}"
        for view, marks in (("oracle", ("~~", "~~")), ("blind", None)):
            (folder / f"views/{id_}.{view}.md").write_text("\n\n".join(markdown(contract, marks)), "utf-8")
        with pymupdf.open() as document:
            for text in by_page(markdown(contract, None)).values():
                plain = re.sub(r"\*\*|[“”]", "", text)
                document.new_page().insert_textbox((50, 50, 545, 800), plain, fontsize=9)
            document.save(folder / f"documents/{id_}.pdf", deflate=True, no_new_id=True)
        edited = [clause for clause in clauses(contract) if clause[1]]
        for number, (opening, struck, kept, _) in enumerate(edited[: len(range(contract, questions, contracts))]):
            rows.append(
                {"id": f"{id_}-{number:03}", "task_type": "replaced_words", "question": f"What follows {opening}?"}
                | {"answer": kept, "match_correct": [kept], "match_stale": [struck], "match_fused": []}
                | {"documents": [id_], "pdf": [f"documents/{id_}.pdf"]}
            )
    (folder / "data/eval.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
