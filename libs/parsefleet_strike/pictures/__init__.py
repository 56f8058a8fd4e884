"""Reads the text in the pictures of an ordinary page. What works on arrays of pixels needs the extra `ocr`."""
