"""What people write is read as they meant it, or refused. It is never passed over."""

import pytest

from parsefleet import userfiles
from parsefleet.datasets.destinations import read_destinations
from parsefleet.datasets.files import FolderFiles
from parsefleet.errors import InputError
from parsefleet_gateway.vendors.config import read_config
from parsefleet_jobs.spec import load_spec
from parsefleet_suites.extraction import dataset


def test_yaml_has_no_octal_and_no_base_60(tmp_path):
    written = userfiles.parse_yaml(b"a: [010, 12:30, 1:30.5, 0, 10, 0.5]", "file")
    assert written == {"a": ["010", "12:30", "1:30.5", 0, 10, 0.5]}
    (tmp_path / "spec.yaml").write_text("repeats: 010")
    assert load_spec(tmp_path / "spec.yaml", {}).repeats == 10


def test_a_programs_arguments_stay_as_they_were_written(tmp_path, monkeypatch):
    (tmp_path / "arms.yaml").write_text("arms: {ours: {command: [parse, --ocr, off, --lang, no, True, 1_000, 2.10]}}")
    monkeypatch.setenv("PARSEFLEET_ARMS", str(tmp_path / "arms.yaml"))
    assert " ".join(read_config().arms["ours"].command) == "parse --ocr off --lang no True 1_000 2.10"


@pytest.mark.parametrize("line", ["OPENAI_BASE_URL: http://ours/v1", '$env:OPENAI_BASE_URL="http://ours/v1"'])
def test_a_setting_that_cannot_be_read_stops_the_command(parsefleet, line):
    (parsefleet.folder / ".env").write_text(f"ANOTHER_PROGRAMS\n{line}\n")
    assert "Write it as OPENAI_BASE_URL=VALUE" in parsefleet.refused("suites")


@pytest.mark.parametrize("name", ["Destinations.yaml", "destinations.YAML"])
def test_destinations_hold_under_a_name_with_capitals(tmp_path, name):
    (tmp_path / name).write_text("allowed: [a.example]")
    assert read_destinations(FolderFiles(str(tmp_path))).hosts == ["a.example"]


def test_guidelines_of_another_type_are_not_dropped(tmp_path):
    for path in ("documents/a.txt", "schemas/a.json", "labels/a.json", "guidelines/a.md"):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text("{}")
    with pytest.raises(InputError, match=r"a\.md would reach no arm"):
        dataset.load(FolderFiles(str(tmp_path)), "all", smoke=False)
