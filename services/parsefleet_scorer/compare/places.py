"""Names the places that an arm got wrong in a case, in a form that holds no content and that two runs share."""

import re
from collections.abc import Container, Iterator

from parsefleet_scorer.board.build import Board
from parsefleet_suites import find_suite
from parsefleet_suites.saved_cases import CaseDigests
from parsefleet_suites.suite import WHOLE_CASE, CaseScore, Mistake

_INVENTED = "+"
_VALUE_DIGEST_CHARS = 6


class Places:
    """A place is a path such as `items[3].price`, if the schema names all its keys.

    Any other path may be a document's words, and becomes a digest. What was invented has a plus and no row's number,
    as in `+items[]`, since an output's rows may stand in any order. A place in a label's row ends with a digest of the
    expected value, as in `items[3].price #0f3a9c`, by which it is found again after the label's rows were sorted.
    """

    def __init__(self, *boards: Board) -> None:
        """The first board's documents key the digests, and the schemas of all name the fields."""
        self._suite = find_suite(boards[0].manifest.suite)
        self._digests = CaseDigests(boards[0].manifest)
        named = {score.field for board in boards for score in board.scores.by_field if score.in_schema}
        self._fields = {part for field in named for part in _with_parents(field)}

    def mistakes(self, case: CaseScore) -> list[Mistake]:
        return [] if case.score in (None, 1) else self._suite.mistakes(case)

    def wrong(self, case: CaseScore) -> list[str]:
        """The place of each mistake in a case. A mistake in the whole case has none."""
        return sorted(self.of(case, mistake) for mistake in self.mistakes(case) if mistake.path != WHOLE_CASE)

    def of(self, case: CaseScore, mistake: Mistake) -> str:
        if mistake.is_invented:
            return _INVENTED + self._place(case, without_rows(mistake.path))
        place = self._place(case, mistake.path)
        if place == without_rows(place):
            return place
        return f"{place} #{self._digests.of(case, mistake.expected or '')[:_VALUE_DIGEST_CHARS]}"

    def around(self, case: CaseScore, path: str) -> list[str]:
        """A path and all that holds it, such as its row, as `path_of` gives those of places."""
        return [self._place(case, part) for part in _with_parents(path)]

    def field(self, place: str) -> str | None:
        """The schema's field, such as `items[].price`, in which a place lies."""
        field = without_rows(path_of(place).removeprefix(_INVENTED))
        return field if field in self._fields else None

    def _place(self, case: CaseScore, path: str) -> str:
        return path if without_rows(path) in self._fields else f"#{self._digests.of(case, path)}"


def path_of(place: str) -> str:
    """A place without the digest of its value."""
    return re.sub(rf" #[0-9a-f]{{{_VALUE_DIGEST_CHARS}}}$", "", place)


def lies_in(place: str, paths: Container[str]) -> bool:
    """Whether a place is at one of these paths, or is held by one."""
    return any(part in paths for part in _with_parents(path_of(place)))


def without_rows(path: str) -> str:
    return re.sub(r"\[\d+\]", "[]", path)


def _with_parents(path: str) -> Iterator[str]:
    yield from (path[: step.start()] for step in re.finditer(r"(?<=.)[.\[]", path))
    yield path
