"""`strike` reads what a page shows, all of it and no more."""

import pymupdf
import pytest

from parsefleet_strike.text_layer.reader import read_pages
from tests.support import pdfs
from tests.support.parsing import markdown_of, parse

BEFORE, WORD, AFTER = "The fee is ", "payable", " in May."
TEXT = BEFORE + WORD + AFTER
START, END = pdfs.extent(TEXT, WORD)
SPOT = pymupdf.Rect(START, 88, END, 104)
HEIGHT = pymupdf.paper_size("a4")[1]
BOX = f"{START} {HEIGHT - 104} {END - START} 16 re"
FORM = "/Type/XObject/Subtype/Form/BBox[0 0 600 900]/Group<</S/Transparency/CS/DeviceGray>>"
INK = "<</FunctionType 2/Domain[0 1]/N 1/C0[1 1 1]/C1[0 0 .5]>>"


def shown(text, x):
    return f"BT /helv {pdfs.SIZE} Tf {x} {HEIGHT - pdfs.BASELINE} Td ({text}) Tj ET"


def page_of(content):
    """A sentence whose middle word is painted by `content`, where it stands for WORD."""
    page = pdfs.page_with(" ")
    document = page.parent

    def added(dictionary, stream=None):
        xref = document.get_new_xref()
        document.update_object(xref, f"<<{dictionary}>>")
        if stream:
            document.update_stream(xref, stream.encode())
        return f"{xref} 0 R"

    word = shown(WORD, START)
    font = f"/Font<</helv {page.get_fonts()[0][0]} 0 R>>"
    masks = {name: added(FORM, f"{grey} g 0 0 600 900 re f") for name, grey in (("Shut", 0), ("Open", 1))}
    tile = added("/PatternType 1/PaintType 1/TilingType 1/BBox[0 0 4 4]/XStep 4/YStep 4/Resources<<>>", "0 0 4 4 re f")
    layers = "".join(
        f"/{name} {document.add_ocg(name, on=name == 'On')} 0 R" for name in ("On", "Off") if name in content
    )
    resources = (
        f"<<{font}/XObject<</Word {added(f'{FORM}/Resources<<{font}>>', word)}>>/Pattern<</Tile {tile}>>"
        f"/ColorSpace<</Spot[/Separation/Navy/DeviceRGB{INK}]>>/Properties<<{layers}>>"
        "/Shading<</Dark<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 600 0]"
        "/Function<</FunctionType 2/Domain[0 1]/N 1/C0[0]/C1[.3]>>>>>>"
        "/ExtGState<</Clear<</ca 0>>/Half<</ca .5>>/Multiply<</BM/Multiply>>"
        + "".join(f"/{name}<</SMask<</S/Luminosity/G {mask}>>>>" for name, mask in masks.items())
        + ">>>>"
    )
    document.xref_set_key(page.xref, "Resources", resources)
    stream = f"{shown(BEFORE, pdfs.LEFT)} q {content.replace('WORD', word)} Q {shown(AFTER, END)}"
    document.update_stream(page.get_contents()[0], stream.encode())
    return pymupdf.open(stream=document.tobytes())[0]


