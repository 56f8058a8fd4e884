"""Forms: check boxes, however they are made, and entries with their labels."""

import pymupdf
import pytest
from markdown_it import MarkdownIt

from parsefleet.text.letters import letters
from parsefleet.text.markup import live_text
from tests.support.parsing import markdown_of

CHECK_BOX, TEXT = pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_TEXT
BLACK = (0, 0, 0)


@pytest.fixture
def page():
    return pymupdf.open().new_page()


def put(page, x, y, text, **options):
    page.insert_text((x, y), text, **{"fontsize": 11, **options})


def square(x, baseline):
    return pymupdf.Rect(x, baseline - 10, x + 12, baseline + 2)


def field(page, kind, box, value, flags=0, **properties):
    """Returns the widget's xref."""
    widget = pymupdf.Widget()
    widget.field_type, widget.rect, widget.field_value, widget.field_flags = kind, pymupdf.Rect(box), value, flags
    widget.field_name, widget.border_color, widget.border_width = f"field{box}".replace(".", ""), BLACK, 0.6
    widget.text_fontsize = 0 if kind == CHECK_BOX else 11
    for name, given in properties.items():
        setattr(widget, name, given)
    return page.add_widget(widget).xref


def flattened(page):
    document = pymupdf.open(stream=page.parent.tobytes())
    document.bake()
    return document[0]


def blocks(page):
    return markdown_of(page).strip().split("\n\n")


def choices(page):
    for y, label in ((100, "Breakfast"), (120, "Parking"), (140, "(a) Late arrival")):
        put(page, 92, y, label)
    return [field(page, CHECK_BOX, square(72, y), y != 120) for y in (100, 120, 140)]


CHOICES = ["- [x] Breakfast", "- [ ] Parking", "- [x] (a) Late arrival"]


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("finish", [lambda page: page, flattened])
def test_check_boxes_stand_before_their_labels(page, finish, rotation):
    choices(page)
    page.set_rotation(rotation)
    assert blocks(finish(page)) == CHOICES


def test_a_box_is_on_under_any_name_and_without_an_appearance(page):
    first, second, third = choices(page)
    document = page.parent
    for xref, own in ((first, "Oui"), (second, "Non")):  # One group, whose value alone says which is on.
        document.xref_set_key(xref, "AP", f"<</N<</{own} {document.xref_get_key(xref, 'AP/N/Yes')[1]}>>>>")
        document.xref_set_key(xref, "AS", "null")
        document.xref_set_key(xref, "Parent", "<</FT/Btn/Ff 32768/V/Oui>>")
    document.xref_set_key(third, "AP", "null")
    document.xref_set_key(third, "AS", "/1")
    assert blocks(page) == CHOICES


def test_hidden_fields_and_passwords_stay_out(page):
    put(page, 72, 100, "Password:")
    field(page, TEXT, (150, 86, 300, 104), "hunter2", pymupdf.PDF_TX_FIELD_IS_PASSWORD)
    page.parent.xref_set_key(field(page, CHECK_BOX, square(56, 100), True), "F", "2")
    assert blocks(page) == ["Password:"]


def at(box, x, y):
    return box.x0 + x, box.y0 + y


def cross(page, box):
    page.draw_line(box.tl, box.br)
    page.draw_line(box.bl, box.tr)


MARKS = {
    "cross": cross,
    "tick": lambda page, box: page.draw_polyline([at(box, 2, 6), at(box, 5, 10), at(box, 14, -2)]),
    "thick cross": lambda page, box: [cross(page, square(box.x0 + step / 10, box.y1 - 2)) for step in range(4)],
    "dot": lambda page, box: page.draw_circle(at(box, 6, 6), 3, fill=BLACK),
    "letter": lambda page, box: put(page, box.x0 + 2, box.y1 - 2, "X"),
    "dingbat": lambda page, box: put(page, box.x0 + 1, box.y1 - 2, "4", fontname="zadb"),
    "ink": lambda page, box: page.add_ink_annot([[(box.x0 + 1, box.y0 + 6), (box.x0 + 5, box.y1), (box.x1, box.y0)]]),
}


def four_lines(page, box):
    for start, end in ((box.tl, box.tr), (box.tr, box.br), (box.bl, box.br), (box.tl, box.bl)):
        page.draw_line(start, end, width=0.5)


def closed_path(page, box):
    page.draw_polyline([box.tl, box.tr, box.br, box.bl], closePath=True)


