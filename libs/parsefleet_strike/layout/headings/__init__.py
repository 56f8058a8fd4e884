"""Finds headings by what sets them apart from the body, and gives them levels."""
