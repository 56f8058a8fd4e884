"""olmOCR-Bench: its files and its types of test."""
