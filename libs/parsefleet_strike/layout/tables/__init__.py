"""Finds tables, with their rows, columns and merged cells, and writes them."""
