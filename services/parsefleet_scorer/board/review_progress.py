"""Says how far the review of a folder has come, and what to type next. No sentence here names a parser."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from parsefleet import limits
from parsefleet.text.phrases import count
from parsefleet_scorer.board.choice import Choice
from parsefleet_scorer.board.folder_choice import FolderStandings, Outlook
from parsefleet_scorer.board.ranking import MIN_COMPLETE
from parsefleet_scorer.render.wording import points

_LARGEST_GUESS = 1_000  # Past this, a guess at the answers left says only that the leaders are very close.


@dataclass(frozen=True)
class ReviewProgress:
    """Where a review stands."""

    next_step: Literal["answer", "more_pages", "stop"]
    progress: float
    """From 0 to 1. It can fall."""
    more_answers: int | None
    """A rough guess. None unless the next step is to answer."""
    headline: str
    """One short sentence."""
    detail: str
    """The sentences that follow it."""
    command: str
    """What to type next. Empty if there is nothing to do."""


def review_progress(
    standings: FolderStandings, choice: Choice | None, run_id: str, place_flags: Sequence[str], unfinished: str = ""
) -> ReviewProgress:
    """`place_flags` lead a command to the run's store or release. `unfinished` says why the run is not complete."""
    review = standings.review
    if len(standings.parsers) < 2 or not review.items:
        reason = "A second parser is needed." if review.items else "No parser has read anything."
        return ReviewProgress("stop", 0, None, "There is nothing to review.", reason, "")
    outlook = standings.outlook(choice)
    if outlook.next_step == "more_pages" and review.pages >= limits.MAX_RANKED_PAGES:
        outlook = Outlook("stop", 1, None)
    if outlook.next_step == "answer":
        command = ["review", run_id]
        said = _answer_on(standings, outlook)
    elif unfinished:
        command = []
        said = "That is enough answers for now.", f"It is still too early to choose: {unfinished}."
    elif outlook.next_step == "more_pages":
        pages = min(2 * review.pages, review.folder_pages, limits.MAX_RANKED_PAGES)
        # `rank` works on this machine, and `submit` in a cluster.
        command = ["submit" if "-n" in place_flags else "rank", "--reuse", run_id, "--pages", str(pages)]
        detail = (
            f"The leaders are too close to tell apart on {review.pages:,} of the folder's "
            f"{count(review.folder_pages, 'page')}. A new run of {pages:,} parses only the new ones, and keeps the "
            "answers so far."
        )
        said = "More answers would not settle it, but more pages may.", detail
    else:
        command = []
        said = _stop(standings, choice)
    typed = shlex.join(["parsefleet", *command, *place_flags]) if command else ""
    return ReviewProgress(outlook.next_step, outlook.progress, outlook.more_answers, *said, typed)


def _answer_on(standings: FolderStandings, outlook: Outlook) -> tuple[str, str]:
    review, more = standings.review, outlook.more_answers or 1
    if review.is_provisional:
        missing = count(review.needed - review.answers, "more answer" if review.answers else "answer")
        return (
            f"It takes at least {missing} to name a winner.",
            "Each is a yes or a no about one spot on a page. The review says when to stop.",
        )
    if more > _LARGEST_GUESS:
        guess = f"It may take over {_LARGEST_GUESS:,} more answers to settle it."
        return guess, "The leaders are very close. The guess changes as you answer, and the review says when to stop."
    step = 10 ** max(len(str(more)) - 2, 1) if more > 10 else 1
    guess = count(min(math.ceil(more / step) * step, review.open_items), "more answer")
    return f"About {guess} may settle it.", "The guess changes as you answer, and the review says when to stop."


def _stop(standings: FolderStandings, choice: Choice | None) -> tuple[str, str]:
    within = points(standings.margin)
    match choice.verdict if choice else None:
        case "most_accurate":
            return "You can stop: the winner is clear.", "One parser is shown to be the most accurate on this folder."
        case "cheapest":
            detail = f"No parser is {within} more accurate than the cheapest of them, so that one wins."
            return "You can stop: the leaders are too close to matter.", detail
        case "either":
            detail = f"Each of them is shown to be within {within} of the most accurate."
            return "You can stop: the leaders are too close to matter.", detail
        case "undecided":
            return "There is nothing left to ask.", "The leaders are still too close to call."
        case _:
            detail = f"Fewer than two parsers got through {MIN_COMPLETE:.0%} of the pages."
            return "You can stop: more answers would not choose a parser.", detail
