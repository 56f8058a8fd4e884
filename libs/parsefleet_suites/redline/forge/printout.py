"""Checks a PDF against its Word file. LibreOffice misprints some passages silently, and an export may hide changes."""

import copy
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from parsefleet.errors import DocumentError
from parsefleet.text.letters import Letters, letters
from parsefleet.text.markup import Span, merged
from parsefleet.text.words import WORD
from parsefleet_strike.page import Page
from parsefleet_suites.redline.forge.redline import Block, Paragraph, Redline, Role, paragraphs

_WHOLE_SHARE = 0.97  # Of the text. Formulas print as pictures.
_NOTE_NUMBER = re.compile("[0-9]{1,4}|[ivxlc]{1,6}")
_NOTE_NUMBER_CHARACTERS = set("0123456789ivxlc")
_ALIGNMENTS = 3  # The body, then what is printed elsewhere: notes and text boxes.
_MIN_ALIGNED_WORDS = 6  # Fewer can follow one another in both texts by chance.
_EDGE_WORDS = 2  # At the ends of an aligned stretch, a word may be paired with its twin next door.
_CONTEXTS = [attrgetter("text", "strikes", *sides) for sides in (("before", "after"), ("before",), ("after",))]
_OPENING_CHARACTERS = 60


class _Word(NamedTuple):
    """A word as it is printed, so `3045` where 30 is struck beside 45."""

    text: str
    strikes: str
    """For each letter, 1 if it is struck, and else 0."""
    place: int
    """The number of its paragraph or page."""
    before: str
    after: str
    """Its neighbours in the paragraph or the line."""

    def struck_parts(self) -> list[str]:
        return [self.text[slice(*part.span())] for part in re.finditer("1+", self.strikes)]


@dataclass(frozen=True)
class Misprint:
    """A paragraph that is left out, as forge.json records it."""

    starts: str
    removed_words: int


@dataclass(frozen=True)
class Checked:
    """What a PDF can be trusted with."""

    redline: Redline
    """With its misprinted paragraphs marked as left out, and without the running lines that no page shows."""
    struck_words: int
    """Those that are not left out."""
    misprints: list[Misprint]
    printed_share: float

    @property
    def faults(self) -> int:
        """Zero for a faultless print. Of two prints, the better has fewer."""
        lost = sum(max(misprint.removed_words, 1) for misprint in self.misprints)
        return lost + len(self.redline.stray_strikes) + (self.printed_share < _WHOLE_SHARE)

    @property
    def is_mostly_left_out(self) -> bool:
        return sum(misprint.removed_words for misprint in self.misprints) > self.struck_words


