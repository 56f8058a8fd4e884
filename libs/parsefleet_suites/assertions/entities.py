"""Keeps Python's reading of HTML entities from failing on an output that loops."""

import re

_HUGE_ENTITY = re.compile(r"&#(?=\d{4000})")


def without_huge_entities(markdown: str) -> str:
    """Python refuses a number with thousands of digits. The text stays as long, so offsets hold."""
    return _HUGE_ENTITY.sub("& ", markdown)