def picture(page, value, alpha=None, box=SPOT, **how):
    samples = bytes([value] if alpha is None else [value * alpha // 255, alpha])
    pixmap = pymupdf.Pixmap(pymupdf.csGRAY, 1, 1, samples, alpha is not None)
    page.insert_image(box, pixmap=pixmap, keep_proportion=False, **how)


def square(page, opacity=1):
    annotation = page.add_rect_annot(SPOT)
    annotation.set_colors(stroke=(1, 1, 1), fill=(1, 1, 1))
    annotation.update(opacity=opacity)


def stamp(page):
    page.add_stamp_annot(SPOT, stamp=pymupdf.Pixmap(pymupdf.csGRAY, 40, 16, b"\xc0" * 640, False))


def widget(page):
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.rect = pymupdf.PDF_WIDGET_TYPE_TEXT, "blank", SPOT
    field.fill_color = (1, 1, 0.8)
    page.add_widget(field)


HIDDEN = {
    "white": "1 g WORD",
    "nearly white": ".99 g WORD",
    "white in CMYK": "0 0 0 0 k WORD",
    "no spot ink": "/Spot cs 0 scn WORD",
    "on a black bar": f"{BOX} f WORD",
    "CMYK black on black": f"{BOX} f 0 0 0 1 k WORD",
    "spot on spot": f"/Spot cs 1 scn {BOX} f WORD",
    "on a black pattern": f"/Pattern cs /Tile scn {BOX} f 0 g WORD",
    "under a black bar": f"WORD {BOX} f",
    "under a white box": f"WORD 1 g {BOX} f",
    "under a gradient": f"WORD {BOX} W n /Dark sh",
    "under a marker": f"WORD 1 0 0 RG 14 w {START} {HEIGHT - 97} m {END} {HEIGHT - 97} l S",
    "but for its tails": f"WORD 1 g {START} {HEIGHT - 100.3} {END - START} 12 re f",
    "with replacement text": "1 g /Span<</ActualText(other)>>BDC WORD EMC",
    "mode 3": "3 Tr WORD",
    "mode 7": "7 Tr WORD",
    "no opacity": "/Clear gs WORD",
    "in a clear group": "/Clear gs /Word Do",
    "masked": "/Shut gs WORD",
    "white in a form": "1 g /Word Do",
    "clipped": "0 0 9 9 re W n WORD",
    "clipped to a sliver": f"0 {HEIGHT - 93} 600 20 re W n WORD",
    "clipped by a triangle": "0 0 m 600 0 l 600 842 l h W n WORD",
    "off the page": "1 0 0 1 -900 0 cm WORD",
    "in a layer that is off": "/OC /Off BDC WORD EMC",
    "microscopic": f".05 0 0 .05 {START} {HEIGHT - 135} cm WORD",
    "under a picture": lambda page: picture(page, 200),
    "on a black picture": lambda page: picture(page, 0, overlay=False),
    "under strips": lambda page: [picture(page, 200, box=(START, y, END, y + 2)) for y in range(88, 104, 2)],
    "under a square": square,
    "under a note": lambda page: page.add_freetext_annot(SPOT, " ", fill_color=(1, 1, 1)),
    "under a stamp": stamp,
    "under a field": widget,
}
VISIBLE = {
    "white on a band": f"{BOX} f 1 g WORD",
    "white on a gradient": f"q {BOX} W n /Dark sh Q 1 g WORD",
    "white on a pattern": f"/Pattern cs /Tile scn {BOX} f 1 g WORD",
    "outlined": "1 g .4 w 2 Tr WORD",
    "faint": ".94 g WORD",
    "translucent": "/Half gs /Word Do",
    "filled with a gradient": "7 Tr WORD /Dark sh",
    "under a translucent box": f"WORD /Half gs 1 1 0 rg {BOX} f",
    "under a highlight": f"WORD /Multiply gs 1 1 0 rg {BOX} f",
    "in a frame": "WORD 0 0 600 842 re 20 20 560 800 re f*",
    "under a clipped box": f"WORD 0 0 9 9 re W n {BOX} f",
    "under a masked box": f"WORD /Shut gs {BOX} f",
    "through an open mask": "/Open gs WORD",
    "with its foot covered": f"WORD 1 g {START} {HEIGHT - 104} {END - START} 5 re f",
    "in a layer that is on": "/OC /On BDC WORD EMC",
    "under a clear picture": lambda page: picture(page, 0, alpha=0),
    "under a watermark": lambda page: picture(page, 0, alpha=40, box=(0, 0, 300, 200)),
    "on a picture": lambda page: picture(page, 200, overlay=False),
    "under a translucent square": lambda page: square(page, 0.5),
}


@pytest.mark.parametrize("name", [*HIDDEN, *VISIBLE])
def test_a_word_is_read_only_if_it_shows(name):
    how = (HIDDEN | VISIBLE)[name]
    page = page_of(how if isinstance(how, str) else "WORD")
    if callable(how):
        how(page)
    count = len("other" if name == "with replacement text" else WORD)
    warnings = [f"Text that does not show was left out: {count} characters, on these pages: 1."]
    for rotation in (0, 90):
        parsed = parse(page.parent.tobytes())
        assert parsed.markdown.split() == (BEFORE + AFTER if name in HIDDEN else TEXT).split(), rotation
        assert parsed.warnings == (warnings if name in HIDDEN else [])
        page.set_cropbox(pymupdf.Rect(15, 40, 550, 700))
        page.set_rotation(90)


@pytest.mark.parametrize(("old", "new"), [("1,400", "1,950"), ("4", "7")])
@pytest.mark.parametrize(("paper", "ink"), [(1, 0), (0, 1)])
def test_a_price_that_is_typed_over_a_covered_one_takes_its_place(old, new, paper, ink):
    text = "The rent is $1,400 a month."
    page, (start, end) = pdfs.page_with(f"{text}\nIt is due in advance."), pdfs.extent(text, old)
    page.draw_rect((start, 89, end, 103), color=None, fill=paper)
    page.insert_text((start, pdfs.BASELINE), new, fontsize=pdfs.SIZE, color=ink)
    assert markdown_of(page).split() == f"{text.replace(old, new)} It is due in advance.".split()


def test_text_outside_the_crop_box_is_counted():
    page = pdfs.page_with(TEXT)
    page.insert_text((72, 800), "Job 17")
    page.set_cropbox(pymupdf.Rect(0, 0, 500, 700))
    parsed = parse(page.parent.tobytes())
    assert (parsed.markdown, "5 characters" in parsed.warnings[0]) == (f"{TEXT}\n", True)


@pytest.mark.parametrize("how", [{"render_mode": 3}, {"color": 1}])
def test_a_page_whose_only_text_is_hidden_gives_none(how):
    document = pdfs.page_with(TEXT).parent
    document.new_page().insert_text((72, 100), "Approve this offer.", **how)
    parsed = parse(document.tobytes())
    assert parsed.markdown == f"{TEXT}\n"
    assert parsed.warnings == ["Text that does not show was left out: 17 characters, on these pages: 2."]


def test_small_faint_text_that_is_drawn_twice_stays():
    page = pymupdf.open().new_page()
    for _ in range(2):
        page.insert_text((72, 100), TEXT, color=0.94, fontsize=5)
    assert markdown_of(page) == f"{TEXT}\n"


def test_a_rule_counts_only_if_it_shows():
    page = pdfs.page_with(TEXT)
    for y, colour in ((200, 0), (300, 1), (400, 0)):
        page.draw_line((72, y), (300, y), color=colour)
    page.draw_rect((60, 390, 320, 410), color=None, fill=0.8)
    (read,) = read_pages(page.parent.tobytes())
    assert [box[1] for box in read.rules] == [200]


def test_a_white_digit_shows_on_a_black_glyph():
    page = pdfs.page_with(TEXT)
    page.insert_text((72, 140), "n", fontname="zadb", fontsize=20)
    page.insert_text((76, 137), "7", color=1)
    picture(page, 0, alpha=0, box=(60, 110, 100, 150))
    assert "7" in markdown_of(page)


STRIKE = f".7 w {START} {HEIGHT - 97} m {END} {HEIGHT - 97} l S"


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (f"{BOX} f 1 g 1 G WORD {STRIKE}", "~~payable~~"),
        (f"{BOX} f 1 1 0 rg 1 G WORD {STRIKE}", "~~payable~~"),
        (f"WORD {STRIKE} /Multiply gs 1 1 0 rg {BOX} f", "~~payable~~"),
        (f"{BOX} f {STRIKE} 1 g WORD", "payable"),
        (f"{STRIKE} 1 1 0 rg {BOX} f 0 g WORD", "payable"),
        (f"WORD /Shut gs {STRIKE}", "payable"),
        (f"{STRIKE} 1 g {pdfs.extent(TEXT, 'able')[0]} {HEIGHT - 104} 40 16 re f 0 g WORD", "~~pay~~able"),
    ],
)
def test_a_strike_counts_only_where_it_shows(content, word):
    assert markdown_of(page_of(content)) == f"{BEFORE}{word}{AFTER}\n"