class Printout:
    """The text of a PDF, with which of its characters are struck."""

    def __init__(self, pages: Sequence[Page], own_pdf: str | None = None) -> None:
        """`own_pdf` is the name of the user's file, if LibreOffice did not print it."""
        lines = [
            (_with_accents_attached(line.spans), number) for number, page in enumerate(pages, 1) for line in page.lines
        ]
        self.letters = Letters("\n".join("".join(span.text for span in spans) for spans, _ in lines))
        self._strikes = _strikes(span for spans, _ in lines for span in spans)
        self._words = [word for spans, number in lines for word in _words(spans, number)]
        self._own_pdf = own_pdf

    def check(self, redline: Redline) -> Checked:
        """Finds the paragraphs in which the PDF strikes other letters than the redline does.

        Raises DocumentError if that leaves no removed word, or if the user's own PDF is of another text.
        """
        redline = copy.deepcopy(redline)
        body = [paragraph for paragraph in paragraphs(redline.blocks) if not paragraph.is_running]
        written = [word for number, paragraph in enumerate(body) for word in _words(paragraph.spans(), number)]
        misprinted, loose, printed = _align(written, self._words)
        spare = set(_struck_parts(printed) - _struck_parts(loose))
        redline.blocks = [block for block in redline.blocks if self._is_shown(block, spare)]
        running = [paragraph for paragraph in paragraphs(redline.blocks) if paragraph.is_running]
        for line in running:
            line.left_out = not _struck_texts(line) <= spare
        notes = sum(paragraph.role is Role.REMOVED_NOTE for paragraph in body)
        differing, redline.stray_strikes = _compare(loose, printed, set().union(*map(_struck_texts, running)), notes)
        for number in misprinted | differing:
            body[number].left_out = True
        wanted = Counter("".join(word.text for word in written))
        share = (wanted & Counter(self.letters.text)).total() / wanted.total() if wanted else 1
        struck_words = sum(_removed_words(paragraph) for paragraph in [*body, *running] if not paragraph.left_out)
        checked = Checked(redline, struck_words, [_misprint(one) for one in [*body, *running] if one.left_out], share)
        self._require_trust(checked)
        return checked

    def shows_unbroken(self, text: str, struck: Sequence[bool]) -> bool:
        """Whether the passage is printed with no page header or note number inside it, and always with these strikes.

        One that is broken up has no single right answer.
        """
        passage = letters(text)
        wanted = _strikes(merged(zip(text, struck, strict=True)))
        places = [found.span() for found in re.finditer(re.escape(passage), self.letters.text)]
        return bool(places) and all(self._strikes[start:end] == wanted for start, end in places)

    def _is_shown(self, block: Block, spare_struck_words: set[str]) -> bool:
        """Whether it is on some page, as an unused first-page header is not."""
        if not isinstance(block, Paragraph) or not block.is_running or _struck_texts(block) <= spare_struck_words:
            return True
        text = letters("".join(piece.text for piece in block.pieces))
        return text in self.letters.text and any(not span.struck for span in block.spans())

    def _require_trust(self, checked: Checked) -> None:
        lost = sum(misprint.removed_words for misprint in checked.misprints)
        fault = f"misprinted the passages that hold {lost} of its {lost + checked.struck_words} removed words"
        if checked.printed_share < _WHOLE_SHARE:
            fault = f"printed only {checked.printed_share:.0%} of its text"
        if self._own_pdf and (checked.is_mostly_left_out or checked.printed_share < _WHOLE_SHARE):
            raise DocumentError(
                "pdf_differs",
                f"{self._own_pdf} does not match it: the export {fault}. Export this draft again with All Markup and "
                "all revisions shown inline, or move the PDF away to have one printed.",
            )
        if lost and not checked.struck_words:
            raise DocumentError(
                "misprinted",
                f"LibreOffice {fault}. Install the fonts that it uses, or put Word's own PDF beside the file.",
            )


def _align(written: list[_Word], printed: list[_Word]) -> tuple[set[int], list[_Word], list[_Word]]:
    """Pairs the words of both texts by their order, and then by their neighbours.

    Returns the paragraphs in which a pair's strikes differ, and the words of each text that are in no pair.
    """
    misprinted = set()
    numbers = {text: number for number, text in enumerate(dict.fromkeys(word.text for word in written + printed))}
    for _ in range(_ALIGNMENTS):
        ours, theirs = ([numbers[word.text] for word in words] for words in (written, printed))
        pairs = {}
        for block in Levenshtein.editops(ours, theirs, score_hint=64).as_matching_blocks():
            for step in range(block.size if block.size >= _MIN_ALIGNED_WORDS else 0):
                word, twin = written[block.a + step], printed[block.b + step]
                if word.strikes != twin.strikes:
                    if not _EDGE_WORDS <= step < block.size - _EDGE_WORDS:
                        continue
                    misprinted.add(word.place)
                pairs[block.a + step] = block.b + step
        twins = set(pairs.values())
        written = [word for index, word in enumerate(written) if index not in pairs]
        printed = [word for index, word in enumerate(printed) if index not in twins]
    for context in _CONTEXTS:
        written, printed = _without_twins(written, printed, context)
    return misprinted, written, printed


