"""Finds charts and diagrams, from a page's shapes and the places of its text."""
