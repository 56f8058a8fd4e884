"""What the characters of symbol fonts show.

Such a font puts its signs at the codes of letters and digits. A PDF often reports only the code, as that letter or
moved to U+F000 and up, so that a tick reads as "3", and "≥" as "³".
"""

import re
from functools import cache, lru_cache

Table = dict[int, str]
"""By code."""

UNKNOWN = "\ufffd"
_PRIVATE = 0xF000
_PICTOGRAM = "•"  # For one that Unicode has no common character for. Most are used as bullets.


def _table(runs: dict[int, str]) -> Table:
    """Makes a table from runs of characters, each under the code of its first."""
    return {first + at: character for first, run in runs.items() for at, character in enumerate(run)}


def _between(first: str, last: str) -> str:
    return "".join(map(chr, range(ord(first), ord(last) + 1)))


_SYMBOL = _table(
    {
        0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
        0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
    }
)
_ZAPF_DINGBATS = _table({0x21: _between("✁", "❞"), 0xA1: _between("❡", "➾")}) | _table(
    {0x25: "☎", 0x2A: "☛☞", 0x48: "★", 0x6C: "●❍■", 0x73: "▲▼◆", 0x77: "◗", 0xA8: "♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩", 0xD5: "→↔↕"}
)
_CIRCLED = "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"
_WINGDINGS = _table(
    {
        0x21: "✏✂✁",
        0x28: "☎✆✉✉",
        0x36: "⌛⌨",
        0x3E: "✇✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄✞✞✝✠✡☪☯ॐ☸♈♉♊♋♌♍♎♏♐♑♒♓&&●❍■□□❑❒⬧⧫◆❖⬥☒⌂⌘❀✿❝❞",
        0x80: _CIRCLED,
        0x9E: "·•▪○○○◉◎❍▪☐▲✦★✶✴✹✵",
        0xC3: "↲↳↰↱⬑⬏⬐⬎",
        0xD5: "⌫⌦⮘➢⮙⮛⮈➲⮉⮋",
        0xDF: "←→↑↓↖↗↙↘←➔↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑",
    }
)
_WINGDINGS_2 = _table({0x2A: "□", 0x4F: "✗✓☒☑☒☒⊗⊗", 0x69: _CIRCLED, 0x95: "••●●○○○◉◉◉▪■■■☐□□□▣▣▣▣", 0xCD: "✕" * 7})
_ARROWS = "←→↑↓↖↗↙↘"
_WINGDINGS_3 = _table(
    {
        0x21: _ARROWS + "⇤⇥⤒⤓",
        0x31: "↔↕⇠⇢⇡⇣↯↲↳↰↱⬑⬏⬐⬎",
        0x44: "⇆⇵",
        0x48: "⇇⇉⇈⇊",
        0x50: "↻↺",
        0x5A: "⇦⇨" * 6,
        0x66: _ARROWS + "↔↕▲▼△▽◀▶◁▷◣◢◤◥◂▸▴",
        0x80: "▾▲▼◀▶⮜➤⮝⮟" + "←➔↑↓" * 7 + "←➔←➔←➔←",
        0xB0: "➔←➔←➔" + "←➔↑↓" * 4 + "⬅➡⬆⬇↲↳↰↱⬑⬏⬐⬎" + _ARROWS * 3 + "◀▶▲▼" * 2,
    }
)
_WEBDINGS = _table({0x33: "◂▸▴▾", 0x3C: "■●", 0x61: "✓", 0x63: "□", 0x67: "■", 0x6E: "●", 0x72: "✗"})
_DINGBAT_FONTS = [
    (re.compile(name, re.IGNORECASE), table)
    for name, table in (
        (r"wingdings[ _-]?2", _WINGDINGS_2),
        (r"wingdings[ _-]?3", _WINGDINGS_3),
        (r"wingdings", _WINGDINGS),
        (r"webdings", _WEBDINGS),
        (r"zapf ?dingbats|^dingbats|^zadb|^d050000l|monotype ?sorts", _ZAPF_DINGBATS),
    )
]
_SYMBOL_FONT = re.compile(r"(?:symbol(?:mt|std|ps|itc)?|standardsym\w*)(?![a-z])", re.IGNORECASE)
_ARROW_WIDTH = 0.9  # In font sizes. Symbol's "→" has the code of "®", which it also has, but narrower.

# LibreOffice prints a symbol font that it lacks in its own, and some printers number their fonts. The codes remain.
_NAMELESS_FONT = re.compile(r"(?:open|star)symbol|cidfont|(?:f|tt|t1_)\d", re.IGNORECASE)
# A dingbat is wider than Symbol's sign with the same code. These are the widths between the two, in font sizes.
_DINGBAT_WIDTH = 0.85
_DINGBAT_WIDTHS = (
    dict.fromkeys(b"\x4d\xab\xac\xae\xbc\xbe\xc3\xd4\xd5\xdb\xdc\xde\xe4", 2.0)
    | dict.fromkeys(b"\x4a\x50\x6c\x6e\xd8\xfc", 0.73)
    | dict.fromkeys(b"\x78\x7d\xfb", 0.55)
    | dict.fromkeys(b"\x4f\x9e\x9f\xa7", 0.0)
)
_LIKELIER_THAN_WINGDINGS = {code: _WINGDINGS_2[code] for code in b"\x4f\x50\x51\x52\x53\x54\x97\x98\xa3"} | {0x7D: "▸"}

