"""A parser whose output a test changes between runs: a program that prints a prepared text for each PDF."""

import hashlib

from tests.support.commands import read_rows

_PRINT = 'cat "$0/$(sha256sum | cut -c1-64)"'


class DriftingParser:
    def __init__(self, parsefleet, dataset, name="ours"):
        self._folder, self._dataset = parsefleet.folder / f"{name}-outputs", dataset
        self._folder.mkdir()
        self.pdfs = {row["documents"][0]: dataset / row["pdf"][0] for row in read_rows(dataset)}
        self.arm = {
            name: {"like": "command", "command": ["sh", "-c", _PRINT, str(self._folder)], "environment": ["PATH"]}
        }
        self.behave()

    def behave(self, blind=(), failing=()):
        """It misses every strike of the first documents, and has no output for the others."""
        for document, pdf in self.pdfs.items():
            output = self._folder / hashlib.sha256(pdf.read_bytes()).hexdigest()
            output.write_bytes(
                (self._dataset / f"views/{document}.{'blind' if document in blind else 'oracle'}.md").read_bytes()
            )
            if document in failing:
                output.unlink()
