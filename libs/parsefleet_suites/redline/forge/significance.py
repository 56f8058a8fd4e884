"""Says which kind of term an edit changes, or that it is trivia.

The old and the agreed wording are each put in a plain form, in which mere drafting makes no difference. What still
differs decides. Digits, symbols, capitals, spelling distance and size work in any language; `vocabulary` adds words.
"""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from rapidfuzz.distance import OSA, Prefix

from parsefleet.text.normalise import normalise
from parsefleet.text.numbers import CURRENCY_SIGNS
from parsefleet.text.quoted_questions import LIST_LABEL
from parsefleet.text.words import UNSPACED, WORD, is_unspaced
from parsefleet_suites.redline.forge import vocabulary
from parsefleet_suites.redline.forge.edits import Edit, MarkedText, ParagraphRange
from parsefleet_suites.redline.forge.redline import Mark


class Term(StrEnum):
    """The kinds of term. An edit has the first that it changes."""

    AMOUNT = "amount"
    PERCENTAGE = "percentage"
    DATE = "date"
    PERIOD = "period"
    GOVERNING_LAW = "governing_law"
    OBLIGATION = "obligation"
    CLAUSE = "clause"
    """A sentence's worth of words that is struck or moved, with no sign of what they are about."""
    NAME = "name"
    """A party, a place or a defined term."""
    NUMBER = "number"
    """Any other number, or the word beside one."""
    WORDING = "wording"
    """Other words, which may or may not matter."""


@dataclass(frozen=True)
class Change:
    """What an edit does, once mere drafting is set aside."""

    term: Term
    removed: frozenset[str]
    added: frozenset[str]
    setting: str
    """The words around it, without their numbers. Clauses from one template have the same."""


_CONTEXT = 60  # Characters on each side: enough for a number's unit, or the "laws of" before a place.
_CLAUSE_WORDS = 6  # That carry meaning.
_SETTING_WORDS = 3  # On each side.
_MAX_PAIRS = 2_500  # Of words, compared for their spelling.

