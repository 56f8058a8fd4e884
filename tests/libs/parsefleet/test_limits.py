"""Input past a limit is refused by name. Each bomb here would take gigabytes if it were read."""

import gzip
import io
import os
import shutil
import struct
import zipfile
import zlib

import pytest
from PIL import Image

from parsefleet import limits
from parsefleet.datasets.files import FolderFiles
from parsefleet.errors import InputError
from parsefleet.formats import filetypes, userfiles
from parsefleet_api import upload
from parsefleet_scorer.bundles import sums
from parsefleet_suites import find_suite
from parsefleet_suites.lab import dataset as lab
from tests.support import docfail_checks, olmocr_checks
from tests.support.files import picture, workbook
from tests.support.needs import ROOT
from tests.support.samples import SAMPLE_DATASET

SHEET = "xl/worksheets/sheet1.xml"
EXCEL = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def anchors(first, form):
    lines = (f"a{level + 1}: &a{level + 1} {form.format(', '.join([f'*a{level}'] * 9))}" for level in range(12))
    return "\n".join([f"a0: &a0 {first}", *lines]).encode()


@pytest.mark.parametrize(("read", "most"), [(userfiles.parse_yaml, "1 MB"), (userfiles.yaml_as_json, "20 MB")])
def test_yaml_is_measured_before_its_anchors_are_written_out(read, most):
    for bomb in (anchors("[]", "[{}]"), anchors("{a: 1}", "{{<<: [{}]}}"), anchors("x" * 5000, "[{}]")):
        with pytest.raises(InputError, match=f"limit of 250,000 values or {most}"):
            read(bomb, "file")
    with pytest.raises(InputError, match="line 1: an anchor is used within itself"):
        read(b"a: &a [*a]", "file")
    with pytest.raises(InputError, match=f"the limit is {most}"):
        read(bytes(21 * limits.MB), "file")
    assert read(b"a: &a {x: 1}\nb: {<<: *a, y: *a}", "file")["b"] == {"x": 1, "y": {"x": 1}}


@pytest.mark.parametrize("side", [9_000, 13_000, 100_000])
def test_a_picture_is_measured_before_it_is_drawn(side):
    png = bytearray(picture("PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InputError, match="over 80,000,000 pixels"):
        filetypes.measure("png", bytes(png))


@pytest.mark.parametrize(("limit", "message"), [("MAX_PAGES", "over 2 pages"), ("MAX_PIXELS", "pixels")])
def test_every_frame_of_a_tiff_counts(limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=message):
        filetypes.measure("tiff", picture("TIFF", *(Image.new("1", (side, side)) for side in (1, 1, 2))))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("<row>" + '<c t="s"><v>0</v></c>' * 3000 + "</row>", "the limit is 100 MB"),
        ('<row r="2000000000"><c><v>1</v></c></row>', "over 1,048,576 rows"),
    ],
    ids=["one long string in every cell", "a distant row"],
)
def test_a_small_workbook_cannot_grow_without_bound(rows, message):
    with zipfile.ZipFile(io.BytesIO(workbook(a=[["x"]]))) as plain:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
    parts[SHEET] = f"<worksheet {EXCEL}><sheetData>{rows}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst {EXCEL}><si><t>{'x' * limits.MB}</t></si></sst>"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    )
    with zipfile.ZipFile(bomb := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=message):
        filetypes.measure("xlsx", bomb.getvalue())


def test_a_bundles_files_are_measured_before_they_are_read(tmp_path):
    (tmp_path / "SHA256SUMS").touch()
    (tmp_path / "chunk.jsonl.gz").write_bytes(gzip.compress(bytes(limits.MB)) * 3000)
    (tmp_path / "sparse.json").touch()
    os.truncate(tmp_path / "sparse.json", 100 * limits.MAX_FILE_BYTES)
    assert ["over 200 MB" in problem for problem in sums.differences(tmp_path)] == [True, True]


def test_a_program_that_writes_too_much_is_stopped_at_once(parsefleet):
    command = ["sh", "-c", "truncate -s 20G {output}/a.md; sleep 600"]
    parsefleet.configure(arms={"ours": {"like": "command", "command": command, "environment": ["PATH"]}})
    assert "over 200 MB" in parsefleet.refused("parse", SAMPLE_DATASET / "documents/mutual-nda.pdf", "--arm", "ours")


def test_a_size_just_past_its_limit_reads_as_more():
    with pytest.raises(InputError, match=r"is 200\.1 MB, and the limit is 200 MB"):
        limits.check_size("It", limits.MAX_FILE_BYTES + 1)


def test_json_that_is_too_deep_to_read_names_the_limit():
    with pytest.raises(InputError, match="more than 100 levels"):
        userfiles.parse_json(b"[" * 100_000, "file")


def test_a_fixtures_files_are_counted_before_any_arm_is_given_them(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_ENTRIES", 2)
    root = shutil.copytree(ROOT / "examples/lab", tmp_path / "lab")
    with pytest.raises(InputError, match="notices has over 2 files"):
        lab.load(FolderFiles(str(root / "suite.yaml")), "all", smoke=False)


def test_pushed_cases_are_measured_before_they_are_hashed(monkeypatch):
    monkeypatch.setattr(upload, "_part", lambda *_: (upload.PushedPart(cases=["x" * 600]), None))
    monkeypatch.setattr(limits.check_size, "__defaults__", (1000,))
    with pytest.raises(InputError, match="The index of"):
        upload.whole_dataset(find_suite("redline"), FolderFiles(str(SAMPLE_DATASET)), "name", "tagged", None)


@pytest.mark.parametrize("strict", [False, True])
def test_a_check_that_fails_on_a_table_past_the_limit_names_it(strict, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_SLOTS", 5_000)
    bomb = "<table>" + "<tr><td colspan=400 rowspan=99>a</td></tr>" * 20 + "</table>"
    assert "5,000 slots" in olmocr_checks.verdict(bomb, "table", strict=strict, cell="last").message
    assert "5,000 slots" in docfail_checks.verdict(strict, "table_shape", {"row_count": 21}, bomb).message
    assert "slots" not in olmocr_checks.verdict("<table><tr><td>a", "table", strict=strict, cell="last").message
