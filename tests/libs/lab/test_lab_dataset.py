import hashlib
import io
import json
import os
import zipfile

import pytest

from parsefleet.datasets.files import StoreFiles
from parsefleet.errors import InputError
from parsefleet.store import open_store
from parsefleet_suites.lab.dataset import load
from parsefleet_suites.suite import MissingSplitError
from tests.support.lab_cases import case, listing, write_suite
from tests.support.needs import need_data


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return hashlib.sha256(text.encode()).hexdigest()


def test_the_corpus_lacks_two_of_its_fixtures():
    found = listing(need_data("docpull-controlled") / "bench/cases/controlled-v2.yaml", smoke=True)
    (flaw,) = found.flaws
    assert "234 are good and 2 missing" in flaw
    assert flaw.count("bench/fixtures/v2/policy/") == 2
    assert len(found.cases) == 12


def test_an_arm_is_given_the_input_with_its_defaults_and_nothing_else(tmp_path):
    sha256 = write(tmp_path / "a.txt")
    source, fixture = listing(write_suite(tmp_path / "s.yaml", case("parse", required_terms=["gold"]))).files
    assert json.loads(source.content) == {
        "input": {"case_id": "one", "lane": "parse", "timeout_seconds": 60, "path": "a.txt", "backend": "auto"},
        "fixtures": {"path": {"sha256": sha256, "is_folder": False}},
    }
    assert (fixture.role, fixture.kind) == ("path", "shared")


def test_a_folder_is_zipped_the_same_every_time_and_without_the_suite_file(tmp_path):
    write(tmp_path / "bench/notes/a.md")
    suite = write_suite(tmp_path / "bench/cases/s.yaml", case("retrieval", given={"pack_path": "bench"}))
    archive = listing(suite).files[1].content
    assert zipfile.ZipFile(io.BytesIO(archive)).namelist() == ["notes/a.md"]
    os.utime(tmp_path / "bench/notes/a.md", (0, 0))
    for location in (suite, tmp_path, tmp_path / "bench", suite.parent):
        assert listing(location).files[1].content == archive
    assert load(StoreFiles(open_store(str(tmp_path))), "all", False).files[1].content == archive


@pytest.mark.parametrize(
    ("path", "said"), [("../a.txt", "not a path within"), ("link", "leaves the dataset"), ("s.yaml", "no arm may see")]
)
def test_a_path_cannot_lead_outside_or_to_the_answers(tmp_path, path, said):
    write(tmp_path / "a.txt")
    suite = write_suite(tmp_path / "in/s.yaml", case("parse", given={"path": path}))
    (tmp_path / "in/link").symlink_to(tmp_path / "a.txt")
    with pytest.raises(InputError, match=f"case one.*{said}"):
        listing(suite)


def test_pinned_fixtures_may_be_missing_but_not_changed(tmp_path):
    pins = [{"path": "a.txt", "bytes": 4, "sha256": write(tmp_path / "fixtures/a.txt"), "rights": "ours"}]
    pinned = write(tmp_path / "fixtures/manifest.json", json.dumps({"schema_version": 1, "files": pins}))
    suite = write_suite(tmp_path / "s.yaml", case("search"), fixture_manifest_sha256=pinned)
    assert listing(suite).flaws == []
    write(tmp_path / "fixtures/a.txt", "tent")
    with pytest.raises(InputError, match=r"a\.txt is not as the manifest pins it"):
        listing(suite)
    (tmp_path / "fixtures/a.txt").unlink()
    assert "0 are good and 1 missing: fixtures/a.txt" in listing(suite).notices[0]
    write(tmp_path / "fixtures/manifest.json", "{}")
    with pytest.raises(InputError, match="not the manifest that the suite file pins"):
        listing(suite)


def test_all_faults_come_at_once_each_with_its_case(tmp_path):
    cases = [
        case("parse", "a", required_term=["x"]),
        case("parse", "b", given={"case_id": "c", "timeout_seconds": 1801}),
        case("parse", "b", metadata={"live": True}),
        case("parse", "d", given={"lane": "prase"}),
        case("extract", "e", metadata={"expected_outcome": "typed_error"}),
        case("extract", "f", metadata={"comparison_scope": "boundary"}),
        case("parse", "g") | {"expected": {"lane": "crawl"}},
        case("parse", "Upper"),
    ]
    with pytest.raises(InputError) as raised:
        listing(write_suite(tmp_path / "s.yaml", *cases, owner="us"))
    for said in (
        "`owner` is not known",
        "case a, expected: `required_term` is not known. Did you mean required_terms?",
        "case b, input: `case_id` differs",
        "case b, input: `timeout_seconds`",
        "case b: cases 2 and 3 both have this id",
        "case b, metadata: A live case needs",
        "case d, input: `lane` names no lane. Did you mean parse?",
        "case e, metadata: A core case",
        "case f, metadata: A boundary case needs",
        "case g, expected: `lane` differs",
        "case Upper: `id`",
    ):
        assert said in str(raised.value)


def test_terms_stay_as_written_and_a_repeated_key_is_refused(tmp_path):
    suite = write_suite(tmp_path / "s.yaml", case("parse", required_terms=["X"]))
    suite.write_text(suite.read_text().replace("- X", "- 1.50\n    - no"))
    assert listing(suite).cases[0]["expected"]["required_terms"] == ["1.50", "no"]
    suite.write_text(suite.read_text() + "name: again\n")
    with pytest.raises(InputError, match="`name` is given twice"):
        listing(suite)


def test_splits_and_rights(tmp_path):
    held = {"split": "test", "rights": {"redistribution": "prohibited", "source": "a client"}}
    suite = write_suite(tmp_path / "s.yaml", case("search", "a"), case("search", "b", metadata=held))
    found = {split: listing(suite, split) for split in ("all", "dev", "test")}
    assert {split: ([one["id"] for one in each.cases], each.restricted) for split, each in found.items()} == {
        "all": (["a", "b"], True),
        "dev": (["a"], False),
        "test": (["b"], True),
    }
    with pytest.raises(MissingSplitError):
        listing(write_suite(suite, case("search")), "test")


@pytest.mark.parametrize(
    ("schema", "said"), [({"type": "array"}, "does not fit its schema"), ({"$ref": "elsewhere.json"}, "cannot be used")]
)
def test_a_schema_that_nothing_right_could_fit_is_a_flaw(tmp_path, schema, said):
    write(tmp_path / "a.txt")
    write(tmp_path / "schema.json", json.dumps(schema))
    (flaw,) = listing(write_suite(tmp_path / "s.yaml", case("structured", expected_value={}))).flaws
    assert said in flaw


def test_a_folder_must_hold_one_suite_file(tmp_path):
    write(tmp_path / "arms.yaml", "arms: {}")
    write_suite(tmp_path / "a.yaml", case("search"))
    assert listing(tmp_path).cases
    write_suite(tmp_path / "b.yml", case("search"))
    with pytest.raises(InputError, match=r"several suite files: a\.yaml, b\.yml"):
        listing(tmp_path)
