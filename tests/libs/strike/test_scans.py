import subprocess
import sys

import numpy as np
import pymupdf
import pytest

from parsefleet.errors import DocumentError, InputError
from parsefleet.pdf.scan import scanned_copy
from parsefleet.text.markup import Span
from parsefleet_strike.page import Line
from parsefleet_strike.parser import read_scanned_pages
from parsefleet_strike.scan import engine
from parsefleet_strike.scan.letter_widths import misfits
from parsefleet_strike.scan.reader import without_stray_ideographs
from parsefleet_strike.scan.second_reading import Character, Vocabulary, settled, text_of
from tests.support.needs import need_program

SIZE = 11
BLACK, GOLD = (0, 0, 0), (0.78, 0.57, 0)
STRIKE, DOUBLE, UNDERLINE = [0.26], [0.19, 0.3], [-0.13]
PROSE = "The tenant shall keep the premises in good repair"


@pytest.fixture(autouse=True)
def default_engine(monkeypatch):
    monkeypatch.delenv(engine.LANGUAGES_SETTING, raising=False)


def sheet(width=320, height=130):
    return pymupdf.open().new_page(width=width, height=height)


def write(page, y, *runs, x=30, font="tiro", size=SIZE, colour=BLACK):
    """A run is plain text, or text and the heights of the lines drawn along it."""
    face = pymupdf.Font(font)
    for run in runs:
        text, heights = (run, []) if isinstance(run, str) else run
        ink = colour if heights else BLACK
        writer = pymupdf.TextWriter(page.rect, color=ink)
        end = writer.append((x, y), text, face, size)[1].x
        writer.write_text(page)
        for height in heights:
            page.draw_line((x, y - height * size), (end, y - height * size), color=ink, width=0.6 / len(heights) ** 0.5)
        x = end
    return x


def read(page, quality="clean", **options):
    return read_scanned_pages([1], scanned_copy(page.parent.tobytes(), quality, **options))[0]


def texts(page):
    return ["".join(f"~~{span.text}~~" if span.struck else span.text for span in line.spans) for line in page.lines]


def shown(page, x, y):
    return tuple(pymupdf.Point(x, y) * pymupdf.Matrix(page.to_shown))


@pytest.mark.parametrize(("quality", "dpi"), [("clean", 150), ("clean", 200), ("clean", 300), ("office", 200)])
@pytest.mark.parametrize("font", ["tiro", "helv"])
def test_strikes_are_read_and_touching_words_come_apart(font, quality, dpi):
    page = sheet(height=180)
    write(page, 40, "Pay within ", ("30", STRIKE), ("65", UNDERLINE), " days of the invoice", font=font)
    write(page, 70, "The buyer ", ("must return the goods", STRIKE), " at once", font=font)
    write(page, 100, "Notice is ", ("signed", STRIKE + UNDERLINE), " by both", font=font)
    write(page, 130, "It runs for ", ("3", STRIKE), " years from today", font=font)
    assert texts(read(page, quality, dpi=dpi)) == [
        "Pay within ~~30~~65 days of the invoice",
        "The buyer ~~must return the goods~~ at once",
        "Notice is ~~signed~~ by both",
        "It runs for ~~3~~ years from today",
    ]


def test_a_double_strike_is_one_strike():
    page = sheet()
    write(page, 40, "Notice is ", ("given in writing", DOUBLE), " by both")
    assert texts(read(page)) == ["Notice is ~~given in writing~~ by both"]


@pytest.mark.parametrize("quality", ["clean", "office"])
@pytest.mark.parametrize(("font", "strike"), [("tiro", STRIKE), ("helv", [0.29])])
def test_a_strike_is_found_in_the_bar_of_a_lone_4(font, strike, quality):
    page = sheet()
    write(page, 40, "It runs for ", ("4", strike), " years from today", font=font)
    write(page, 70, "Pay within ", ("4", strike), "5 days of the invoice", font=font)
    write(page, 100, "Clause 4 gives 44 days in 2024", font=font)
    assert texts(read(page, quality)) == [
        "It runs for ~~4~~ years from today",
        "Pay within ~~4~~5 days of the invoice",
        "Clause 4 gives 44 days in 2024",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Le délai est de trente jours après réception",
        "Payable to José Müller at the café",
        "The limit is 5 kg, 東京 or 30 € where α is 2",
        "All the bills shall fall off till fully settled",
    ],
)
def test_what_the_small_recogniser_could_lose_is_kept(text):
    page = sheet()
    write(page, 40, PROSE)
    write(page, 70, text, font="japan" if "東" in text else "tiro")
    assert [line.replace(" ", "") for line in texts(read(page))] == [PROSE.replace(" ", ""), text.replace(" ", "")]


def test_a_word_is_too_wide_if_a_letter_of_it_was_skipped():
    font = pymupdf.Font("helv")
    printed = f"{PROSE} and tell the seller of all faults".split()
    row = [(word.replace("shall", "shal"), font.text_length(word, 1)) for word in printed]
    (wide,) = misfits([row])
    assert [word for word, is_wide in zip(printed, wide, strict=True) if is_wide] == ["shall"]


