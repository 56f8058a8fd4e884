"""`parsefleet review`, through files and through Python."""

import json

import pytest
from PIL import Image

import parsefleet as api
from tests.support.folders import make_folder


def test_rounds_through_a_file_end_in_a_winner(parsefleet, tmp_path):
    folder, file = make_folder(tmp_path, documents=10), tmp_path / "items.jsonl"
    parsefleet("score", *folder.flags, "--run-id", "r")
    said = parsefleet("review", "r", "--export", file.name, "--count", 3, "--pictures").stdout
    assert said.endswith("Then: parsefleet review r --import items.jsonl\n")
    items = [json.loads(line) for line in file.read_text().splitlines()]
    assert [item["position"] for item in items] == [1, 2, 3]
    for item in items:
        words = {"first", "second", "direction"} if item["kind"] == "cells" else {"text"}
        assert item.keys() == {"id", "document", "page", "kind", "question", "position", "export", "picture", *words}
        with Image.open(tmp_path / item["picture"]) as picture:
            assert picture.width > 300

    file.write_text("".join(json.dumps(item | {"answer": folder.answer(item)}) + "\n" for item in items))
    assert "3 answers not yet imported" in parsefleet.refused("review", "r", "--export", file.name)
    done = parsefleet.json("review", "r", "--import", file.name, "--export", file.name)
    assert (done["imported"]["added"], done["exported"]["items"], done["next_step"]) == (3, 100, "answer")

    items = [json.loads(line) for line in file.read_text().splitlines()]
    ended = api.review("r", answers=[item | {"answer": folder.answer(item)} for item in items], store=parsefleet.store)
    assert (ended.status["answers"], ended.status["next_step"], ended.status["use"]) == (103, "stop", ["exact"])
    assert "You can stop" in repr(ended)
    assert "Use exact" in (parsefleet.store / "runs/r/report.html").read_text()
    assert (
        "answers that reviewers gave on 10 documents would go" in parsefleet("purge", "--run", "r", "--dry-run").stdout
    )


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--count", "5"], "are for --export"),
        (["--export", "a.jsonl", "--count", "0"], "from 1, or all"),
        (["--export", "a.csv"], "Name it a.jsonl"),
        (["--import", "a.jsonl"], "does not exist"),
    ],
)
def test_a_mistake_in_the_flags_is_named(parsefleet, flags, said):
    assert said in parsefleet.refused("review", "r", *flags)
