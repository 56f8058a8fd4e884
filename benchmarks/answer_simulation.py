"""Measures how often an answer is wrong, and how often its "more documents" settle it. It is seeded."""

import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import ranked_board
from parsefleet_scorer.board.ranking import DEFAULT_MARGIN
from parsefleet_suites.suite import ArmScores, CaseScore, Column, Effort, Scores

RUNS = 400
CORRELATION = 0.1

Passes = NDArray[np.bool_]
"""By document, parser and case."""


@dataclass(frozen=True)
class Design:
    documents: int
    cases: int
    """On each document."""
    accuracies: tuple[float, ...]
    prices: tuple[float, ...]

    def __str__(self) -> str:
        parsers = (
            f"{accuracy:.0%} at ${price:g}" for accuracy, price in zip(self.accuracies, self.prices, strict=True)
        )
        return f"{self.documents} documents of {self.cases}: {', '.join(parsers)}"


DESIGNS = [
    Design(5, 10, (0.9, 0.75), (10, 1)),
    Design(12, 10, (0.9, 0.8), (10, 1)),
    Design(30, 10, (0.9, 0.9), (10, 1)),
    Design(30, 10, (0.9, 0.87), (10, 1)),
    Design(30, 10, (0.9, 0.87), (1, 10)),
    Design(30, 10, (0.9, 0.849), (10, 1)),
    Design(100, 1, (0.9, 0.849), (10, 1)),
    Design(30, 10, (0.9, 0.88, 0.849, 0.7), (20, 10, 2, 1)),
]


class Figures(NamedTuple):
    undecided: int
    """The runs that could not tell, and named a number. The next three are over those."""
    median_more: float
    settled_as_measured: float
    """With that many more, drawn from the run's own documents: the estimate's own premise."""
    settled_truly: float
    """With that many more, drawn from the truth."""
    wrong_at_first: float
    """Of all runs: those that recommend a parser that is truly more than the margin behind the best."""
    wrong_in_the_end: float


def draw(design: Design, documents: int, random: np.random.Generator) -> Passes:
    """Each parser finds other documents hard, which is the worst case for a paired test."""
    accuracies, spread = np.array(design.accuracies), 1 / CORRELATION - 1
    chances = random.beta(accuracies * spread, (1 - accuracies) * spread, (documents, len(accuracies)))
    return random.random((*chances.shape, design.cases)) < chances[..., None]


def answer_of(passes: Passes, prices: Sequence[float]) -> dict[str, Any]:
    """The `answer` of the report on such results. A parser's name is its place in the design."""
    arms = []
    for place, price in enumerate(prices):
        by_document = enumerate(passes[:, place].astype(float).tolist())
        cases = [
            CaseScore(f"{document}-{number}", str(document), score)
            for document, scores in by_document
            for number, score in enumerate(scores)
        ]
        arms.append(ArmScores(str(place), 1, {}, cases, [], [], effort=Effort(usd_per_1k_pages=price)))
    manifest = Manifest(arms=[Arm(name=arm.arm) for arm in arms])
    scores = Scores(Column("score", "Score", "rate"), [], [], "case", "document", arms, [], {})
    state = RunState(status=RUN_STATUS_COMPLETE)
    board = ranked_board(manifest, state, scores, "strict", DEFAULT_MARGIN, {}, Assumptions())
    return dict(board.report["answer"])


def measure(design: Design, runs: int) -> Figures:
    def is_wrong(answer: dict[str, Any]) -> bool:
        return any(design.accuracies[int(name)] < max(design.accuracies) - DEFAULT_MARGIN for name in answer["use"])

    random = np.random.default_rng(0)
    counts, as_measured, truly, wrong_at_first, wrong_in_the_end = [], [], [], [], []
    for _ in range(runs):
        passes = draw(design, design.documents, random)
        first = last = answer_of(passes, design.prices)
        if more := first["more_documents"]:
            alike = answer_of(np.concatenate([passes, random.choice(passes, more)]), design.prices)
            last = answer_of(np.concatenate([passes, draw(design, more, random)]), design.prices)
            counts.append(more)
            as_measured.append(not alike["undecided"])
            truly.append(not last["undecided"])
        wrong_at_first.append(is_wrong(first))
        wrong_in_the_end.append(is_wrong(last))
    rates = map(statistics.fmean, (as_measured, truly, wrong_at_first, wrong_in_the_end))
    return Figures(len(counts), statistics.median(counts), *rates)


def main() -> None:
    print("Design", *(name.replace("_", " ") for name in Figures._fields), sep=" | ")
    with ProcessPoolExecutor() as pool:
        for design, found in zip(DESIGNS, pool.map(measure, DESIGNS, [RUNS] * len(DESIGNS)), strict=True):
            undecided, more, *rates = found
            print(design, undecided, f"{more:.0f}", *(f"{rate:.1%}" for rate in rates), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
