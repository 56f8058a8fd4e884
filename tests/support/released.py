"""The newest released store, which has a small run of every suite, for tests that only need some run."""

import shutil

from parsefleet.store.folder import FolderStore
from parsefleet_scorer.board import scored
from tests.support.needs import ROOT

RUNS = ("paid", "capped", "docubench", "longextract", "docfail", "lab", "dpbench")


def released_store(folder):
    shutil.unpack_archive(max((ROOT / "tests/released").glob("*.tar.xz")), folder)
    return FolderStore(folder / ".parsefleet")


def count_every_run_as_large(monkeypatch):
    monkeypatch.setattr(scored, "_MANY_CASE_SCORES", 0)
