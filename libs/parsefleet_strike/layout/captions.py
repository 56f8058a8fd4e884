"""Knows the captions of figures and tables by their labels, such as "Figure 3"."""

import re

from parsefleet_strike.layout.pieces import Piece, joined

# An exhibit, a schedule or a box is left out: its label heads a part of the document.
_KINDS = (
    "fig|figure|figura|figuur|figur|abb|abbildung|rys|rysunek|obr|kuva|şekil|gambar|hình|рис|рисунок|εικόνα|شكل|شکل"
    "|tab|tbl|table|tabelle|tableau|tabla|tabella|tabela|tabel|tabell|tablo|taulukko|cuadro|quadro|bảng|таблица|جدول"
    "|chart|graph|graphique|gráfico|grafico|gráfica|grafik|diagram|diagramm|map|mapa|photo|photograph|foto|picture"
    "|image|imagen|plate|illustration|infographic|scheme|listing|algorithm|图|圖|図|表|图表|그림|표"
)
_LABEL = re.compile(
    rf"[\[<]?(?i:(?:supplementary |appendix |annex |box )?(?:{_KINDS}))\.? ?(?i:no\. ?)?"
    r"(?:(?:[A-Z]{1,2}[-. ]?)?\d+(?:[-–.]\d+)*[a-z]?|(?<= )(?:[IVX]+|[A-Z])\b)[\]>]?[.:]?"
)
_CREDIT = re.compile(r"(?i:sources?|photo|credit|quelle|fuente|fonte|sumber|(?:资料|数据)?来源) ?[:：] ?\S")
_WIDEST_GAP = 5  # In font sizes.


def is_caption(text: str) -> bool:
    """Whether text begins as a caption does, or credits a figure's source."""
    return bool(_LABEL.match(text) or _CREDIT.match(text))


def is_bare_label(text: str) -> bool:
    """Whether text is only a caption's label, so that its words come next."""
    return bool(_LABEL.fullmatch(text))


def with_captions_joined(pieces: list[Piece]) -> list[Piece]:
    """Joins each label that stands beside its caption to the caption's first line, lest the two make a table."""
    for label in [piece for piece in pieces if len(piece.text) < 20 and is_bare_label(piece.text)]:
        beside = [
            piece
            for piece in pieces
            if 0 < piece.start - label.end < _WIDEST_GAP * label.size
            and abs(piece.baseline - label.baseline) < 0.9 * label.size
            and len(piece.text) > 8
            and not is_caption(piece.text)
        ]
        if not beside or label not in pieces:
            continue
        first = min(beside, key=lambda piece: piece.baseline)
        # The next column's text is near too, but is neither drawn next nor the start of anything.
        if abs(first.drawn_at - label.drawn_at) <= 2 and not first.text[0].islower():
            whole = joined([label, first])
            pieces = [whole if piece is first else piece for piece in pieces if piece is not label]
    return pieces
