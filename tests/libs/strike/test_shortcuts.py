"""The shortcuts that make a text layer quick to read skip only needless work."""

import pymupdf
import pytest

from parsefleet.pdf.contents import PageContents
from parsefleet.pdf.visibility.paints import PaintLog


def page_of(content):
    page = pymupdf.open().new_page()
    page.insert_text((72, 72), " ", fontname="helv")
    page.insert_text((72, 72), " ", fontname="zadb")
    first, second = page.get_contents()
    page.parent.update_stream(first, content.encode())
    page.parent.update_stream(second, b" ")
    return pymupdf.open(stream=page.parent.tobytes())[0]


def text(words, font="helv", y=700):
    return f"BT /{font} 11 Tf 72 {y} Td [({words})] TJ ET "


@pytest.mark.parametrize(
    ("outline", "is_veiled"),
    [
        ("0 0 m 500 0 l 500 800 l 0 800 l 0 0 l h", False),
        ("0 0 m 500 0 l 500 800 l 0 0 l h", True),
        ("0 0 m 500 800 l 500 0 l 0 800 l 0 0 l h", True),
        ("0 0 m 500 0 l 500 800 l 0 800 l 300 800 300 0 0 0 c h", True),
        ("0 0 500 800 re 60 690 90 30 re", True),
    ],
)
def test_only_a_clip_that_is_no_box_casts_doubt_on_text(outline, is_veiled):
    page = page_of(f"{outline} W* n {text('Fees')}")
    assert [paint.is_veiled for paint in PaintLog(page, tuple(page.rect)).paints] == [is_veiled]


def test_kerned_words_are_not_taken_for_operators(monkeypatch):
    monkeypatch.delattr(PageContents, "_keep_what_shows")
    (line,) = PageContents(page_of(text("Each Do)5(nor sh)5(all pay"))).text.lines
    assert line["spans"][0]["text"] == "Each Donor shall pay"


def test_hidden_text_is_counted_after_single_lines_were_fetched():
    page = page_of(text("4", "zadb", 750) + text("Fees are due") + "1 g " + text("never", y=600))
    assert PageContents(page).hidden_characters == len("never")
