"""Reads Markdown as a page's words, tables, headings and running text, for the suites that compare whole outputs."""