def test_a_struck_4_and_a_struck_1_are_told_apart():
    page = sheet()
    write(page, 40, "See clause 7.", ("4", [0.3]), "6 of the lease", size=10)
    write(page, 70, "See clause 7.", ("1", [0.3]), "6 of the lease", size=10)
    assert texts(read(page)) == ["See clause 7.~~4~~6 of the lease", "See clause 7.~~1~~6 of the lease"]


@pytest.mark.parametrize(
    ("first", "second", "peak", "struck", "page", "expected"),
    [
        ("the", "thé", 0.9, False, "", "the"),
        ("légal", "légal", 0.9, False, "legal terms", "legal"),
        ("ou", "où", 0.9, False, "ou délai après", "où"),
        ("José", "José", 0.9, False, "legal terms", "José"),
        ("include", "inolude", 0.9, True, "", "include"),
        ("inolude", "inolude", 0.7, True, "include", "include"),
        ("loose", "loose", 0.99, True, "cease loese", "loose"),
        ("foes", "foes", 0.7, False, "fees", "foes"),
    ],
)
def test_a_speck_or_a_strike_does_not_change_a_word(first, second, peak, struck, page, expected):
    readings = ([Character(letter, 0, peak, peak, True) for letter in word] for word in (first, second))
    assert text_of(settled(*readings, struck, Vocabulary(page.split()))) == expected


@pytest.mark.parametrize(("first", "second"), [(("10%", 1.0), ("0%", 0.99)), (("a", 0.5), ("à", 0.9))])
def test_a_second_reading_drops_no_letter_and_adds_no_accent_unless_it_is_surer(first, second):
    readings = ([Character(letter, 0, peak, peak, True) for letter in word] for word, peak in (first, second))
    assert text_of(settled(*readings, False, Vocabulary(["plain", "words"]))) == first[0]


def test_a_forms_rule_through_an_entry_is_no_strike():
    page = sheet()
    page.draw_rect((20, 20, 300, 100), width=0.6)
    page.draw_line((20, 57), (300, 57), width=0.6)
    write(page, 60, "Typed too low", x=100)
    assert texts(read(page)) == ["Typed too low"]


def test_a_coloured_edit_is_read_though_it_scans_pale():
    page = sheet()
    write(page, 40, "The term is ", ("thirty", STRIKE), ("ninety", UNDERLINE), " days in all", colour=GOLD)
    assert texts(read(page)) == ["The term is ~~thirty~~ninety days in all"]


@pytest.mark.parametrize("quality", ["clean", "office"])
def test_what_only_looks_like_a_strike_is_none(quality):
    page = sheet(height=170)
    page.draw_rect((25, 88, 290, 104), color=None, fill=(0.8, 0.8, 0.8))
    write(page, 40, "THE FEE: fifteen letters, 444 feet, set-off", font="helv")
    write(page, 60, "A well-known co-owner — see pages 4–14")
    end = write(page, 80, ("Underlined words", UNDERLINE), " and a blank ")
    page.draw_line((end, 81), (end + 80, 81), width=0.6)
    write(page, 100, "Shaded words are live")
    write(page, 130, "第二十一条 日本の土地", font="japan")
    lines = texts(read(page, quality))
    assert len(lines) == 5
    assert not [line for line in lines if "~~" in line]
    assert lines[2] == "Underlined words and a blank"
    assert lines[3].endswith("words are live")


def test_lines_have_their_place_size_and_weight():
    page = sheet()
    write(page, 40, "Rent and Charges", font="tibo", size=18)
    end = write(page, 70, PROSE)
    write(page, 84, "and pay every charge")
    write(page, 84, "Schedule B", x=200)
    heading, first, second, apart = read(page).lines
    assert [line.bold for line in (heading, first, second, apart)] == [True, False, False, False]
    assert (first.start, first.end, first.baseline, apart.start) == pytest.approx((30, end, 70, 200), abs=1)
    assert (heading.size, first.size) == pytest.approx((18, SIZE), rel=0.1)
    assert first.size == second.size == apart.size


def test_a_table_gives_its_rules_and_its_cells_apart():
    page = sheet()
    page.draw_rect((27, 28, 200, 46), color=None, fill=(0.15, 0.15, 0.3))
    page.insert_text((30, 41), "Charges for each year", fontsize=SIZE, color=(1, 1, 1))
    divider = write(page, 72, "Monthly rent") + 3
    write(page, 72, ("900", STRIKE), x=divider + 3)
    for y in (60, 78):
        page.draw_line((27, y), (200, y), width=0.6)
    for x in (27, divider, 200):
        page.draw_line((x, 60), (x, 78), width=0.6)
    found = read(page)
    assert texts(found) == ["Charges for each year", "Monthly rent", "~~900~~"]
    middles = sorted(((x0 + x1) / 2, (y0 + y1) / 2) for x0, y0, x1, y1 in found.rules if y0 > 50)
    expected = [(27, 69), (divider, 69), (113.5, 60), (113.5, 78), (200, 69)]
    assert all(min(np.hypot(*(np.array(middles) - middle).T)) < 1 for middle in expected)
    assert len(middles) == len(expected)


