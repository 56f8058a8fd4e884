"""What a model reader is told. Like upstream's, it names no strike dialect and does not say what a strike means."""

from parsefleet.model.wire import Prompt, Shared

SYSTEM = (
    "You will be given the text of a contract, followed by a question about it. Rely on that text and on nothing "
    "else. The text might carry editing marks. Answer in one brief sentence."
)
DIVIDER = "\n\n----- END OF THE CONTRACT TEXT -----\n\nQuestion: "
REMINDER = "\n\nBe brief. Where it helps, cite the wording that is in force."

TEXTS = {"system": SYSTEM, "divider": DIVIDER, "reminder": REMINDER}


def reader_prompt(shown: Shared, question: str) -> Prompt:
    return Prompt(system=SYSTEM, shared=shown, own=DIVIDER + question + REMINDER)
