"""Prints Word files as PDFs. `printable` and `styles` prepare a copy, and `libreoffice` prints it."""