def on_a_backdrop(page, box):
    page.draw_rect((*at(box, -3, -3), *at(box, 15, 15)), color=None, fill=(0.9, 0.9, 1))
    page.draw_oval(box)


def ring(page, box):
    page.draw_rect(box, color=None, fill=BLACK)
    page.draw_rect((*at(box, 1, 1), *at(box, 11, 11)), color=None, fill=(1, 1, 1))


@pytest.mark.parametrize(
    ("frame", "mark"),
    [
        *((pymupdf.Page.draw_rect, mark) for mark in MARKS),
        *((frame, mark) for frame in (pymupdf.Page.draw_oval, four_lines) for mark in ("dot", "cross")),
        (closed_path, "tick"),
        (ring, "letter"),
        (on_a_backdrop, "dot"),
    ],
)
def test_a_drawn_box_is_read_by_what_is_in_it(page, frame, mark):
    put(page, 72, 100, "Insured?")
    for x, label in ((130, "Yes"), (180, "No")):
        frame(page, square(x, 100))
        put(page, x + 16, 100, label)
    MARKS[mark](page, square(180, 100))
    assert blocks(page) == ["Insured? [ ] Yes [x] No"]


def test_labels_on_the_left_keep_their_boxes_in_a_table(page):
    for y, labels in ((100, ("Gas", "Oil")), (120, ("Wood", "Coal"))):
        for x, label in zip((72, 250), labels, strict=True):
            put(page, x, y, label)
            field(page, CHECK_BOX, square(x + 40, y), label in ("Oil", "Wood"))
    markdown = markdown_of(page)
    assert all(pair in markdown for pair in ("Gas [ ]", "Oil [x]", "Wood [x]", "Coal [ ]")), markdown


@pytest.mark.parametrize("finish", [lambda page: page, flattened])
def test_a_box_stays_in_its_cell(page, finish):
    for row, cells in enumerate([("Item", "Yes", "No"), ("Alarm", True, False), ("Hose", False, True)]):
        for x, cell in zip((72, 132, 192), cells, strict=True):
            page.draw_rect((x, 85 + 20 * row, x + 60, 105 + 20 * row))
            if isinstance(cell, str):
                put(page, x + 5, 100 + 20 * row, cell)
            else:
                field(page, CHECK_BOX, square(x + 5, 99 + 20 * row), cell)
    assert markdown_of(finish(page)).splitlines()[2:] == ["| Alarm | [x] | [ ] |", "| Hose | [ ] | [x] |"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda page, y: page.draw_rect((80, y - 6, 85.5, y - 0.5)),
        lambda page, y: page.draw_rect(square(72, y), fill=BLACK),
        lambda page, y: page.draw_rect(square(72, y), fill=(1, 1, 1) if y == 100 else (1, 0, 0)),
        lambda page, y: (page.draw_rect(square(66, y)), page.draw_line((56, y - 4), (88, y - 4))),
        lambda page, y: [page.draw_rect(square(x, y)) for x in (60, 72)],
        lambda page, y: page.draw_oval(square(72, y)),
        lambda page, y: page.draw_polyline([(84, y - 10), (72, y - 10), (72, y + 2), (84, y + 2)]),
    ],
    ids=["hollow bullets", "solid bullets", "swatches", "markers", "cells", "circles", "brackets"],
)
def test_other_squares_are_no_check_boxes(page, draw):
    for y, label in ((100, "Sales"), (120, "Costs")):
        draw(page, y)
        put(page, 92, y, label)
    assert "[" not in markdown_of(page)


def test_boxes_under_headings_do_not_take_the_question_for_their_label(page):
    put(page, 70, 80, "Yes")
    put(page, 110, 80, "No")
    for y, question in ((100, "Do you smoke?"), (120, "Do you drive?")):
        put(page, 140, y, question)
        field(page, CHECK_BOX, square(72, y), y == 120)
        field(page, CHECK_BOX, square(110, y), y == 100)
    words = " ".join(markdown_of(page).replace("|", " ").split())
    assert "[ ] [x] Do you smoke?" in words
    assert "[x] [ ] Do you drive?" in words


def test_a_square_character_is_a_box_only_where_one_is_ticked(page):
    for y, label in ((100, "Tea"), (120, "Coffee")):
        put(page, 72, y, "o", fontname="zadb")
        put(page, 90, y, label)
    assert "[" not in markdown_of(page)
    put(page, 72, 120, "X")
    assert blocks(page) == ["- [ ] Tea", "- [x] Coffee"]


