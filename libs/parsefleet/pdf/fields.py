"""A page's form fields, and the text that was typed onto it as annotations."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from parsefleet.pdf.geometry import Box

if TYPE_CHECKING:
    import pymupdf

# A field's flags.
_PASSWORD, _PUSH_BUTTON, _DROP_DOWN, _COMB = 1 << 13, 1 << 16, 1 << 17, 1 << 24
_OFF = ("", "Off")


class Field(NamedTuple):
    """A field that shows."""

    kind: Literal["ticked", "unticked", "entry", "typed"]
    box: Box
    value: str = ""
    """An entry's text, where that is not among the page's: a comb's, or what is chosen in a list."""
    whole_value: str = ""
    """That of an entry which is drawn, though perhaps not to its end."""
    has_border: bool = False


def take_fields(page: "pymupdf.Page") -> list[Field]:
    """Returns a page's fields, and hides those whose appearance would mislead. Call it before reading the page.

    A tick is drawn as a digit of a symbol font, a comb as loose characters, and a list with all its choices.
    """
    import pymupdf
    from pymupdf import mupdf

    if not (page.first_widget or page.first_annot):
        return []
    unseen = mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW
    typed = page.annots(types=[mupdf.PDF_ANNOT_FREE_TEXT])
    fields = [Field("typed", tuple(annotation.rect)) for annotation in typed if not annotation.flags & unseen]
    pdf_page = mupdf.pdf_page_from_fz_page(page.this)
    document = pdf_page.doc()
    is_stale = mupdf.pdf_to_bool(mupdf.pdf_dict_getp(mupdf.pdf_trailer(document), "Root/AcroForm/NeedAppearances"))
    for widget in _widgets(pdf_page):
        entries, flags = mupdf.pdf_annot_obj(widget), mupdf.pdf_annot_flags(widget)
        box = pymupdf.Rect(mupdf.pdf_bound_annot(widget))
        layer = mupdf.pdf_dict_gets(entries, "OC")
        if flags & unseen or not box.intersects(page.rect):
            continue
        if layer.m_internal and mupdf.pdf_is_ocg_hidden(document, mupdf.PdfResourceStack(), "View", layer):
            continue
        field, is_drawn = _field(entries, tuple(box * page.derotation_matrix))
        fields += [field] if field else []
        if not is_drawn:
            mupdf.pdf_dict_puts(entries, "F", mupdf.pdf_new_int(flags | mupdf.PDF_ANNOT_IS_HIDDEN))
        elif field and is_stale:  # The form asks viewers to draw its values anew.
            mupdf.pdf_annot_request_resynthesis(widget)
            mupdf.pdf_update_annot(widget)
    return fields


def _widgets(page: Any) -> Iterator[Any]:
    from pymupdf import mupdf

    widget = mupdf.pdf_first_widget(page)
    while widget.m_internal:
        yield widget
        widget = mupdf.pdf_next_widget(widget)


def _field(widget: Any, box: Box) -> tuple[Field | None, bool]:
    """Returns a widget's field, if it holds an answer, and whether its appearance is to be read."""
    from pymupdf import mupdf

    kind, flags = mupdf.pdf_to_name(_inherited(widget, "FT")), mupdf.pdf_to_int(_inherited(widget, "Ff"))
    if kind == "Btn" and not flags & _PUSH_BUTTON:
        return Field("ticked" if _is_on(widget) else "unticked", box), False
    if kind not in ("Tx", "Ch"):
        return None, True
    if kind == "Tx" and flags & _PASSWORD:
        return Field("entry", box), False
    if kind == "Ch" and not flags & _DROP_DOWN:
        return Field("entry", box, ", ".join(_chosen(widget))), False
    if kind == "Tx" and flags & _COMB and (value := _text(_inherited(widget, "V")).strip()):
        return Field("entry", box, value), False
    has_border = mupdf.pdf_array_len(mupdf.pdf_dict_getp(widget, "MK/BC")) > 0
    return Field("entry", box, "", _text(_inherited(widget, "V")) if kind == "Tx" else "", has_border), True


def _is_on(widget: Any) -> bool:
    """Whether a check box or radio button is on. Its own state decides, as in a viewer, and else its field's value."""
    from pymupdf import mupdf

    state = _text(mupdf.pdf_dict_gets(widget, "AS")) or _text(_inherited(widget, "V"))
    appearances = mupdf.pdf_dict_getp(widget, "AP/N")
    if state in _OFF:
        return False
    if mupdf.pdf_is_dict(appearances) and not mupdf.pdf_is_stream(appearances):
        keys = (mupdf.pdf_dict_get_key(appearances, at) for at in range(mupdf.pdf_dict_len(appearances)))
        if names := {_text(key) for key in keys}:  # The buttons of a group share a value, which names one of them.
            return state in names
    return True


def _chosen(widget: Any) -> list[str]:
    """Returns what is chosen in a list, as the list words it."""
    from pymupdf import mupdf

    pairs = (_items(option) for option in _items(_inherited(widget, "Opt")))
    wording = {_text(pair[0]): _text(pair[1]) for pair in pairs if len(pair) == 2}
    value = _inherited(widget, "V")
    values = map(_text, _items(value) if mupdf.pdf_is_array(value) else [value])
    return [wording.get(one, one) for one in values if one]


def _inherited(widget: Any, key: str) -> Any:
    from pymupdf import mupdf

    return mupdf.pdf_dict_gets_inheritable(widget, key)


def _items(array: Any) -> list[Any]:
    from pymupdf import mupdf

    return [mupdf.pdf_array_get(array, at) for at in range(mupdf.pdf_array_len(array))]


def _text(value: Any) -> str:
    """Returns a name's or a string's text."""
    from pymupdf import mupdf

    return str(mupdf.pdf_to_name(value) if mupdf.pdf_is_name(value) else mupdf.pdf_to_text_string(value))
