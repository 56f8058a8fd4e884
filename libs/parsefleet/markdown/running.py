"""Finds the running headers, footers and page numbers among a document's lines. An output may keep or drop them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from parsefleet.markdown.document import LIST_ITEM, Document
from parsefleet.markdown.figures import states_a_value
from parsefleet.text.letters import letters
from parsefleet.text.plain import fold

_NUMERAL = r"(?:\d{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_CHINESE_PAGE = r"第 ?\d+ ?[页頁](?:.?共\d+[页頁])?"
_PAGE = rf"(?:page|seite|página|pagina) ?{_NUMERAL}(?: ?(?:of|von|de|sur|di|/) ?\d+)?|{_CHINESE_PAGE}"
_PAGE_NUMBER = re.compile(rf"{_PAGE}|\d{{1,4}} ?(?:of|/) ?\d{{1,3}}|- ?{_NUMERAL} ?-|{_NUMERAL}", re.IGNORECASE)
_NAMES_A_PAGE = re.compile(
    rf"- ?\d{{1,4}} ?-|(?:{_PAGE})(?: ?[-|·•].*)?|.*(?:[-|·•] ?(?:{_PAGE})|page \d+ of \d+)", re.IGNORECASE
)
_NUMBER_AND_TITLE = re.compile(r"\d{1,4} \| [^|]+|[^|]+ \| \d{1,4}")
_SENTENCE_END = re.compile(r"""(?:[.,:;?!。，]["')”’]*|[^\W\d][.,]\d{1,3})$""")  # A note's number may follow.
_NOTICE = re.compile(r"©|\b(?:copyright|all rights reserved)\b|^\W*(?:\w+ )?confidential\b", re.IGNORECASE)
_TAGGED = re.compile(r"<(header|footer|page_number)(?:\s[^<>]*)?>(?:(?!</?\1)[\s\S])*</\1>")
_OPEN_LABEL = re.compile(r"(?:\S+ ){0,4}\S*(?:[:=]|\bno\.)")
_LONGEST = 120  # Characters.
_EDGE_LINES = 2
_LONGEST_PARAGRAPH = 4  # Lines.
_LEAST_REPEATS = 3
_LEAST_PAGE = 100  # Characters between two page numbers. The numbers on a chart's axis are closer.


def is_page_number(text: str) -> bool:
    """Whether a line is a page number and no more, such as `12`, `xii`, `- 12 -` or `Page 12 of 40`."""
    return bool(_PAGE_NUMBER.fullmatch(text.replace("–", "-").replace("—", "-")))


def ends_a_sentence(text: str) -> bool:
    """Whether a line ends as the body's text does. A notice of copyright or secrecy can too, and does not count."""
    return bool(_SENTENCE_END.search(text)) and not _NOTICE.search(text)


def asks_for_a_value(text: str) -> bool:
    """Whether a line is a label such as `Units shipped:`, so that a number after it is its value."""
    return len(text) <= _LONGEST and bool(_OPEN_LABEL.fullmatch(fold(text)))


class Lines:
    """A document's lines, as the search for running text needs them.

    If its PDF has a text layer, only the margins there make a bare number a page number.
    """

    def __init__(self, document: Document, has_text_layer: bool = False) -> None:
        self._document, self._has_text_layer = document, has_text_layer
        self._breaks = {index for index, line in enumerate(document.lines) if line == "\f"}
        self._filled = [index for index, line in enumerate(document.lines) if index in self._breaks or letters(line)]
        self._short = {index: fold(line) for index, line in document.prose.items() if len(line.strip()) <= _LONGEST}
        self._values = {
            index
            for before, index in pairwise(self._filled)
            if self._short.get(index, "").isdecimal() and asks_for_a_value(document.lines[before])
        }
        """The bare numbers that follow a label."""
        self._labels: dict[int, str] = {}
        """The letters of each short line that is no part of a sentence, and no number."""
        self._in_body: set[int] = set()
        """The lines of long paragraphs."""
        for _, run in groupby(enumerate(document.prose), lambda item: item[1] - item[0]):
            paragraph = [index for _, index in run]
            if _LONGEST_PARAGRAPH < len(paragraph) < len(document.prose):
                self._in_body.update(paragraph)
            if (
                len(paragraph) <= 2
                and not LIST_ITEM.match(document.prose[paragraph[0]])
                and not ends_a_sentence(self._short.get(paragraph[-1], "."))
            ):
                keys = {index: letters(self._short.get(index, "")) for index in paragraph}
                self._labels |= {index: key for index, key in keys.items() if key and not key.isdecimal()}

    def by_page_numbers(self, with_lone_number: bool) -> set[int]:
        """Returns the page numbers, and the labels that recur beside them. Junk in an output does not look like it."""
        found = self._numbered()
        pages, places = len(found) or len(self._breaks) + 1, defaultdict(list)
        for index in sorted(self._near(found)):
            places[self._labels[index]].append(index)
        for indexes in places.values():
            if min(len(indexes), pages) >= _LEAST_REPEATS:
                found.update(indexes[:pages])
        return found | self._lone_number(found) if with_lone_number else found

    def at_edges(self) -> set[str]:
        """Returns the letters of the labels that begin or end the document or a page. Documents may share them."""
        found = self._numbered()
        return self._without_values(self._near(found | self._lone_number(found)))

    def has_any(self, shared: Collection[str]) -> bool:
        """Whether some label has these letters. If none has, they change nothing in `running`."""
        return any(key in shared for key in self._labels.values())

    def running(self, margin_rows: Sequence[Sequence[str]], shared: Collection[str]) -> set[int]:
        """Returns all running lines. `shared` are the letters of those that other documents begin or end with too."""
        found = self._numbered() | self._in_margins(margin_rows) | set(self._tagged())
        found |= self._lone_number(found)
        anywhere, at_ends = Counter(self._labels.values()), self._without_values(self._near(set()))
        by_breaks = Counter(self._labels[index] for index in self._near(found))
        repeated = {
            key
            for key, count in by_breaks.items()
            if count >= _LEAST_REPEATS or key in shared or (key in at_ends and anywhere[key] >= _LEAST_REPEATS)
        }
        found |= {index for index, key in self._labels.items() if key in repeated}
        return found | self._lone_number(found)

    def _without_values(self, labels: set[int]) -> set[str]:
        """Returns the letters of those labels that state no value. Many invoices may end with the same total."""
        return {self._labels[index] for index in labels if not states_a_value(self._short[index])}

    def _numbered(self) -> set[int]:
        """Returns the lines that have a page number: those that say so, and those whose numbers count up."""
        named = {index: text for index, text in self._short.items() if _NAMES_A_PAGE.fullmatch(text)}
        # Within a long paragraph, a title and a page are an entry in a list of contents.
        found = {index for index, text in named.items() if index not in self._in_body or is_page_number(text)}
        found |= {index for index in self._beside(set()) if _NUMBER_AND_TITLE.fullmatch(self._short.get(index, ""))}
        stating = {index: re.sub(_PAGE, "", self._short[index]) for index in found if self._has_amount(index)}
        counts = Counter(stating.values())
        found -= {index for index, text in stating.items() if counts[text] == 1}
        numbers = {
            index: int(number[0])
            for index, text in self._short.items()
            if (is_page_number(text) or _NUMBER_AND_TITLE.fullmatch(text))
            and not (text.isdecimal() and (self._has_text_layer or index in self._values))
            and (number := re.search(r"^\d+|\d+(?=\W*$)", text))
        }
        return found | self._counting_up(numbers)

    def _has_amount(self, index: int) -> bool:
        """Whether a line states a value other than by a colon, which a title beside a page number may have."""
        return states_a_value(self._short[index].replace(":", " "))

    def _lone_number(self, running: set[int]) -> set[int]:
        """Returns a number that ends the document, or else begins it, unless a running line has a number already."""
        if self._has_text_layer or any(
            re.search(r"^\d{1,3}\b|\b\d{1,3}$", self._short.get(index, "")) for index in running
        ):
            return set()
        body = [index for index in self._filled if index not in running and index not in self._breaks]
        ends = [index for index in body[-1:] + body[:1] if is_page_number(self._short.get(index, ""))]
        ends = [index for index in ends if index not in self._values]
        return set([index for index in ends if not re.search(r"\d{4}", self._short[index])][:1])

    def _tagged(self) -> Iterator[int]:
        """Yields the lines that are wholly within <header>, <footer> or <page_number>."""
        for tagged in _TAGGED.finditer(self._document.text):
            span = self._document.line_span(tagged.start(), len(tagged[0]))
            if "\n".join(self._document.lines[span.start : span.stop]).strip() == tagged[0]:
                yield from span

    def _in_margins(self, rows: Sequence[Sequence[str]]) -> set[int]:
        """Returns the lines that the PDF has in its margins, each no more often than there."""
        left: Counter[str] = Counter()
        for row in rows:
            left.update({*map(letters, row), letters("".join(row)), letters("".join(row[::-1]))})
        found, last, in_pdf = set(), len(self._document.lines), left.copy()
        for index in sorted(self._document.prose, key=lambda index: min(index, last - index)):
            key = letters(self._short.get(index) or self._document.lines[index])
            is_doubtful = index in self._in_body and in_pdf[key] == 1 and not key.isdecimal()
            if key.isdecimal() and left[key]:  # `$12` and `1.2` are not page 12.
                is_doubtful = states_a_value(self._document.lines[index])
            if key and left[key] and not is_doubtful:
                left[key] -= 1
                found.add(index)
        return found

    def _counting_up(self, numbers: dict[int, int]) -> set[int]:
        """Returns the lines whose numbers are among three or more that rise by one, a page's length apart."""
        chains: dict[int, list[list[int]]] = defaultdict(list)
        starts = self._document.line_starts
        for index, number in numbers.items():
            earlier = chains[number - 1]
            is_next = earlier and starts[index] - starts[earlier[-1][-1] + 1] >= _LEAST_PAGE
            chains[number].append(earlier.pop() if is_next else [])
            chains[number][-1].append(index)
        long = (chain for ended in chains.values() for chain in ended if len(chain) >= _LEAST_REPEATS)
        return {index for chain in long for index in chain}

    def _beside(self, running: set[int]) -> Iterator[int]:
        """Yields the lines next to the document's ends, a form feed or a running line."""
        edges = running | self._breaks | {-1}
        for order in (self._filled, self._filled[::-1]):
            yield from (index for before, index in pairwise([-1, *order]) if before in edges)

    def _near(self, running: set[int]) -> set[int]:
        """Returns the labels that only a few other labels part from an end, a form feed or a running line."""
        near: set[int] = set()
        for _ in range(_EDGE_LINES):
            near |= {index for index in self._beside(running | near) if index in self._labels}
        return near - running


def shared_lines(edges: Iterable[set[str]]) -> set[str]:
    """Returns the lines that enough documents begin or end with, from each one's `Lines.at_edges`."""
    return {key for key, count in Counter(key for keys in edges for key in keys).items() if count >= _LEAST_REPEATS}