def test_boxes_render_as_text_and_add_no_word_for_our_readers(page):
    choices(page)
    markdown = markdown_of(page)
    assert "[x] (a) Late arrival" in MarkdownIt().render(markdown)
    assert letters(live_text(markdown)) == "breakfastparkingalatearrival"
    assert live_text("within [x] days") == "within [x] days"


def test_each_kind_of_entry_follows_its_label(page):
    for y, label in ((100, "Name:"), (130, "Account:"), (160, "Floor:"), (190, "Rooms:"), (250, "Notes:")):
        put(page, 72, y, label)
    put(page, 72, 330, "Thank you.")
    page.parent.xref_set_key(field(page, TEXT, (150, 86, 400, 104), "Ann Lee"), "AP", "null")
    field(page, TEXT, (150, 116, 330, 134), "AB1207", pymupdf.PDF_TX_FIELD_IS_COMB, text_maxlen=9)
    drop_down, list_box = pymupdf.PDF_WIDGET_TYPE_COMBOBOX, pymupdf.PDF_WIDGET_TYPE_LISTBOX
    field(page, drop_down, (150, 146, 400, 164), "Top", 1 << 17, choice_values=["Ground", "Top"])
    field(page, list_box, (150, 178, 400, 225), "Two", choice_values=["One", "Two", "Three"])
    field(page, TEXT, (150, 238, 400, 290), "Ring twice.\nMind the dog.", pymupdf.PDF_TX_FIELD_IS_MULTILINE)
    assert blocks(page) == [
        "Name: Ann Lee",
        "Account: AB1207",
        "Floor: Top",
        "Rooms: Two",
        "Notes: Ring twice. Mind the dog.",
        "Thank you.",
    ]


def test_an_entry_that_overflows_its_field_is_whole(page):
    put(page, 72, 100, "Pets:")
    field(page, TEXT, (150, 86, 230, 104), "Allowed, but not dogs or snakes")
    assert blocks(page) == ["Pets: Allowed, but not dogs or snakes"]


def test_a_form_that_asks_for_new_appearances_shows_its_values(page):
    put(page, 72, 100, "Rent:")
    xref = field(page, TEXT, (150, 86, 400, 104), "900")
    page.parent.xref_set_key(xref, "V", "(950)")
    page.parent.xref_set_key(page.parent.pdf_catalog(), "AcroForm/NeedAppearances", "true")
    assert blocks(page) == ["Rent: 950"]


@pytest.mark.parametrize("finish", [lambda page: page, flattened])
@pytest.mark.parametrize("caption_at", [-4, 27])
def test_a_caption_above_or_below_a_field_is_its_label(page, caption_at, finish):
    answers = {"Given name": "Ann", "Family name": "Lee", "Town": "Leeds", "Postcode": "LS1"}
    places = [(x, y) for y in (100, 150) for x in (72, 300)]
    for (x, y), label in zip(places, answers, strict=True):
        put(page, x, y + caption_at, label, fontsize=8)
    for (x, y), answer in zip(places, answers.values(), strict=True):
        field(page, TEXT, (x, y, x + 200, y + 18), answer)
    markdown = markdown_of(finish(page))
    assert all(f"{label} {answer}" in markdown for label, answer in answers.items()), markdown


@pytest.mark.parametrize(
    "enter",
    [
        lambda page, x, text: put(page, x, 98, text),
        lambda page, x, text: page.add_freetext_annot((x, 88, x + 60, 104), text, fontsize=11),
        lambda page, x, text: field(page, TEXT, (x, 87, x + 50, 102), text, border_color=None),
    ],
    ids=["flattened", "annotation", "field"],
)
def test_an_entry_takes_the_place_of_its_blank(page, enter):
    put(page, 72, 100, "The tenant ____________ pays __________ a month, from _____.")
    enter(page, 132, "Ann Lee")
    enter(page, 235, "$950")
    assert live_text(markdown_of(page)).startswith("The tenant Ann Lee pays $950 a month, from _____.")


def test_entries_on_drawn_lines_follow_their_labels(page):
    for y, label in ((100, "Name of the first tenant:"), (125, "Name of the guarantor:")):
        put(page, 72, y, label)
        page.draw_line((200, y + 2), (400, y + 2))
    put(page, 205, 97, "Ann Lee of Leeds")
    put(page, 205, 122, "Bo Chan of Hull")
    assert blocks(page) == ["Name of the first tenant: Ann Lee of Leeds", "Name of the guarantor: Bo Chan of Hull"]
