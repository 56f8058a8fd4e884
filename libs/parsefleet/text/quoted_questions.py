"""The questions that `forge` writes and the `literal` reader can answer.

Most ask what lies between two quotations, or from one to the end of its sentence, and may name the clause. The others
ask which of two passages are still in force.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parsefleet.text.letters import letters
from parsefleet.text.normalise import visible

LITERAL_READER = "literal"
NOTHING = "(nothing)"
LIST_LABEL = (
    r"(?:(?i:article|section|clause|schedule) (?:\d+(?:\.\d+)*|[IVXL]+)\.?|\d+(?:\.\d+)+\.?"
    r"|\(?(?:\d{1,3}|[A-Za-z]|[ivxl]+|[IVXL]+)[.)]|\d\d?(?= +[A-Z]))(?=\s|$)"
)
"""A pattern for a clause's number or a list's letter."""
SENTENCE_END = re.compile(r"[;!?。؛]|(?<!\d)\.(?!\d{3})|\.(?!\d)|\n\s*\n|\Z")

_QUESTION = re.compile(
    r"""agreed\ text\b[^"“]*\bbetween\s+(?:“(?P<a>.+?)”\s+and\s+“(?P<b>.+)”|"(?P<c>.+?)"\s+and\s+"(?P<d>.+)")""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_TO_THE_END = re.compile(r"agreed text (?:first )?have after “(.+)”, up to the next full stop or semicolon")
_PLACE = re.compile(r"[^“]*“(.+?)”, what does the agreed text first have ")
_LABELS = re.compile(r" Leave out the numbering \[([^]]+)](?: and \[([^]]+)])?\.$")
_PASSAGES = re.compile(r"agreed text still have each of these passages\? First: “(.+?)”\. Second: “(.+)”\.")
_PAUSES = ",;: ،؛、，。"
_BOTH_DRAFTS = re.compile(r"""^[^"“]*\beach draft\b""", re.IGNORECASE)
_BANNER = re.compile(r"^===== Draft of turn \d+: .* =====$", re.MULTILINE)


class Quotes(NamedTuple):
    """The words just before and just after what a question asks for. With no `after`, it runs to the sentence's end."""

    before: str
    after: str


class Place(NamedTuple):
    """A clause, heading or row, named by its first words. It tells apart quotations that occur many times."""

    lead: str
    """Such as "Under the heading"."""
    words: str


def write_question(quotes: Quotes, place: Place | None = None, labels: Sequence[str] = ()) -> str:
    """The question about an edit's agreed words. `labels` are clause numbers that stand between the quotations."""
    opening = (
        f"{place.lead} “{place.words}”, what does the agreed text first have"
        if place
        else "What does the agreed text have"
    )
    where = (
        f"between “{quotes.before}” and “{quotes.after}”"
        if quotes.after
        else f"after “{quotes.before}”, up to the next full stop or semicolon"
    )
    left_out = f" Leave out the numbering {' and '.join(f'[{label}]' for label in labels)}." if labels else ""
    return f"{opening} {where}? Give just those words, or {NOTHING} if there are none.{left_out}"


def write_passages_question(first: str, second: str) -> str:
    """The question about which of two passages are in force. With one of each kind, an empty parse earns nothing."""
    return (
        f"Does the agreed text still have each of these passages? First: “{first}”. Second: “{second}”. "
        "Answer in the form: First: yes or no; second: yes or no"
    )


def write_presence(first: bool, second: bool) -> str:
    """The answer to a question about two passages."""
    return f"First: {'yes' if first else 'no'}; second: {'yes' if second else 'no'}"


def write_drafts_question(quotes: Quotes) -> str:
    """The question about what two drafts each have between the quotations."""
    return (
        f"In each draft, what does the agreed text have between “{quotes.before}” and “{quotes.after}”? "
        f"Give just those words, or {NOTHING} if there are none, in the form: {write_change('WORDS', 'WORDS')}"
    )


def asks_of_both_drafts(question: str) -> bool:
    return bool(_BOTH_DRAFTS.match(_single_spaced(question)))


def write_change(earlier: str, later: str) -> str:
    """The answer to a question about two drafts."""
    return f"Earlier: {phrase(earlier) or NOTHING}; later: {phrase(later) or NOTHING}"


def phrase(text: str) -> str:
    """The text without punctuation at either end, or a bracket opened before it. A reply may omit those."""
    bare = re.sub(rf"^(?:[{_PAUSES}]|\.(?!\d))+|[.{_PAUSES}]+$", "", text)
    return bare if "(" in bare else bare.removesuffix(")")


def read_question(question: str) -> Quotes | None:
    """The quotations of a question that asks for words. None if it has another form."""
    question = _single_spaced(question)
    if (found := _TO_THE_END.search(question)) and letters(found[1]):
        return Quotes(found[1], "")
    found = _QUESTION.search(question)
    if not found:
        return None
    quotes = Quotes(found["a"] or found["c"], found["b"] or found["d"])
    return quotes if all(map(letters, quotes)) else None


def read_place(question: str) -> str:
    """The first words of the clause that a question names. Empty if it names none."""
    found = _PLACE.match(_single_spaced(question))
    return found[1] if found else ""


def read_labels(question: str) -> list[str]:
    """The clause numbers that a question says to leave out of its answer."""
    found = _LABELS.search(_single_spaced(question))
    return [label for label in found.groups() if label] if found else []


def read_passages(question: str) -> tuple[str, str] | None:
    """The two passages that a question asks about. None if it has another form."""
    found = _PASSAGES.search(_single_spaced(question))
    return (found[1], found[2]) if found and all(map(letters, found.groups())) else None


def is_quoted(question: str) -> bool:
    """Whether the `literal` reader can answer a question."""
    return bool(read_passages(question) or read_question(question))


def draft_banner(turn: int, document_id: str) -> str:
    """The line that stands above each draft when a reader is shown several."""
    return f"===== Draft of turn {turn}: {document_id} ====="


def shown_drafts(shown_text: str) -> list[str]:
    """Splits what a reader is shown at its banners, oldest draft first."""
    return _BANNER.split(shown_text)[1:] or [shown_text]


def _single_spaced(question: str) -> str:
    """The question without the no-break spaces, line breaks and direction marks of pasted or wrapped text."""
    return " ".join(visible(question).split())
