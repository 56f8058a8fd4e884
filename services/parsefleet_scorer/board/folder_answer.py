"""The answer on a folder without labels, whose scores are estimated from a review."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from parsefleet_scorer.board import folder_summary
from parsefleet_scorer.board.answer import Answer
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.choice import Choice
from parsefleet_scorer.board.folder_choice import FolderStandings
from parsefleet_scorer.board.review_progress import ReviewProgress, review_progress
from parsefleet_scorer.board.statements import Statement
from parsefleet_suites.suite import Column


@dataclass(frozen=True)
class FolderAnswer(Answer):
    """It also says how far the review has come, and what to type next."""

    standings: FolderStandings
    aspects: Sequence[Column]
    """The columns that say what a parser is weak at."""
    run_id: str
    place_flags: Sequence[str]

    def progress(self, choice: Choice | None) -> ReviewProgress:
        return review_progress(self.standings, choice, self.run_id, self.place_flags, self.subject.too_early)

    def statements(self, choice: Choice | None) -> list[Statement]:
        return folder_summary.statements(self.standings, choice, self.subject, self.progress(choice), self.aspects)

    def verdict(self, choice: Choice | None) -> str:
        return folder_summary.verdict(self.standings, choice, self.subject)

    def fields(self, assumptions: Assumptions) -> dict[str, Any]:
        """A provisional answer has no leader. Any other has the runner-up's difference on the folder itself too."""
        fields = super().fields(assumptions)
        if self.standings.review.is_provisional or len(self.standings.parsers) < 2:
            undecided = [row["arm"] for row in self.standings.candidates] if fields["verdict"] == "too_early" else []
            return fields | {"leader": None, "runner_up": None, "undecided": undecided}
        if runner_up := fields["runner_up"]:
            runner_up["folder_ci95"] = self.standings.lead(runner_up["arm"], fields["leader"]["arm"]).bounds
        return fields

    def review_fields(self, assumptions: Assumptions) -> dict[str, Any]:
        """The JSON report's `review`."""
        review, progress = self.standings.review, self.progress(self.choice(assumptions))
        return asdict(review) | {
            "provisional": review.is_provisional,
            "next_step": progress.next_step,
            "progress": progress.progress,
            "more_answers": progress.more_answers,
            "command": progress.command or None,
        }