_UNIT = f"business|calendar|working|may|{vocabulary.TIME_UNITS}|{vocabulary.MONTHS}|{vocabulary.CURRENCIES}"
_INNER_LABEL = r"(?<![\w)])\((?:[a-z]|[ivx]+)\)"
_LABEL = re.compile(rf"^ *(?![\d.]*\d (?i:{_UNIT})s?\b){LIST_LABEL}|{_INNER_LABEL}", re.MULTILINE)
# What looks like a clause's number is a figure in a cell, as in "72.50" or "5 TB", unless a sentence follows it.
_LABEL_IN_CELL = re.compile(rf"(?!\d+ |\d+\.\d+(?![\d.]| [A-Z][a-z]))(?:{_LABEL.pattern})", re.MULTILINE)
_DEFINITION = re.compile(r"[“\"«„]([^“”\"«»„\n]{1,120})[”\"»“](?=\)| (?:means|shall mean|has the meaning))")
_LEGAL_FORM = re.compile(r"(\b[A-Z]\w+ )Limited\b(?! [A-Z])")
_NUMBER_SIGN = re.compile(r"\bNo\.(?= *(?:\d|of\b))")
_ROW_NUMBER = re.compile(r"\d{1,3}(?:\.\d\d?)*")
_OPPOSITE = re.compile(r"^(?:non|un)")
_ITEM = r"(?:\d+[A-Z]?(?:\.\d+)*|[IVXL]+\b|[A-Z]\b)(?: ?\(\w{1,4}\))*"
_REFERENCE = re.compile(
    rf"(?i:\b(?:{vocabulary.PARTS})(?:e?s)?\.? +|§+ ?){_ITEM}"
    rf"(?:(?:,|,? and|,? or| to| through) {_ITEM}(?![\d,]* ?(?:%|{vocabulary.TIME_UNITS})))*"
    r"|\b\d+(?:\.\d\d?){2,}\b(?!\.\d)(?<!\d\d\.\d\d\.\d\d)"  # 4.2.1, but not 1.000.000 or a date.
)
_TOKEN = re.compile(rf"\d+(?:[.,:/-]\d+)*|[{CURRENCY_SIGNS}%‰{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_THOUSANDS = re.compile(r"(?<=\d)[, '](?=\d{3}(?!\d))|(?<=\d)\.00?(?![\d.])|(?<=\d)(?:st|nd|rd|th)\b")
_SYNONYM = re.compile(rf"\b(?:{'|'.join(sorted(vocabulary.SYNONYMS, key=len, reverse=True))})\b")
_NUMBER_WORD = f"(?:{'|'.join([*vocabulary.NUMBERS, *vocabulary.SCALES])})"
_SPELT_NUMBER = re.compile(rf"\b(?:\d+(?:\.\d+)?|{_NUMBER_WORD})(?:(?:[ -]|(?<=hundred) and ){_NUMBER_WORD})*\b")
_SAID_TWICE = re.compile(rf"\b(\d+) ?(?:%|{vocabulary.CURRENCIES})? ?\(([{CURRENCY_SIGNS}]?\1 ?%?)\)")
_LETTER_RUN = re.compile(r"[^\W\d_]+")
_INNER_WORD = re.compile(r"(?<=[^\WA-Z] )[^\W\d_]{2,}|(?<=, )[^\W\d_]{2,}|(?<=[“\"(])[^\W\d_]{2,}")

_N = r"\d[\d.,]*"
_CURRENCY = rf"\b(?:{vocabulary.CURRENCIES})\b"
_MONEY = rf"(?:[{CURRENCY_SIGNS}元円]|{_CURRENCY})"
_MONTH = rf"\b(?:{vocabulary.MONTHS})\b"
_FIGURES = {
    Term.AMOUNT: re.compile(rf"{_MONEY} {_N}(?: (?:k|m|bn)\b)?|{_N} (?:{_MONEY}|times\b|x\b)|{_CURRENCY}"),
    Term.PERCENTAGE: re.compile(rf"{_N} (?:[%‰]|basis points)"),
    Term.DATE: re.compile(
        rf"(?:\b\d\d? )?{_MONTH}(?: \d+){{0,2}}|\b\d+[./-]\d+[./-]\d+|\b(?:19|20)\d\d\b(?! (?:{vocabulary.TIME_UNITS}))"
    ),
    Term.PERIOD: re.compile(
        rf"(?:{_N} (?:or (?:more|fewer|less) )?)?(?:(?:business|calendar|consecutive|full|clear) )*"
        rf"\b(?:{vocabulary.TIME_UNITS})(?=s?\b)"
        rf"|\bnet {_N}|\b(?:{vocabulary.FREQUENCIES})\b"
    ),
}
_LAW = re.compile(rf"\b(?:{vocabulary.LAW})\b")
_KNOWN = re.compile(
    rf"(?:{vocabulary.MONTHS}|{vocabulary.CURRENCIES}|{vocabulary.FREQUENCIES}|{vocabulary.TIME_UNITS})s?"
)


class Classifier:
    """Classifies the edits of one document."""

    def __init__(self, marked: MarkedText) -> None:
        self._marked = marked
        readings = [marked.characters(0, len(marked.text), keeps) for keeps in (_is_old, _is_agreed)]
        inner = Counter(word for text in readings for word in _INNER_WORD.findall(text))
        # A name has a capital within a sentence. A common word has one too, in a heading, but more often not.
        self._names = {
            normalise(word) for word, count in inner.items() if word[0].isupper() and count >= inner[word.lower()]
        }
        self._clause_numbers = set(re.findall(r"^ *(\d+\.\d+)\b", readings[1], re.MULTILINE))
        openers = (marked.agreed(one.start, one.end) for one in marked.paragraphs if one.opens_row)
        self._row_openers = {opener for opener in openers if _ROW_NUMBER.fullmatch(opener)}
        self._renamed = _renamed_terms(marked)

    def change_at(self, edit: Edit) -> Change | None:
        """Returns what an edit changes, or None if it is trivia."""
        marks = set(self._marked.marks[edit.start : edit.end])
        earlier = [_is_old, _is_withdrawn] if Mark.WITHDRAWN in marks else [_is_old]
        changes = (self.change_from(self._marked.characters(edit.start, edit.end, keeps), edit) for keeps in earlier)
        change = min(filter(None, changes), key=lambda change: list(Term).index(change.term), default=None)
        if change and Mark.MOVED_AWAY in marks and Mark.DELETED not in marks:  # Its terms still hold, elsewhere.
            term = Term.CLAUSE if len(change.removed) >= _CLAUSE_WORDS else Term.WORDING
            return Change(term, change.removed, change.added, change.setting)
        return change

    def change_from(self, earlier: str, edit: Edit) -> Change | None:
        """Returns what changes if an edit's agreed words take the place of these, or None if that is trivia."""
        marked = self._marked
        first, last = marked.paragraph_at(edit.start), marked.paragraph_at(edit.end - 1)
        if first.opens_row and first is last and self._renumbers_row(earlier, first):
            return None
        before = marked.characters(max(edit.start - _CONTEXT, first.start), edit.start, _is_agreed)
        after = marked.characters(edit.end, min(edit.end + _CONTEXT, last.end), _is_agreed)
        agreed = marked.characters(edit.start, edit.end, _is_agreed)
        old, new = (_plain_words(before + middle + after, first.in_table) for middle in (earlier, agreed))
        old = _respelt(old, new)
        removed, added = _difference(old, new)
        if (removed, added) in self._renamed:
            return None  # A defined term has a new name, and means what it did.
        capitalised = {normalise(word) for word in WORD.findall(f"{earlier} {agreed}") if word[0].isupper()}
        names = vocabulary.PARTIES if first.is_heading else vocabulary.PARTIES | (capitalised & self._names)
        names &= removed | added
        if not added and removed <= set(new):
            names &= vocabulary.PARTIES  # Any other name was only said once too often.
        term = self._term(old, new, removed, added, names, first)
        setting = _LETTER_RUN.findall(before)[-_SETTING_WORDS:] + _LETTER_RUN.findall(after)[:_SETTING_WORDS]
        return Change(term, removed, added, " ".join(setting)) if term else None

    def _renumbers_row(self, earlier: str, cell: ParagraphRange) -> bool:
        """Whether a row's first cell holds only its number: one that another row's comes just before or after."""
        number = self._marked.agreed(cell.start, cell.end)
        if number not in self._row_openers or not _ROW_NUMBER.fullmatch(earlier.strip()):
            return False
        stem, dot, last = number.rpartition(".")
        return any(f"{stem}{dot}{int(last) + step}" in self._row_openers for step in (-1, 1))

    def _term(
        self,
        old: list[str],
        new: list[str],
        removed: frozenset[str],
        added: frozenset[str],
        names: frozenset[str],
        paragraph: ParagraphRange,
    ) -> Term | None:
        texts, changed = (" ".join(old), " ".join(new)), removed | added
        for term, figure in _FIGURES.items():
            if sorted(figure.findall(texts[0])) != sorted(figure.findall(texts[1])):
                return term
        if names - vocabulary.PARTIES and any(map(_LAW.search, texts)):
            return Term.GOVERNING_LAW
        if _alters_duty(changed) and not paragraph.is_heading:
            return Term.OBLIGATION
        if sum(0.5 if is_unspaced(word[0]) else 1 for word in removed) >= _CLAUSE_WORDS:
            return Term.CLAUSE
        if names or self._swaps_names(old, new):
            return Term.NAME
        numbers = {word for word in changed if word[0].isnumeric()}
        if numbers and numbers == changed and added and added <= self._clause_numbers and not paragraph.in_table:
            return None  # A cross-reference, in any language.
        if numbers or removed & _beside_numbers(old):
            return Term.NUMBER
        return Term.WORDING if changed else None

    @staticmethod
    def _swaps_names(old: list[str], new: list[str]) -> bool:
        """Whether two parties change places, and all else stays where it was."""
        moved = [(one, other) for one, other in zip(old, new, strict=False) if one != other]
        return len(old) == len(new) and any(set(pair) <= vocabulary.PARTIES for pair in moved)


def _is_old(mark: Mark) -> bool:
    return mark not in (Mark.INSERTED, Mark.WITHDRAWN)


def _is_withdrawn(mark: Mark) -> bool:
    """The reading that one author proposed and another struck."""
    return mark in (Mark.KEPT, Mark.WITHDRAWN)


def _is_agreed(mark: Mark) -> bool:
    return not mark.struck


def _renamed_terms(marked: MarkedText) -> set[tuple[frozenset[str], frozenset[str]]]:
    """The words that are removed and added where a definition gives its term another name."""
    renamed = set()
    for found in _DEFINITION.finditer(marked.text):
        removed, added = _difference(*(_plain_words(read(*found.span(1))) for read in (marked.old, marked.agreed)))
        # In Acme Ltd (“Acme”), a new short name means a new party.
        is_short_name = removed & set(_plain_words(marked.old(max(found.start() - _CONTEXT, 0), found.start())))
        if removed and added and not is_short_name:
            renamed.add((removed, added))
    return {(removed, added) for removed, added in renamed if (added, removed) not in renamed}  # Not a swap of roles.


def _alters_duty(changed: frozenset[str]) -> bool:
    """Whether a word of obligation comes or goes, or any word turns into its opposite."""
    roots = {_OPPOSITE.sub("", word) for word in changed if _OPPOSITE.match(word)}
    return bool((changed | roots) & vocabulary.OBLIGATIONS or roots & changed)


def _difference(old: list[str], new: list[str]) -> tuple[frozenset[str], frozenset[str]]:
    """The words of substance that are removed, and those that are added."""
    return _meaningful(Counter(old) - Counter(new)), _meaningful(Counter(new) - Counter(old))


def _plain_words(text: str, in_table: bool = False) -> list[str]:
    """Returns the words without labels and references, with numbers in digits, and with one synonym for all."""
    text = (_LABEL_IN_CELL if in_table else _LABEL).sub(" ", _REFERENCE.sub(" ", text))
    text = _NUMBER_SIGN.sub("number", _LEGAL_FORM.sub(r"\1Ltd", text))
    text = re.sub(r"\bMay\b(?! not)", vocabulary.MAY, text)
    text = _THOUSANDS.sub("", " ".join(normalise(text).split())).replace("non-", "non")
    text = _SYNONYM.sub(lambda found: vocabulary.SYNONYMS[found[0]], text)
    return _TOKEN.findall(_SAID_TWICE.sub(r"\2", _SPELT_NUMBER.sub(_in_digits, text)))


def _in_digits(found: re.Match[str]) -> str:
    """Writes "twenty-five thousand" or "1.5 million" in digits."""
    if not any(map(str.isalpha, found[0])):
        return found[0]
    total = group = 0.0
    for word in re.split(" and |[ -]", found[0]):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in vocabulary.SCALES:
            total, group = total + (group or 1) * vocabulary.SCALES[word], 0
        else:
            group += vocabulary.NUMBERS[word] if word in vocabulary.NUMBERS else float(word)
    return f"{total + group:.0f}"


def _respelt(old: list[str], new: list[str]) -> list[str]:
    """Returns the old words, each spelt as in the new text if only a typo or an ending sets them apart."""
    gone, come = sorted(Counter(old) - Counter(new)), sorted(Counter(new) - Counter(old))
    if len(gone) * len(come) > _MAX_PAIRS:
        return old
    spare, respelt = Counter(old) - Counter(new), []
    spelling = {word: other for word in gone for other in come if _is_same_word(word, other)}
    for word in old:
        spare[word] -= 1
        respelt.append(spelling.get(word, word) if spare[word] >= 0 else word)
    return respelt


def _is_same_word(one: str, other: str) -> bool:
    """Whether two words differ only by a typo or an ending. A prefix, as in "unlimited", makes another word."""
    short, long = sorted((one, other), key=len)
    if not (one + other).isalpha() or len(long) < 3 or {one, other} & vocabulary.NEGATIONS:
        return False
    if long == f"{short}s" or (long == f"{short}ly" and not _KNOWN.fullmatch(long)):
        return True
    if all(_KNOWN.fullmatch(word) or word in vocabulary.TERMS for word in (one, other)):
        return False
    if one.endswith(("ee", "ees")) != other.endswith(("ee", "ees")) and len(short) > 5:  # Licensor and licensee.
        return False
    stem, distance = Prefix.similarity(one, other), OSA.distance(one, other)
    is_ending = stem >= 4 and len(long) - stem <= (4 if stem >= 6 else 3)
    return is_ending or (distance == 1 and (len(long) > 3 or sorted(one) == sorted(other)))


def _beside_numbers(words: list[str]) -> set[str]:
    """The words next to a number. In any language, those are its unit or say how it counts."""
    return {word for pair in pairwise(words) if any(one[0].isdigit() for one in pair) for word in pair}


def _meaningful(words: Counter[str]) -> frozenset[str]:
    """Leaves out articles, prepositions and the like. In most languages, those are the shortest words."""
    return frozenset(
        word
        for word in words
        if word in vocabulary.OBLIGATIONS
        or (word not in vocabulary.SMALL_WORDS and (len(word) > 2 or not word.isalpha() or is_unspaced(word[0])))
    )