def _without_twins(
    written: list[_Word], printed: list[_Word], context: Callable[[_Word], tuple[str, ...]]
) -> tuple[list[_Word], list[_Word]]:
    """Pairs words by their neighbours. If one of several equal ones is lacking, none is paired: it could be any."""
    ours, theirs = (Counter(map(context, words)) for words in (written, printed))
    paired = Counter({key: times for key, times in ours.items() if theirs[key] >= times})
    written = [word for word in written if context(word) not in paired]
    left = []
    for word in printed:
        paired[context(word)] -= 1
        if paired[context(word)] < 0:
            left.append(word)
    return written, left


def _compare(
    written: list[_Word], printed: list[_Word], running: set[str], removed_notes: int
) -> tuple[set[int], list[str]]:
    """Compares words whose order says nothing, such as those of short cells.

    Returns each paragraph that may be misprinted, and the words that only the PDF strikes.
    """
    ours, theirs = (Counter((word.text, word.strikes) for word in words) for words in (written, printed))
    lacking, surplus = ours - theirs, theirs - ours
    missed, extra = _struck_parts(written) - _struck_parts(printed), _struck_parts(printed) - _struck_parts(written)
    extra = Counter({text: times for text, times in extra.items() if text not in running})
    if _differ_only_in_breaks(missed, extra, removed_notes):
        missed, extra = Counter(), Counter()
    extra -= Counter([text for text in extra.elements() if _NOTE_NUMBER.fullmatch(text)][: 2 * removed_notes])
    shifted = {text for text, strikes in surplus if "1" in strikes and ("0" in strikes or text in extra)}
    differing = {
        word.place
        for word in written
        if (word.text, word.strikes) in lacking
        and (word.text in shifted or not missed.keys().isdisjoint(word.struck_parts()))
    }
    return differing, list(extra.elements())


def _differ_only_in_breaks(missed: Counter[str], extra: Counter[str], removed_notes: int) -> bool:
    """Whether these are the same struck letters, split or joined otherwise, as at the end of a line.

    A deleted note's number is struck too, in the text and again beside the note.
    """
    missed_letters, extra_letters = Counter("".join(missed.elements())), Counter("".join(extra.elements()))
    numbers = extra_letters - missed_letters
    are_note_numbers = numbers.keys() <= _NOTE_NUMBER_CHARACTERS and numbers.total() <= 2 * 4 * removed_notes
    is_backwards = any(text[::-1] in extra for text in missed)  # As LibreOffice prints some right-to-left lines.
    return missed_letters <= extra_letters and are_note_numbers and not is_backwards


def _with_accents_attached(spans: Sequence[Span]) -> list[Span]:
    """Gives an accent the strike state of the text before it.

    A raised accent lies above the strike, and a PDF's text can put the accent's letter up there with it.
    """
    attached = list(spans[:1])
    for span in spans[1:]:
        is_accent = len(span.text) <= 2 and any(map(unicodedata.combining, span.text[:1]))
        attached.append(Span(span.text, attached[-1].struck) if is_accent else span)
    return merged(attached)


def _strikes(spans: Iterable[Span]) -> str:
    return "".join(("1" if span.struck else "0") * len(letters(span.text)) for span in spans)


def _words(spans: Sequence[Span], place: int) -> Iterator[_Word]:
    strikes, done = _strikes(spans), 0
    texts = [text for word in WORD.findall("".join(span.text for span in spans)) if (text := letters(word))]
    for before, text, after in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        yield _Word(text, strikes[done : done + len(text)], place, before, after)
        done += len(text)


def _struck_parts(words: Iterable[_Word]) -> Counter[str]:
    return Counter(part for word in words if "1" in word.strikes for part in word.struck_parts())


def _struck_texts(paragraph: Paragraph) -> set[str]:
    return set(_struck_parts(_words(paragraph.spans(), 0)))


def _removed_words(paragraph: Paragraph) -> int:
    return sum(len(WORD.findall(span.text)) for span in paragraph.spans() if span.struck)


def _misprint(paragraph: Paragraph) -> Misprint:
    text = " ".join("".join(piece.text for piece in paragraph.pieces).split())
    return Misprint(text[:_OPENING_CHARACTERS], _removed_words(paragraph))
