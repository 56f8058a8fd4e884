"""Ranks parsers on documents that have no labels. docs/reference/unlabelled.md gives the method."""
