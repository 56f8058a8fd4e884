"""Writes a gate's report as JUnit XML, in the dialect that GitLab and the usual GitHub actions read."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from parsefleet_scorer.render.page import Test, printable


def as_junit(tests: Sequence[Test]) -> str:
    """Writes a test suite for each group. It holds no time or host, so the same tests give the same text."""
    root = Element("testsuites", {"name": "parsefleet", **_counts(tests)})
    for group in dict.fromkeys(test.group for test in tests):
        own = [test for test in tests if test.group == group]
        suite = SubElement(root, "testsuite", {"name": _line(group), **_counts(own)})
        for test in own:
            case = SubElement(suite, "testcase", classname=_line(group), name=_line(test.name), time="0")
            # GitLab shows only an element's text, and others lead with its message.
            text = "\n".join(map(_line, filter(None, [test.message, *test.details])))
            if test.outcome != "passed":
                SubElement(case, test.outcome, message=_line(test.message), type="gate").text = text
            elif text:
                SubElement(case, "system-out").text = text
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _counts(tests: Sequence[Test]) -> dict[str, str]:
    outcomes = Counter(test.outcome for test in tests)
    counts = {
        "tests": len(tests),
        "failures": outcomes["failure"],
        "errors": outcomes["error"],
        "skipped": 0,
        "time": 0,
    }
    return {name: str(number) for name, number in counts.items()}


def _line(text: str) -> str:
    """Replaces the characters that XML cannot hold, even as references.

    GitLab and Jenkins take `[[ATTACHMENT|PATH]]` for a file to show, which a document must not choose.
    """
    line = re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", printable([text])[0])
    return line.replace("[[ATTACHMENT|", "[[ATTACHMENT |")
