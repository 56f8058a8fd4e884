"""Text with strikes: read from any parser's Markdown, and written as ours with `~~...~~`.

Reading is more lenient than a Markdown parser on purpose: `30~~.5 ~~days` is no strike by GitHub's rules, yet any
reader of it takes it for one.
"""

import html
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from parsefleet.text.words import joins

# The tags with which parsers annotate their Markdown, beyond HTML's. What they enclose is the document's text. They
# count only in lower case and with a value for each attribute, so <Signature> and <comment here> on a form stay text.
# A value may hold angle brackets: Datalab puts a comment's own words in one.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>"']+))*+"""

INLINE_VENDOR_TAG = rf"(?-i:</?(?:change|comment){_ATTRIBUTES}\s*/?>)"
"""A pattern for the tags that can occur within a word: Reducto's and Extend's revisions, and Datalab's comments."""

BLOCK_VENDOR_TAG = rf"(?-i:</?(?:barcode|footer|header|page_number|signature|watermark){_ATTRIBUTES}\s*/?>)"
"""A pattern for the tags that label a part of the page, and so separate the words around them."""

_STRIKE_TAGS = {"del", "s", "strike"}
_BREAKING_TAGS = {
    *("article", "blockquote", "body", "br", "caption", "dd", "div", "dl", "dt", "figcaption", "figure", "footer"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "html", "img", "li", "ol", "p", "page_number", "pre"),
    *("section", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}
_INLINE_TAGS = {
    *("a", "b", "change", "code", "em", "font", "i", "ins", "mark", "small", "span", "strong", "sub", "sup", "u")
}
_TAGS = "|".join(sorted(_STRIKE_TAGS | _BREAKING_TAGS | _INLINE_TAGS))  # Else <Customer Name> would vanish.
_STRIKING_ATTRIBUTE = re.compile(
    r"""line-through|\b(?:class|type)\s*=\s*["']?(?:[\w -]*\s)?(?:del(?:eted|etion)?|strike(?:through)?)(?![\w-])""",
    re.IGNORECASE,
)

_TOKEN = re.compile(
    rf"""
      (?P<latex>(?P<math>\$)?\\(?:sout|st|xout|cancel)
        \{{(?:\\text\{{(?P<latex_text>[^{{}}]*)\}}|(?P<latex_bare>[^{{}}]*))\}}(?(math)\$))
    | \\(?P<escaped>[!-/:-@\[-`{{-~\u0335\u0336])
    | (?P<paragraph>\n[ \t]*\n)
    | (?P<fence>^[ ]{{0,3}}~{{3,}}[A-Za-z]*[ ]*$)
    | \{{--(?P<critic_old>(?:(?!--\}}|\{{--)[\s\S])*)--\}}
    | \{{~~(?P<critic_from>[^~]*)~>(?P<critic_to>[^~]*)~~\}}
    | (?P<tildes>~~)
    | (?P<box>(?<![^\s|>~])(?:(?<![\w,][ ])|(?!.{{3}}[ ][a-z]))\[[x ]\](?![^\s|<~]))   # Not "within [x] days".
    | <(?P<closing>/)?(?P<tag>(?i:{_TAGS}))(?P<attributes>\s[^<>]*|/)?>
    | (?P<entity>&\#?\w{{1,32}};)
    | (?P<overlaid>[^\\\u0335\u0336][\u0335\u0336]+)
    | (?P<gap><!--(?:(?!<!--|-->)[\s\S])*-->|!\[[^\[\]\n]*\]\([^()\n]*\)|\||^[ ]{{0,3}}(?:\#{{1,6}}|>+)(?=[ ])
        |(?<=\|)[ ]*:?-+:?[ ]*(?=\|)|{BLOCK_VENDOR_TAG})
    | (?P<ignored>[*`]+|(?<![^\W_])_+|_+(?![^\W_])|\{{\+\+|\+\+\}}|\[(?=[^\[\]\n]*(?<!\\)\]\((?:https?:|mailto:|\#))
        |\]\((?:https?:|mailto:|\#)[^()\s]*\)|{INLINE_VENDOR_TAG})
    """,
    re.VERBOSE | re.MULTILINE,
)
# Let the scan skip plain text quickly. Every token starts at a mark, a line or a cell, or before a stroke.
_MARK = re.compile(r"[$\\\n{~<&!|*`_+\[\]]")
_OPENINGS = ("\n ", "\n#", "\n>", "| ", "|:", "|-")
_STROKE = re.compile("[\u0335\u0336]")

# Only what would be read as markup, to spare the reader's tokens. A span's edge may be followed by anything.
_NEEDS_ESCAPE = re.compile(
    r"[~*`|\\\u0335\u0336]|<(?=[A-Za-z/!?]|$)|&(?=#?\w*(?:;|$))|(?<![^\W_])_|_(?![^\W_])|\{(?=[-+=>]|$)|^#"
    r"|\](?=\(|(?<!\[[x ]\])$)"
)
_BLOCK_MARKUP = re.compile(r"^(?=>|\[[^\]]*\]:|[-=+]+(?: |$))")
_MAY_NEED_ESCAPE = re.compile(r"[~*`|\\\u0335\u0336<&_{\]#]")  # Much quicker to look for.


class Span(NamedTuple):
    """Text that is all struck or all live."""

    text: str
    struck: bool


def merged(spans: Iterable[tuple[str, bool]]) -> list[Span]:
    """Drops empty spans, and joins neighbours that are in the same state."""
    runs: list[tuple[list[str], bool]] = []
    for text, struck in spans:
        if runs and runs[-1][1] == struck:
            runs[-1][0].append(text)
        elif text:
            runs.append(([text], struck))
    return [Span("".join(texts), struck) for texts, struck in runs]


def read_spans(markdown: str) -> list[Span]:
    """Reads a parser's output as plain text with strikes.

    Strikes may be `~~`, <del>, <s>, <strike>, CSS, CriticMarkup, LaTeX or combining strokes. A check box, `[x]`,
    is one character and no word. Other markup is dropped.
    """
    text, done, struck = markdown.replace("\r\n", "\n"), 0, False
    spans: list[tuple[str, bool]] = []
    opened_at: int | None = None  # Where in `spans` an unpaired `~~` is.
    elements: list[tuple[str, bool]] = []  # Open tags, each with whether its content is struck.
    for start in _candidates(text):
        if start < done or not (token := _TOKEN.match(text, start)):
            continue
        spans.append((text[done:start], struck))
        done = token.end()
        match token.lastgroup:
            case "ignored":
                pass
            case "tildes" if opened_at is None:
                opened_at = len(spans)
                spans.append(("~~", struck))
            case "tildes" if opened_at is not None:
                spans[opened_at:] = [(piece, True) for piece, _ in spans[opened_at + 1 :]]
                opened_at = None
            case "paragraph":
                opened_at = None
                spans.append(("\n\n", struck))
            case "tag" | "attributes":
                _follow_tag(token, elements)
                spans.append((" " if token["tag"].lower() in _BREAKING_TAGS else "", struck))
                struck = bool(elements) and elements[-1][1]
            case _:
                spans += _spans_of_token(token, struck)
    spans.append((text[done:], struck))
    return merged(spans)


def live_text(markdown: str) -> str:
    """Returns the text that is not struck. A struck paragraph break still separates the words around it."""
    pieces = []
    for span in read_spans(markdown):
        if not span.struck:
            pieces.append(span.text)
        elif "\n\n" in span.text:
            pieces.append("\n")
    return "".join(pieces)


def _candidates(text: str) -> list[int]:
    """Returns the offsets at which a token may start."""
    starts = [0, *map(re.Match.start, _MARK.finditer(text))]
    starts += [start + 1 for start in starts if text.startswith(_OPENINGS, start)]
    if "\u0335" in text or "\u0336" in text:
        starts += (stroke.start() - 1 for stroke in _STROKE.finditer(text))
    return sorted(starts)


def _follow_tag(token: re.Match[str], elements: list[tuple[str, bool]]) -> None:
    """Updates the stack of open elements for one tag."""
    name, attributes = token["tag"].lower(), token["attributes"] or ""
    if token["closing"]:
        # Closing an element closes what was left open inside it, as browsers do.
        for depth in range(len(elements) - 1, max(len(elements) - 100, 0) - 1, -1):
            if elements[depth][0] == name:
                del elements[depth:]
                break
    elif name not in ("br", "hr", "img") and not attributes.endswith("/"):
        inherited = bool(elements) and elements[-1][1]
        elements.append((name, inherited or name in _STRIKE_TAGS or bool(_STRIKING_ATTRIBUTE.search(attributes))))


def _spans_of_token(token: re.Match[str], struck: bool) -> list[Span]:
    if token["escaped"]:
        return [Span(token["escaped"], struck)]
    if token["box"]:
        return [Span("☒" if "x" in token["box"] else "☐", struck)]
    if token["entity"]:
        return [Span(html.unescape(token["entity"]), struck)]
    if token["overlaid"]:
        return [Span(token["overlaid"][0], True)]
    if token["gap"] or token["fence"]:
        return [Span(" ", struck)]
    removed = token["latex_text"] or token["latex_bare"] or token["critic_old"] or token["critic_from"]
    return [*_inner(removed, True), *_inner(token["critic_to"], struck)]


def _inner(markdown: str | None, struck: bool) -> list[Span]:
    """Reads what braces hold, which has escapes and markup of its own."""
    return [Span(span.text, span.struck or struck) for span in read_spans(markdown)] if markdown else []


def write_spans(spans: Iterable[Span]) -> str:
    """Writes one paragraph as Markdown, with struck text as `~~...~~`."""
    return _written(spans, _escape)


def write_html_spans(spans: Iterable[Span]) -> str:
    """As `write_spans`, for an HTML element within Markdown. Struck text is `~~...~~` there too."""
    return _written(spans, _escape_html)


def _written(spans: Iterable[Span], escape: Callable[[str], str]) -> str:
    pieces = _with_spaces_outside([Span(_single_spaced(span.text), span.struck) for span in merged(spans)])
    text = "".join(f"~~{escape(piece.text)}~~" if piece.struck else escape(piece.text) for piece in pieces)
    return " ".join(text.split())


def write_paragraph(spans: Iterable[Span]) -> str:
    """As `write_spans`, for text that starts a line, where it could be read as a quotation, a list or a rule."""
    return _BLOCK_MARKUP.sub("\\\\", write_spans(spans))


def html_text(text: str) -> str:
    """Writes text for an HTML element within Markdown, where a backslash escapes nothing, on one line."""
    return _escape_html(" ".join(text.split()))


def _escape_html(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda mark: f"&#{ord(mark[0])};", text).replace("<", "&lt;")


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text) if _MAY_NEED_ESCAPE.search(text) else text


def _single_spaced(text: str) -> str:
    """Collapses white space, also at the ends, without removing it there."""
    return " ".join(f".{text}.".split())[1:-1]


def _with_spaces_outside(spans: list[Span]) -> list[Span]:
    """Moves spaces from the ends of strikes to outside them, as Markdown wants, unless that would split a live word."""
    pieces: list[Span] = []
    for index, span in enumerate(spans):
        before = spans[index - 1].text[-1] if index else ""
        after = spans[index + 1].text[0] if index + 1 < len(spans) else ""
        if not span.struck or (joins(before) and joins(after)):
            pieces.append(span)
        else:
            lead = " " if span.text.startswith(" ") else ""
            trail = " " if span.text.endswith(" ") else ""
            pieces += [Span(lead, False), Span(span.text.strip(), True), Span(trail, False)]
    return merged(pieces)
