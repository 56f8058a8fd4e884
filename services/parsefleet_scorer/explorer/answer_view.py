"""Turns an answer into the data that the explorer's scripts take. web/answer-data.d.ts has its types."""

from dataclasses import asdict
from typing import Any

from parsefleet.money.cost import MAX_CORE_HOUR_USD
from parsefleet_scorer.board.answer import Answer
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.folder_answer import FolderAnswer
from parsefleet_scorer.board.ranking import MIN_COMPLETE
from parsefleet_scorer.board.summary import POOR_SCORE
from parsefleet_scorer.render.wording import points

_COSTS = (
    "The costs",
    "A vendor's is what it charged for a page in this test, times your volume, with no discount or minimum. On "
    "your own machines it is your own price for a page, or else the measured processor time at the price of a "
    "core-hour. That leaves out idle time, graphics cards and people's work.",
)


def answer_view(answer: Answer) -> dict[str, Any]:
    return {
        "meaning": answer.subject.meaning,
        "by_price": answer.by_price(),
        "unsupported": [row["arm"] for row in answer.standings.unsupported],
        "method": _folder_method(answer) if isinstance(answer, FolderAnswer) else _method(answer),
    }


def assumptions_view(assumptions: Assumptions) -> dict[str, Any]:
    return asdict(assumptions) | {"max_core_hour_usd": MAX_CORE_HOUR_USD}


def _method(answer: Answer) -> list[tuple[str, str]]:
    """How the answer was reached, under headings. docs/reference/answer.md says the same at length."""
    noun, margin = answer.subject.noun, points(answer.standings.margin)
    documents = f"{answer.subject.document_noun}s"
    method = [
        (
            "The choice",
            f"Every {noun} did the same work. One that got through less than {MIN_COMPLETE:.0%} of it is left out. Of "
            f"those that are shown to be within {margin} of the highest score, the cheapest is taken. It is "
            "recommended only if each of the others is shown to be worse or that close, or costs more and is shown not "
            f"to be {margin} better. None is recommended if the highest score is under {POOR_SCORE:.0%}.",
        ),
        (
            "The tests",
            "Shown means that a paired test allows at most a 5% chance of its being luck, after a correction for the "
            "number of comparisons. Cases that tend to pass or fail together, such as those of one document, count as "
            f"one cluster. The ranges are 95% confidence intervals. All this holds for {documents} like those tested.",
        ),
        (
            f"More {documents}",
            "Where the test cannot tell, the number given would settle every open comparison four times in five, if "
            "the differences and their spread are truly as measured. It is rougher the smaller the test was.",
        ),
    ]
    return [*method, _COSTS] if answer.subject.has_costs else method


def _folder_method(answer: FolderAnswer) -> list[tuple[str, str]]:
    """The same for a folder without labels. docs/reference/unlabelled.md has it at length."""
    margin, needed = points(answer.standings.margin), answer.standings.review.needed
    return [
        (
            "The facts",
            "Each output is broken into small facts: three words in a row, two neighbouring table cells, a heading, or "
            "struck words. Markup and running headers are left out. A parser scores by having the true facts that any "
            "parser found, and no false ones.",
        ),
        (
            "The review",
            "Which facts are true is first guessed from how many parsers agree, with one vote for copies of an engine. "
            "Then facts are drawn at random, mostly from where the parsers disagree, and a person says yes or no. Each "
            f"answer corrects the guess for all facts of its sort. Under {needed} answers, no winner is named.",
        ),
        (
            "The choice",
            f"A parser that got through less than {MIN_COMPLETE:.0%} of the pages is left out. Of those that no other "
            f"beats by {margin} on this folder, the cheapest is taken. The test allows for the facts that nobody was "
            "asked about, for the pages that were not drawn, and for stopping as soon as it passes.",
        ),
        (
            "Intervals and tiers",
            "These are about other documents like the folder's, so they are less sure than the choice. A clear winner "
            "on this folder can share its tier.",
        ),
        _COSTS,
    ]
