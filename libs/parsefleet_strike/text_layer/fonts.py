"""Tells a font's family, weight and slant. Many PDFs state them only in the font's name."""

import re
from functools import lru_cache

from parsefleet.pdf.contents import Json
from parsefleet_strike.page import Font

_ITALIC_FLAG, _BOLD_FLAG = 2, 16

_BOLD = re.compile(
    r"(?i:bold|black(?!ad|b|l|o)|heavy|demi(?!l))"
    r"|[-,](?:Bd|Blk|Hv|Sb|SB|Smbd|Semi)(?![a-z])|\.BI?(?:\+\w+)?$|-W[6-9]$"
    r"|^(?i:cm|sf|ec)(?i:b|bx|ssbx|sx|bi)[A-Za-z]{0,2}\d|^Lin\w+T[BZ]I?$"  # TeX's.
)
_MEDIUM = re.compile(r"(?i:[-, ]me?d(?:i|ium)?(?:it|ital|italic)?$)|Medium")
_LIGHT = re.compile(r"Light|Thin|-Lt")
_ITALIC = re.compile(r"(?i:ital|oblique|kursiv)|It$|\.B?I(?:\+\w+)?$|^(?i:cm|sf|ec)(?i:bx)?(?i:ti|sl)\d")
_MATHS = re.compile(r"(?i)math|^(?:cm|lm|r?tx|r?px|mt2?)(?:mi|sy|bsy|ex)|^ms[ab]m|^eu[fs]m|^symbol|^mt-?extra")
_STYLE = re.compile(r"(?:[-,+._ ].*|(?<=.)(?:Semi|Extra)?(?:Bold|Italic|Regular|Medium|Light).*|PS|MT|\d)+$")
_TEX_ROMAN = re.compile(r"(?i)cm(?:r|b|bx|ti|sl|bxti)|(?:sf|ec)(?:rm|bx|ti|sl|bi)")


def font_of(span: Json) -> Font:
    """Returns how one of MuPDF's spans is set."""
    return _font(span["font"], span["flags"], span["color"])


@lru_cache(maxsize=1024)
def _font(name: str, flags: int, colour: int) -> Font:
    family = _STYLE.sub("", name)
    is_bold, is_medium = bool(flags & _BOLD_FLAG or _BOLD.search(name)), bool(_MEDIUM.search(name))
    weight = 700 if is_bold else 500 if is_medium else 300 if _LIGHT.search(name) else 400
    return Font(
        "CM" if _TEX_ROMAN.fullmatch(family) else family,
        is_bold or is_medium,
        bool(flags & _ITALIC_FLAG or _ITALIC.search(name)),
        colour,
        bool(_MATHS.search(name)),
        weight,
    )
