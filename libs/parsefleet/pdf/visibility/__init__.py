"""Tells what of a page can be seen. Geometry and the order of painting name the suspects, and pixels decide.

`plain` spares most pages the rest. That starts in `page`: `paints` logs what is painted, `canvas` draws it, and `text`
and `lines` judge. These import PyMuPDF and NumPy at once, so they are imported only for a page that needs them.
"""