def test_a_change_bar_and_specks_are_not_text():
    page = sheet()
    write(page, 60, PROSE)
    page.draw_line((20, 50), (20, 63), width=0.75)
    for centre in ((290, 58), (100, 100), (150, 20)):
        page.draw_circle(centre, 0.6, fill=BLACK, color=None)
    assert texts(read(page)) == [PROSE]


@pytest.mark.parametrize("quality", ["clean", "office"])
def test_a_blank_page_has_no_lines(quality):
    found = read(sheet(612, 400), quality)
    assert (found.lines, found.is_scan) == ([], True)


@pytest.mark.parametrize("degrees", [2, -2, 90, 180, 271])
def test_a_page_is_turned_upright_and_says_where_its_lines_are_shown(degrees):
    page = sheet()
    write(page, 50, PROSE)
    write(page, 70, "and ", ("never", STRIKE), " sublet them")
    fed = sheet(360, 340)
    fed.show_pdf_page(fed.rect, page.parent, rotate=degrees)
    found = read(fed)
    assert texts(found) == [PROSE, "and ~~never~~ sublet them"]
    origin = fed.get_text("dict")["blocks"][0]["lines"][0]["spans"][0]["origin"]
    assert shown(found, found.lines[0].start, found.lines[0].baseline) == pytest.approx(origin, abs=1.5)


def test_an_invisible_layer_is_ignored_and_an_annotation_counts():
    page = sheet()
    start = write(page, 60, "The fee is ")
    end = write(page, 60, "never", x=start)
    write(page, 60, " refunded in full", x=end)
    scan = pymupdf.open(stream=scanned_copy(page.parent.tobytes()))
    scan[0].insert_text((30, 90), "Words that nobody sees", render_mode=3)
    scan[0].add_strikeout_annot(pymupdf.Rect(start, 50, end, 63))
    assert texts(read_scanned_pages([1], scan.tobytes())[0]) == ["The fee is ~~never~~ refunded in full"]


def test_only_the_pages_asked_for_are_read():
    document = pymupdf.open()
    for word in ("first", "second", "third"):
        write(document.new_page(width=200, height=60), 30, f"This is the {word} page of three")
    pages = read_scanned_pages([3, 1], scanned_copy(document.tobytes()))
    assert [texts(page) for page in pages] == [["This is the third page of three"], ["This is the first page of three"]]


@pytest.mark.parametrize(("width", "height"), [(14_400, 14_400), (14_400, 3), (1, 1)])
def test_a_page_of_any_size_can_be_read(width, height):
    (found,) = read_scanned_pages([1], sheet(width, height).parent.tobytes())
    assert (found.width, found.height) == pytest.approx((width, height), abs=4)


def test_other_scripts_are_read_by_tesseract(monkeypatch):
    need_program("tesseract")
    monkeypatch.setenv(engine.LANGUAGES_SETTING, "rus")
    if obstacle := engine.what_to_install():
        pytest.skip(obstacle)
    page = sheet()
    write(page, 40, "Оплата через ", ("тридцать", STRIKE), " дней после поставки")
    assert texts(read(page)) == ["Оплата через ~~тридцать~~ дней после поставки"]
    assert (engine.identity()["engine"], engine.identity()["languages"]) == ("tesseract", "rus")


def test_a_missing_language_is_named_with_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(engine.LANGUAGES_SETTING, "chi_tra")
    assert engine.identity()["engine_version"] == "none"
    with pytest.raises(DocumentError, match="apt-get install tesseract-ocr tesseract-ocr-chi-tra"):
        read(sheet())


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    assert engine.what_to_install() == ""
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    assert "pip install '.[ocr]'" in engine.what_to_install()


def test_asking_about_the_engine_loads_none_of_it():
    script = "import sys, parsefleet_strike.scan.engine as e; e.what_to_install(); e.identity(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "parsefleet_strike.scan" in loaded
    assert not {"cv2", "numpy", "onnx", "onnxruntime", "pymupdf", "rapidocr"} & set(loaded)


def test_an_office_scan_follows_its_seed_and_differs_by_page():
    document = pymupdf.open()
    for _ in range(2):
        write(document.new_page(width=100, height=60), 30, "Same")
    data = document.tobytes()
    scan = scanned_copy(data, "office", 1)
    assert scan == scanned_copy(data, "office", 1) != scanned_copy(data, "office", 2)
    first, second = (page.get_pixmap().samples for page in pymupdf.open(stream=scan))
    assert first != second
    with pytest.raises(InputError, match="clean or office"):
        scanned_copy(data, "fax")


@pytest.mark.parametrize(("read", "kept"), [(["物 29", "西"], [" 29"]), (["合同 29", "甲"], ["合同 29", "甲"])])
def test_a_scribble_is_no_chinese_character(read, kept):
    lines = [Line([Span(text, False)], 0, 50, 20 * at, 10) for at, text in enumerate(read)]
    assert [line.text for line in without_stray_ideographs(lines)] == kept
