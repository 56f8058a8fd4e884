"""Reads the answers that a team keeps in a spreadsheet. Start at `answers.py`."""

from parsefleet_suites.extraction.sheets.answers import Answers, read_answers
from parsefleet_suites.extraction.sheets.proposal import propose_schema
from parsefleet_suites.extraction.sheets.sources import find_sheets

__all__ = ["Answers", "find_sheets", "propose_schema", "read_answers"]
