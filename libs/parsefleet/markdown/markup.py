"""Removes the markup that holds no text of the page, and that `fold` would keep. Tables and headings stay."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

_TARGET = r"\((?:[^()\n]++|\([^()\n]*\))*\)"
_LABEL = r"\[((?:[^\[\]]++|\[[^\[\]]*\])*)\]"
_NO_TEXT = re.compile(
    rf"""
      <!--(?:(?!<!--)[\s\S])*?--> | <!doctype[^<>]*>
    | <(style|script|head)(?:\s[^<>]*)?>(?:(?!<\1\b)[\s\S])*?</\1>
    | !{_LABEL}(?:{_TARGET}|\[[^\[\]\n]*\]) | <img\b[^<>]*>
    # A link's definition, and front matter.
    | ^[ ]{{0,3}}\[[^\[\]^\n]+\]:[ ]*<?(?:https?:|data:|mailto:|[\#/])\S*(?:[ ]+"[^"\n]*")?[ ]*$
    | \A---\n(?:[\w-]+:.*\n(?:[ -][ ].*\n)*)+---$
    # What PyMuPDF4LLM writes for a picture.
    | ==>[ ]picture[ ]\[[\d x]+\][ ]intentionally[ ]omitted[ ]<==
    | -{{5}}[ ](?:Start|End)[ ]of[ ]picture[ ]text[ ]-{{5}}
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_LINK = re.compile(rf"{_LABEL}(?=\([^()\s]*+(?:[()]|[ ]+[\"'])){_TARGET}|<((?:https?:|mailto:|[\w.+-]++@)[^<>\s]*)>")
_OTHER_TAG = re.compile(
    r"</?(?:article|aside|dd|details|dl|dt|main|nav|section|summary)(?:\s+[\w:-]+=(?:\"[^\"<]*\"|'[^'<]*'))*\s*>"
)
_QUOTE_OR_BULLET = re.compile(r"^[ \t]*+(?:(?:>+|\+)(?:[ \t]+|$))+", re.MULTILINE)
_LIST_TAG = re.compile(r"<(/?)(ol|ul|li)(\s[^<>]*)?>", re.IGNORECASE)
_LIST_START = re.compile(r"""start\s*=\s*["']?(\d{1,9})""", re.IGNORECASE)
_NUMBERED_ITEM = re.compile(r"([ \t]*)(\d{1,9})([.)][ \t].*)")
_ENDS_A_PARAGRAPH = re.compile(r"#{1,6} |[-*] |[|<]|```")

_EQUATION_NUMBER = re.compile(r"\\tag ?\{([^{}]*)\}")
_FORMULA = re.compile(r"(?<!\\)(\$\$?)((?:[^$\n]++|\n(?!\n))+)(?<!\\)\1(?!\d)")
_LATEX = re.compile(r"\\[A-Za-z]|_\s*\{|\^")
_COMMAND = re.compile(r"\\(?:begin|end)\s*\{\w+\*?\}(?:(?<=array\})\s*\{[ lcr|]*\})?|\\{1,2}[A-Za-z]+")
_LAYOUT_COMMAND = re.compile(
    r"\\(?:math(?:rm|bf|it|sf|tt|cal|bb)|text(?:bf|it|rm)?|operatorname|boldsymbol|displaystyle|left|right|q?quad"
    r"|[dt]?frac|tag|begin\W.*|end\W.*)"
)
_SPACE_IN_FORMULA = re.compile(r"(?<=\b\w) (?=\w\b)|(?<=\d) (?=\.)|(?<=\d\.) (?=\d)|(?<=\d \.) (?=\d)")


def without_wordless_markup(markdown: str) -> str:
    """Drops comments, pictures, links' targets and the like. A form feed gets a line of its own."""
    text = re.sub(r"\r\n?|[\v\x85\u2028\u2029]", "\n", markdown.removeprefix("\ufeff")).replace("\f", "\n\f\n")
    text = _LINK.sub(lambda link: link[1] or link[2] or "", _NO_TEXT.sub(" ", text))
    text = _QUOTE_OR_BULLET.sub("", _OTHER_TAG.sub(" ", _with_item_numbers(text)))
    text = _EQUATION_NUMBER.sub(r"(\1)", "\n".join(_counted_up(text.split("\n"))))
    return _COMMAND.sub(lambda command: _printed(command[0].replace("\\\\", "\\")), _FORMULA.sub(_bare_formula, text))


def _with_item_numbers(text: str) -> str:
    """Writes out the numbers of an HTML list's items, since the page prints them."""
    next_numbers: list[int | None] = []  # Of each open list. None has bullets.

    def numbered(tag: re.Match[str]) -> str:
        is_end, name = bool(tag[1]), tag[2].lower()
        if name != "li" and is_end:
            del next_numbers[-1:]
        elif name != "li":
            start = _LIST_START.search(tag[3] or "")
            next_numbers.append(None if name == "ul" else int(start[1]) if start else 1)
        elif not is_end and next_numbers and (number := next_numbers[-1]) is not None:
            next_numbers[-1] = number + 1
            return f"{tag[0]}{number}. "
        return tag[0]

    return _LIST_TAG.sub(numbered, text)


def _counted_up(lines: list[str]) -> Iterator[str]:
    """Yields the lines, with a list that repeats its first number, as in `1. 1. 1.`, numbered as it is rendered."""
    lists: list[tuple[int, int | None, int]] = []  # Of each open list: its indent, repeated number and last number.
    for before, line in pairwise(["", *lines]):
        item, indent = _NUMBERED_ITEM.fullmatch(line), len(line) - len(line.lstrip())
        if item or (line.strip() and (not before.strip() or _ENDS_A_PARAGRAPH.match(line))):
            while lists and lists[-1][0] >= indent + bool(item):
                lists.pop()
        if not item:
            yield line
            continue
        number = int(item[2])
        _, repeated, last = lists.pop() if lists and lists[-1][0] == indent else (indent, number, number - 1)
        is_repeat = number == repeated
        lists.append((indent, number, last + 1) if is_repeat else (indent, None, number))
        yield f"{item[1]}{last + 1}{item[3]}" if is_repeat and last + 1 != number else line


def _bare_formula(formula: re.Match[str]) -> str:
    """Drops a formula's dollar signs, and the spaces that some parsers put between all its characters."""
    content, start, end = formula[2], formula.start(), formula.end()
    before, after = formula.string[max(start - 1, 0) : start], formula.string[end : end + 2].lstrip()[:1]
    is_two_prices = content != content.strip() or before.isalnum() or after.isdigit() or "|" in content
    if formula[1] == "$" and is_two_prices and not _LATEX.search(content):
        return formula[0]
    return _SPACE_IN_FORMULA.sub("", content)


@lru_cache(maxsize=1024)
def _printed(command: str) -> str:
    """Returns what a LaTeX command prints, such as `μ` for `\\mu`. An unknown one stays as it is."""
    from latex2mathml.symbols_parser import convert_symbol  # It reads its table when it is imported.

    if _LAYOUT_COMMAND.fullmatch(command):
        return ""
    code = convert_symbol(command)
    return chr(int(code, 16)) if code else command
