"""A transcript in the forms that its checks share, each made once."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate

from parsefleet_suites.assertions.checks import Transcript

_PASSAGE_END = re.compile(r"\n|(?<=</tr>)", re.IGNORECASE)


class Output:
    def __init__(self, transcript: Transcript, fold: Callable[[str], str], holds: Callable[[str, str], bool]) -> None:
        """`holds` says whether its second text is in its first, both folded."""
        self.markdown = transcript.markdown
        self.elements = transcript.elements
        self.fold = cache(fold)
        self.holds = holds

    @cached_property
    def folded(self) -> str:
        return self.fold(self.markdown)

    @cached_property
    def lines(self) -> list[str]:
        return self.markdown.split("\n")

    def lines_with(self, text: str) -> list[int]:
        sought = self.fold(text)
        return [number for number, line in enumerate(self.lines) if self.holds(self.fold(line), sought)]

    def passage_with(self, text: str) -> str:
        """The first raw line or table row that holds the text, or else the lines over which it runs."""
        sought = self.fold(text)
        for passage in self._passages:
            if self.holds(self.fold(passage), sought):
                return passage.strip()
        squeezed = ["".join(self.fold(line).split()) for line in self.lines]
        sought = "".join(sought.split())
        start = "".join(squeezed).find(sought)
        if start < 0:
            return ""
        ends = list(accumulate(map(len, squeezed)))
        return self.between(bisect_right(ends, start), bisect_right(ends, start + len(sought) - 1))

    def between(self, line: int, other_line: int) -> str:
        return "\n".join(self.lines[min(line, other_line) : max(line, other_line) + 1]).strip()

    @cached_property
    def _passages(self) -> list[str]:
        return list(dict.fromkeys(_PASSAGE_END.split(self.markdown)))