# Journals' copies of TeX's fonts name a glyph after the letter at its code, or "C" and the code.
_TEX_SIGNS_FONT = re.compile(r"TeX_?CM_?Maths_?Symbols|AdvP4C4E74|AdvMacMthSy")
_TEX_SIGNS = dict(zip("¼þðÞ½fghij!12", "=+()[{}⟨⟩|→∞∈", strict=True))
_TEX_SIGN_CODES = _table({0: "−·×∗÷⋄±∓⊕⊖⊗⊘⊙○∘•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻", 138: "]"})
_TEX_ITALIC_FONT = re.compile(r"TeX_?CM_?Maths_?Italic|AdvP4C4E51")
_TEX_ITALIC = dict(zip(":;=@", ".,/∂", strict=True))

_SIZED_NAME = re.compile(r"([a-z]+?)(?:[Bb]igg?|display|text|wide(?:r|st)?|tp|bt|ex|mid)")
_LARGE_OPERATORS = {"summation": "∑", "product": "∏", "union": "⋃", "intersection": "⋂", "vextendsingle": "|"}
_LIGATURE_NAME = re.compile(r"[A-Za-z](?:_[A-Za-z])+(?=\.|$)")


@cache
def is_symbolic(font: str) -> bool:
    """Whether the characters that a PDF reports for this font may be other than those that it shows."""
    patterns = _SYMBOL_FONT, _NAMELESS_FONT, _TEX_SIGNS_FONT, _TEX_ITALIC_FONT
    return _dingbats_of(font) is not None or any(pattern.match(font) for pattern in patterns)


def may_differ(text: str, font: str) -> bool:
    """Whether `shown` may change any of this text, whatever the widths of its characters."""
    return is_symbolic(font) and any(shown(character, font, 1) != character for character in set(text))


@lru_cache(maxsize=4096)
def shown(character: str, font: str, width: float) -> str:
    """Returns the character that a font shows for the one that the PDF reports. `width` is in font sizes."""
    is_private = _PRIVATE + 0x20 <= ord(character) <= _PRIVATE + 0xFF
    code = ord(character) - _PRIVATE if is_private else ord(character)
    if code == 0x20:
        return " "
    if _TEX_SIGNS_FONT.match(font):
        return _TEX_SIGNS.get(character, character)
    if _TEX_ITALIC_FONT.match(font):
        return _TEX_ITALIC.get(character, character)
    if (dingbats := _dingbats_of(font)) is not None:
        if code > 0xFF and (character.isalpha() or character in "‚„…†‡‰‹›‘’“”–—˜™€"):
            code = character.encode("cp1252", "replace")[0]
        return dingbats.get(code, _PICTOGRAM) if 0x20 < code <= 0xFF and character != "\u00a0" else character
    if _SYMBOL_FONT.match(font):
        is_its_own = character in _SYMBOL.values() or character in "µ-*~\u00a0"
        is_code = is_private or not is_its_own or (character in "®¬" and width > _ARROW_WIDTH)
        return _SYMBOL.get(code, character) if is_code else character
    has_no_letters = "symbol" in font.lower() and character.isascii() and character.isalpha()
    if _NAMELESS_FONT.match(font) and (is_private or has_no_letters):
        if width > _DINGBAT_WIDTHS.get(code, _DINGBAT_WIDTH):
            return _LIKELIER_THAN_WINGDINGS.get(code) or _WINGDINGS.get(code, _PICTOGRAM)
        return _SYMBOL.get(code, _PICTOGRAM)
    return character


def unmapped(code: int, name: str | None, font: str, width: float) -> str:
    """Returns the text of a glyph for which the PDF reports none, from its code and name in a one-byte font."""
    import pymupdf

    if name is None:
        is_known = _dingbats_of(font) is not None or _SYMBOL_FONT.match(font)
        return shown(chr(_PRIVATE + code), font, width) if is_known and 0x20 <= code <= 0xFF else UNKNOWN
    if _TEX_SIGNS_FONT.match(font) and name[:1] == "C" and name[1:].isdecimal():
        return _TEX_SIGN_CODES.get(int(name[1:]), UNKNOWN)
    if ligature := _LIGATURE_NAME.match(name):
        return ligature[0].replace("_", "")
    plain = sized[1] if (sized := _SIZED_NAME.fullmatch(name)) else name
    return _LARGE_OPERATORS.get(plain) or chr(pymupdf.mupdf.fz_unicode_from_glyph_name_strict(plain) or ord(UNKNOWN))


def is_standard_name(name: str) -> bool:
    import pymupdf

    return bool(pymupdf.mupdf.fz_unicode_from_glyph_name_strict(name))


@cache
def _dingbats_of(font: str) -> Table | None:
    return next((table for name, table in _DINGBAT_FONTS if name.search(font)), None)
