"""Measures the extraction graders on one long array of six columns: CPU time, peak memory and the baseline's ratio.

Usage: python -m benchmarks.extraction_scoring [--rows N] [--case NAME]... [--grader NAME]... [--baseline]

Each figure comes from a process of its own. Its time covers the grader's lazy imports, and its memory covers Python
and both documents. The DocuBench and strict baselines are quadratic, so keep to 3,000 rows with --baseline.
"""

import argparse
import multiprocessing
import random
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from benchmarks import extraction_baseline as baseline
from parsefleet.errors import DocumentError
from parsefleet_suites.extraction.graders import docubench, longextract, strict

Row = dict[str, Any]

SEED = 1
GRADERS = {"docubench": docubench.grade, "longextract": longextract.grade, "strict": strict.grade}
BASELINES: dict[str, Callable[..., float]] = {
    "docubench": baseline.docubench,
    "longextract": lambda *document: baseline.longextract(*document)[0],
    "strict": baseline.strict,
}


def ledger(chance: random.Random, place: int) -> Row:
    return {
        "id": place,
        "date": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        "name": f"Part {chance.randrange(5000)}",
        "currency": chance.choice(["USD", "EUR", "GBP"]),
        "quantity": chance.randint(1, 20),
        "price": chance.randrange(100_000) / 100,
    }


def few_values(chance: random.Random, _: int) -> Row:
    return {column: chance.randrange(8) for column in "abcdef"}


def numbered_flags(chance: random.Random, place: int) -> Row:
    return {"id": place} | {column: chance.random() < 0.5 for column in "abcde"}


def sparse(chance: random.Random, place: int) -> Row:
    return {key: None if chance.random() < 0.25 else value for key, value in ledger(chance, place).items()}


def nested(chance: random.Random, place: int) -> Row:
    return {"id": place, "price": chance.randrange(1000), "taxes": [{"code": code, "rate": 5} for code in "ab"]}


Maker = Callable[[random.Random, int], Row]
Spoiler = Callable[[random.Random, Row, Row], Row]
"""From the right row and another like it."""


def some_cells(chance: random.Random, row: Row, other: Row) -> Row:
    column = chance.choice(list(row))
    return row | {column: other[column]} if chance.random() < 0.1 else row


CASES: dict[str, tuple[Maker, Spoiler]] = {
    "mostly-right": (ledger, some_cells),
    "few-values": (few_values, some_cells),
    "wrong-column": (ledger, lambda _, row, other: row | {"price": other["price"]}),
    "few-values-wrong-column": (few_values, lambda _, row, __: row | {"a": (row["a"] + 1) % 8}),
    "shifted-ids": (numbered_flags, lambda _, row, __: row | {"id": row["id"] + 1}),
    "sparse-wrong-column": (sparse, lambda _, row, other: row | {"price": other["price"]}),
    "nested-wrong-column": (nested, lambda _, row, __: row | {"price": row["price"] + 1}),
    "all-junk": (ledger, lambda _, row, __: {key: f"{value}x" for key, value in row.items()}),
    "all-unrelated": (ledger, lambda _, __, other: other),
    "sparse-unrelated": (sparse, lambda _, __, other: other),
}


def make(case: str, rows: int) -> tuple[Any, Any, Any]:
    """A schema, a label and a result whose rows are shuffled."""
    chance = random.Random(SEED)
    make_row, spoil = CASES[case]
    label = [make_row(chance, place) for place in range(rows)]
    result = [spoil(chance, row, make_row(chance, chance.randrange(rows))) for row in label]
    chance.shuffle(result)
    example = {key: value for row in label for key, value in row.items() if value is not None}
    return schema_of({"rows": [example]}), {"rows": label}, {"rows": result}


def schema_of(value: Any) -> Row:
    if isinstance(value, dict):
        properties = {key: schema_of(child) for key, child in value.items()}
        return {"type": "object", "properties": properties, "required": list(value), "additionalProperties": False}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": {str: "string", bool: "boolean", int: "integer", float: "number"}[type(value)]}


def measure(case: str, rows: int, grader: str, naive: bool) -> tuple[float | str, float, float]:
    """The score or the reason for having none, CPU seconds, and peak megabytes."""
    document = make(case, rows)
    started = time.process_time()
    score: float | str
    try:
        score = BASELINES[grader](*document) if naive else GRADERS[grader](*document).score
    except DocumentError as error:
        score = error.reason
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return score, time.process_time() - started, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--grader", action="append", choices=GRADERS)
    parser.add_argument("--baseline", action="store_true")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for case in arguments.case or CASES:
            for grader in arguments.grader or GRADERS:
                score, seconds, megabytes = pool.submit(measure, case, arguments.rows, grader, False).result()
                shown = score if isinstance(score, str) else f"{score:.9f}"
                line = f"{case:24} {grader:12} {shown:14} {seconds:6.2f} s {megabytes:5.0f} MB"
                if arguments.baseline:
                    expected, slow, large = pool.submit(measure, case, arguments.rows, grader, True).result()
                    line += f"   baseline {slow:6.2f} s {large:5.0f} MB, {slow / seconds:.1f} times as long"
                    if isinstance(score, str) or abs(score - float(expected)) > 1e-9:
                        sys.exit(f"{line}\nThe baseline's score differs: {expected}")
                print(line, flush=True)


if __name__ == "__main__":
    main()
