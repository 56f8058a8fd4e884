"""Reads the text in the pictures of an ordinary page. All but `plan`, `placing` and `kinds` need the extra `ocr`."""
