"""Prints Word files as PDFs, and renders formulas (`katex`).

`printable` and `styles` prepare a copy, `libreoffice` prints it, and `cleaning` makes simpler copies if that fails.
`printer` chooses between the LibreOffice of this machine and the gateway's.
"""
