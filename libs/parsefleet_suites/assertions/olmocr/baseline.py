"""The test `baseline`: a page has text, does not end in a loop, and holds no stray characters. Or it is blank."""

import re

from parsefleet_suites.assertions.checks import Transcript, Verdict
from parsefleet_suites.assertions.olmocr.params import Baseline
from parsefleet_suites.assertions.olmocr.text import quoted

_CJK = "\u4e00-\u9fff\u3040-\u30ff"
_EMOJI = "\U0001f1e0-\U0001f1ff\U0001f300-\U0001f64f\U0001f680-\U0001f6ff"
_LONGEST_BLOCK = 5
_SHOWN = 200


def baseline(test: Baseline, transcript: Transcript) -> Verdict:
    markdown = transcript.markdown
    if test.max_length is not None:
        return _blank(markdown, test.max_length, test.max_length_skips_image_alt_tags)
    if not any(map(str.isalnum, markdown)):
        return Verdict(False, "The output has no letter or digit.")
    if block := _closing_loop(markdown, test.max_repeats):
        return Verdict(False, f"The output ends in a loop of {quoted(block)}.", found=markdown[-_SHOWN:])
    if test.check_disallowed_characters and (stray := re.search(f"[{_CJK}{_EMOJI}]+", markdown)):
        return Verdict(False, f"The output has characters that are not allowed: {quoted(stray[0])}.", found=stray[0])
    return Verdict(True, "The output has text, with no loop or stray characters.")


def _blank(markdown: str, most: int, skips_images: bool) -> Verdict:
    text = re.sub(r"!\[.*?\]\(.*?\)", "", markdown) if skips_images else markdown
    count = sum(map(str.isalnum, text))
    message = f"The output has {count} letters and digits, and this page may have {most}."
    return Verdict(count <= most, message, found=markdown.strip()[:_SHOWN])


def _closing_loop(markdown: str, max_repeats: int) -> str:
    text = re.sub(r"\s+", " ", markdown)
    sizes = range(1, min(_LONGEST_BLOCK, len(text) // (max_repeats + 1)) + 1)
    return next((text[-size:] for size in sizes if text.endswith(text[-size:] * (max_repeats + 1))), "")
