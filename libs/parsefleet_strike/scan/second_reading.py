"""Settles a doubtful word from its two readings, and from the words of its page that left no doubt."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SECOND_ADVANTAGE = 0.03  # A reading that skips its hardest letter is the more confident for it.
_LIKELY, _SURE = 0.8, 0.95
_FEW_ACCENTS = 0.03  # Of a page's words: as many as names and specks account for.
_ALIKE_UNDER_A_STRIKE = str.maketrans("eo", "cc")  # The strike hides the bar of an e, and closes a c.
_PUNCTUATION = " .,;:()[]“”\"'‘’"


class Character(NamedTuple):
    """One character as a recogniser read it."""

    text: str
    x: float
    confidence: float
    """Its probability at the step where it starts, by which words and lines are judged."""
    peak: float
    """Its highest probability, by which it is compared with another letter."""
    doubtful: bool
    """Another letter had some chance at or beside its place."""


class Vocabulary:
    """The words of a page that were read without doubt."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = {word.strip(_PUNCTUATION).lower() for word in words}
        accented = sum(_unaccented(word) != word for word in self._words)
        self.has_accents = accented > max(1, _FEW_ACCENTS * len(self._words))
        self._by_outline: dict[str, list[str]] = {}
        for word in self._words:
            self._by_outline.setdefault(word.translate(_ALIKE_UNDER_A_STRIKE), []).append(word)

    def __contains__(self, word: str) -> bool:
        return word.strip(_PUNCTUATION).lower() in self._words

    def confirms(self, word: Sequence[Character]) -> bool:
        """Whether a word of likely letters is known, which settles a slight doubt. It never settles a number."""
        text = text_of(word).strip()
        return len(text) > 1 and text.isalpha() and text in self and all(letter.peak > _LIKELY for letter in word)

    def is_oddly_accented(self, word: str) -> bool:
        """Whether a word has an accent, though the page's language seems to have none."""
        return not self.has_accents and not word.isascii() and _unaccented(word) != word

    def only_lookalike(self, word: str) -> str | None:
        """Returns the one known word that differs from this only in c, e and o, if there is just one."""
        found = self._by_outline.get(word.lower().translate(_ALIKE_UNDER_A_STRIKE), [])
        return found[0] if len(found) == 1 else None


def text_of(characters: Sequence[Character]) -> str:
    """Returns what the characters spell."""
    return "".join(character.text for character in characters)


def confidence_of(characters: Sequence[Character]) -> float:
    """Returns the mean confidence of the characters that are not spaces."""
    confidences = [character.confidence for character in characters if character.text != " "]
    return sum(confidences) / max(len(confidences), 1)


def settled(first: list[Character], second: list[Character], struck: bool, known: Vocabulary) -> list[Character]:
    """Returns a word's characters. The second reading is the closer look, and is usually right."""
    first, second = _trimmed(first), _trimmed(second)
    found_more = len(second) > len(first) and confidence_of(second) > _LIKELY
    advantage = _SECOND_ADVANTAGE if len(second) >= len(first) else 0
    word = second if found_more or confidence_of(second) > confidence_of(first) - advantage else first
    if len(first) == len(second):
        word = [_likelier(*three, struck, known) for three in zip(first, second, word, strict=True)]
    plain = [character._replace(text=_unaccented(character.text)) for character in word]
    if not known.has_accents and text_of(plain) in known and len(text_of(plain).strip(_PUNCTUATION)) > 2:
        return plain
    return _as_known(word, known) if struck else word


def _likelier(first: Character, second: Character, usual: Character, struck: bool, known: Vocabulary) -> Character:
    """Chooses between two readings of one character, where a speck or a strike explains their difference."""
    if first.text == second.text:
        return usual._replace(peak=min(first.peak, second.peak))
    for plain, other in ((first, second), (second, first)):
        is_likely = plain.peak > _LIKELY or other.peak < _SURE
        if _unaccented(other.text) == plain.text and not known.has_accents and is_likely:
            return plain
    if struck and first.text.translate(_ALIKE_UNDER_A_STRIKE) == second.text.translate(_ALIKE_UNDER_A_STRIKE):
        if second.text == "o" and first.peak > 0.5:  # Only the draft has learnt what an erased strike leaves behind.
            return first._replace(peak=0.5)
        return max(first, second, key=lambda character: character.peak)._replace(peak=0.5)
    return usual


def _as_known(word: list[Character], known: Vocabulary) -> list[Character]:
    """Returns a struck word as the page spells it elsewhere, if that changes only a c, e or o that was unsure."""
    text = text_of(word)
    start = len(text) - len(text.lstrip(_PUNCTUATION))
    bare = text.strip(_PUNCTUATION)
    if len(bare) < 4 or len(text.lower()) != len(word) or not (other := known.only_lookalike(bare)):
        return word
    changed = {
        start + index: new for index, (old, new) in enumerate(zip(bare.lower(), other, strict=True)) if old != new
    }
    if any(word[index].peak > _SURE or word[index].text.isupper() for index in changed):
        return word
    return [character._replace(text=changed.get(index, character.text)) for index, character in enumerate(word)]


def _trimmed(characters: list[Character]) -> list[Character]:
    inked = [index for index, character in enumerate(characters) if character.text != " "]
    return characters[inked[0] : inked[-1] + 1] if inked else []


def _unaccented(text: str) -> str:
    """Returns the text with each accented Latin letter as its plain one."""
    bases = (unicodedata.normalize("NFD", character)[0] for character in text)
    return "".join(base if base.isascii() else character for base, character in zip(bases, text, strict=True))
