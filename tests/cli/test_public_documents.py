"""The whole path on real Word files that nobody here wrote."""

from collections import Counter

from parsefleet.text.markup import live_text
from parsefleet.text.normalise import normalise
from parsefleet.text.words import WORD
from parsefleet_suites.redline.forge.output import write_view
from tests.support.commands import SERVICES, by_arm, figures, read_rows
from tests.support.word import redline_of

ARMS = ("--arms", "oracle,blind,pymupdf-text,strike")


def test_forge_makes_a_varied_dataset_and_accounts_for_every_file(forged, redlines):
    dataset, log = forged
    rows = read_rows(dataset)
    per_document = Counter(row["documents"][0] for row in rows)
    assert len(rows) >= 25
    assert len(per_document) >= 12
    assert max(per_document.values()) <= len(rows) / 3
    assert per_document["dense-175-clauses"] == 1  # One change, 175 times.
    # Among them are cells that repeat their neighbour, and deleted tables that float.
    assert per_document.keys() == {one["id"] for one in log["documents"]}
    assert max(Counter(row["answer"] for row in rows).values()) < len(rows) / 2
    named = [one["file"] for one in log["documents"] + log["left_out"]]
    assert sorted(named) == sorted(path.name for path in (redlines / "docx").iterdir())
    assert {one["file"] for one in log["left_out"]} == {"deleted-paragraph-mark.docx", "numbering-change.docx"}
    assert all(one["reason"] and one["message"] for one in log["left_out"])


def test_the_board(forged, parsefleet):
    rows = by_arm(parsefleet.json("run", "--dataset", forged[0], *ARMS))
    assert rows["oracle"]["accuracy"] >= 0.98
    assert rows["blind"]["accuracy"] <= 0.30
    assert rows["strike"]["gap_closed"] >= 0.95
    assert rows["pymupdf-text"]["gap_closed"] < 0.10
    assert rows["strike"]["tier"] < rows["pymupdf-text"]["tier"]
    assert min(rows["strike"]["strike_precision"], rows["strike"]["strike_recall"]) >= 0.98


def test_on_scans_plain_text_fails_and_strike_reads_on(redlines, libreoffice, parsefleet):
    files = (redlines / f"docx/{name}.docx" for name in ("msa-multi-author", "spanish-four-authors"))
    parsefleet("forge", *files, "--out", "D")
    assert parsefleet.json("validate", "--dataset", "D")["splits"].keys() == {"tagged", "scanned", "word"}
    report = parsefleet.json("run", "--dataset", "D", "--split", "scanned", *ARMS)
    rows = by_arm(report)
    assert (report["status"], rows["oracle"]["score"], rows["oracle"]["tier"]) == ("complete", 1, 1)
    assert [rows["pymupdf-text"][name] for name in ("score", "completion")] == [0, 0]
    assert [failure["reason"] for failure in rows["pymupdf-text"]["failures"]] == ["no_text_layer"]
    assert (rows["strike"]["completion"], rows["strike"]["gap_closed"] >= 0.8) == (1, True)


def test_four_processes_over_minio_give_the_same_figures(forged, parsefleet, s3_location):
    run = ("run", "--dataset", forged[0], *ARMS, "--repeats", 2, "--asks", 2, "--cases")
    embedded = parsefleet.json(*run)
    parsefleet.cold = True
    parsefleet.environment["PARSEFLEET_PDF_WORKERS"] = "2"
    parsefleet.serve(SERVICES, "--store", s3_location)
    served = parsefleet.json(*run, "--store", s3_location)
    assert figures(served) == figures(embedded)
    parsefleet.environment.clear()
    assert parsefleet.json("report", served["run_id"], "--store", s3_location, "--cases") == served


def test_oracle_views_agree_with_pandocs_accepted_text(redlines):
    """Pandoc adds note numbers and deleted items' labels, leaves out heading numbers and text boxes, and writes TeX."""
    formula_and_box = {*"aknx", "sum", "left", "right", "frac", "an", "0nnkxkan", "here", "is", "text", "box"}
    files = sorted((redlines / "docx").iterdir())
    assert len(files) >= 18
    for file in files:
        oracle = write_view(redline_of(file), "oracle")
        accepted = (redlines / "expected" / f"{file.stem}.accepted.txt").read_text("utf-8")
        ours, theirs = (Counter(WORD.findall(normalise(text))) for text in (live_text(oracle), accepted))
        excused = formula_and_box if file.stem == "complicated-document" else set()
        differing = (ours - theirs) + (theirs - ours)
        numbers = Counter({word: count for word, count in differing.items() if word.isdigit()})
        assert set(differing - numbers) <= excused, file.name
        assert numbers.total() <= 6, file.name
