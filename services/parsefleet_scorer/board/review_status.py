"""The status of a review, as the command `review` and the web app show it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from parsefleet.errors import InputError
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.folder_answer import FolderAnswer
from parsefleet_scorer.board.review_progress import ReviewProgress


@dataclass(frozen=True)
class ReviewStatus(ReviewProgress):
    """A review's progress, with its counts. Only `recommendation` and `use` name a parser."""

    answers: int
    """People's yeses and noes that count toward the estimate."""
    open_items: int
    is_provisional: bool
    recommendation: str
    """The first sentence of the report. Empty while there is more to answer."""
    use: Sequence[str]
    """The parsers that are recommended, if any."""


def review_status(board: Board, place_flags: Sequence[str] = ()) -> ReviewStatus:
    """`place_flags`, such as `--store DIR` or `-n NAMESPACE`, are added to the command."""
    answer = board.answer
    if not isinstance(answer, FolderAnswer):
        raise InputError(f"{board.run_id} has labels, and needs no review. `parsefleet rank` makes a run that does.")
    review = answer.standings.review
    progress = replace(answer, place_flags=place_flags).progress(answer.choice(board.assumptions))
    return ReviewStatus(
        **asdict(progress),
        answers=review.answers,
        open_items=review.open_items,
        is_provisional=review.is_provisional,
        recommendation="" if progress.next_step == "answer" else board.report["summary"][0],
        use=board.report["answer"]["use"],
    )
