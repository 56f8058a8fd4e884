"""Breaks an output into facts: small statements that a person can check at a glance."""

from typing import Literal, NamedTuple

Kind = Literal["text", "cells", "heading", "struck"]
KINDS: tuple[Kind, ...] = ("text", "cells", "heading", "struck")
RUN_WORDS = 3
"""How many words in a row make a fact of text."""


class Fact(NamedTuple):
    """What an output says of its page, whatever its markup.

    Stored answers find their facts by `key`. So a change to how keys are made loses users' answers.
    """

    kind: Kind
    key: tuple[str, ...]


Stated = dict[Fact, int]
"""One output's facts. For words in a row, the number is the first one's place among the output's words."""
