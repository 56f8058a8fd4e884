"""The verdicts that both scorings reach in the same way, once each has found the texts by its own rules."""

from bisect import bisect_left

from parsefleet_suites.assertions.checks import Element, Verdict
from parsefleet_suites.assertions.docfail.output import Output

_SHOWN_TAIL = 300
_KEPT_MATCHES = 3


def presence(output: Output, text: str, is_there: bool, is_wanted: bool) -> Verdict:
    if not is_there:
        return Verdict(not is_wanted, "The text is missing." if is_wanted else "The text is absent.", {"text": text})
    message = "The text is there." if is_wanted else "The text should have been left out."
    return Verdict(is_wanted, message, {"text": text}, output.passage_with(text))


def order(output: Output, before: str, after: str, before_index: int, after_index: int) -> Verdict:
    evidence = {"before": before, "after": after, "before_index": before_index, "after_index": after_index}
    if before_index < 0 and after_index < 0:
        return Verdict(False, "Both texts are missing.", evidence)
    if before_index < 0:
        return Verdict(False, "The text that should come first is missing.", evidence, output.passage_with(after))
    if after_index < 0:
        return Verdict(False, "The text that should come second is missing.", evidence, output.passage_with(before))
    if before_index < after_index:
        return Verdict(True, "The texts are in order.", evidence, output.passage_with(before))
    return Verdict(False, "The texts are in the wrong order.", evidence, output.passage_with(after))


def binding(output: Output, anchors: list[int], captions: list[int], max_lines: int) -> Verdict:
    """`anchors` and `captions` are the numbers of their lines, in order."""
    if not captions:
        return Verdict(False, "No line holds the caption.")
    if not anchors:
        return Verdict(False, "No line holds the caption's anchor.", found=output.lines[captions[0]].strip())
    distance, anchor, caption = min(
        (abs(anchor - caption), anchor, caption)
        for caption in captions
        for place in [bisect_left(anchors, caption)]
        for anchor in anchors[max(place - 1, 0) : place + 1]
    )
    evidence = {"distance": distance, "max_lines": max_lines}
    if distance <= max_lines:
        return Verdict(True, "The caption is by its anchor.", evidence, output.between(anchor, caption))
    message = f"The caption is {distance} lines from its anchor, and the most allowed is {max_lines}."
    return Verdict(False, message, evidence, output.lines[caption].strip())


def spacing(text: str, is_there: bool, is_spaced: bool, found: str) -> Verdict:
    if not is_there:
        return Verdict(False, "The text is missing.", {"text": text})
    message = "The text has spaces between its characters." if is_spaced else "The text has no stray spaces."
    return Verdict(not is_spaced, message, {"text": text}, found)


def page_number(page: str, line: str | None) -> Verdict:
    if line is None:
        return Verdict(True, "The page number was left out.", {"page": page})
    return Verdict(False, "The page number was left in.", {"page": page}, line.strip())


def loop(output: Output, is_looping: bool) -> Verdict:
    if is_looping:
        return Verdict(False, "The output ends in a loop.", found=output.markdown.rstrip()[-_SHOWN_TAIL:])
    return Verdict(True, "The output does not end in a loop.")


def no_table(index: int | None, count: int) -> Verdict:
    message = f"The output has no table at index {index}." if count else "The output has no table."
    return Verdict(False, message, {"tables_found": count})


def shape(passed: bool, rows: int, columns: int, source: str) -> Verdict:
    message = "The table has the right shape." if passed else f"The table's shape is {rows} by {columns}."
    return Verdict(passed, message, {"row_count": rows, "col_count": columns}, source)


def outside_table(rows: int, columns: int, source: str) -> Verdict:
    message = f"The table has no such cell: its shape is {rows} by {columns}."
    return Verdict(False, message, {"row_count": rows, "col_count": columns}, source)


def grid_cell(passed: bool, expected: str, actual: str, row_source: str) -> Verdict:
    message = "The cell holds the text." if passed else "The cell holds other text." if actual else "The cell is empty."
    return Verdict(passed, message, {"expected": expected, "actual": actual}, row_source)


def grounding(output: Output, text: str, holders: list[Element], grounded: list[Element]) -> Verdict:
    boxed = [element for element in holders if element.box]
    matches = [{"text": element.text, "bbox": list(element.box or ())} for element in grounded[:_KEPT_MATCHES]]
    if grounded:
        message = "An element holds the text, and has a box."
    elif boxed:
        message = "The box of the element that holds the text is elsewhere, or far too large or small."
    elif holders:
        message = "The element that holds the text has no valid box."
    else:
        message = "No element holds the text." if output.elements else "The output has no elements."
    return Verdict(bool(grounded), message, {"text": text, "matches": matches}, output.passage_with(text))
