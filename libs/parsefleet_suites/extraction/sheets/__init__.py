"""Reads the answers that a team keeps in a spreadsheet."""

from parsefleet_suites.extraction.sheets.answers import Answers, find_sheets, propose_schema, read_answers

__all__ = ["Answers", "find_sheets", "propose_schema", "read_answers"]
