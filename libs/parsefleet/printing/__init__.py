"""Prints Word files as PDFs.

`printable` and `styles` prepare a copy, `libreoffice` prints it, and `cleaning` makes simpler copies if that fails.
"""
