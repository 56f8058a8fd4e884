"""Finds tables, with their rows, columns and merged cells, and writes them.

A table's place comes from its rules and shading (`drawn`, with `stacks` and `open_rows`), or from a gutter that
reading order meets (`unruled`). Either way `structure` reads it, through `columns`, `headings`, `rows` and `merging`,
and `lookalikes` may still refuse it.
"""
