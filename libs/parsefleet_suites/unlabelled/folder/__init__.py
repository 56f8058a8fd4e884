"""Reads a folder as people have it.

`survey` finds its documents, `sample` chooses their pages, `pages` makes a PDF of each, and `names` gives the ids.
"""
