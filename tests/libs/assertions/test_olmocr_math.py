import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from parsefleet.errors import InputError, UnavailableError
from parsefleet.printing import katex
from parsefleet.processes import chromium
from parsefleet_suites.assertions.checks import Transcript
from parsefleet_suites.assertions.olmocr.rendering import Rendering
from parsefleet_suites.assertions.olmocr.rules import RULES
from tests.support.needs import need_katex
from tests.support.olmocr_checks import FOLDERS, check, sample_verdicts, verdict

CASES = [
    ("x^2", "$x^2$", True),
    ("x^2", r"\( x^{2} \)", True),
    ("a+b", r"\[ y = a + b + c \]", True),
    (r"\frac{a}{b}", r"$$\dfrac a b$$", True),
    ("x^2", "x^2", False),
    ("x^2", "$x_2$", True),  # A fault of the rule: neither glyph is within 5 pixels of the other's row or column.
    ("x^2", "$x^3$", False),
    ("a-b", "$b-a$", False),
    ("a+a", "$a+b$", False),
    (r"\frac{a}{b}", r"$\frac{b}{a}$", False),
    ("x^2", r"$\nonsense x^2$", False),
    ("x^2", r"$\def\a#1{\a{#1#1}}\a{x}$", False),
    ("x^2", "$" + r"\sqrt{" * 300 + "y" + "}" * 300 + "$", False),
    (r"\nonsense", r"$\nonsense$", None),
]


@pytest.fixture(scope="module")
def rendered():
    """One browser for all, on a worker thread as in the scorer."""
    need_katex()

    def carry_out():
        with RULES.checker(False) as checker:
            cases = [checker(check("math", math=math), Transcript(markdown)) for math, markdown, _ in CASES]
            without_dollars = checker(check("math", math="x", ignore_dollar_delimited=True), Transcript("$x$"))
            return cases, without_dollars, [sample_verdicts(checker, folder, math=True) for folder in FOLDERS]

    with ThreadPoolExecutor(1) as worker:
        return worker.submit(carry_out).result()


def test_formulas_match_as_they_are_rendered(rendered):
    cases, without_dollars, samples = rendered
    assert [each.passed for each in cases] == [passed for *_, passed in CASES]
    assert cases[1].found == r"\( x^{2} \)"
    assert without_dollars.passed is False
    assert [sum(each.passed for each in verdicts.values()) for verdicts in samples] == [11, 0, 5]


def test_the_version_is_read_from_the_files():
    need_katex()
    assert re.fullmatch(r"\d+\.\d+\.\d+", katex.version())


def test_without_katex_not_even_an_exact_match_is_run(monkeypatch):
    monkeypatch.setenv("PARSEFLEET_KATEX", "off")
    result = verdict("$x$", "math", math="x")
    assert result.passed is None
    assert result.message.startswith("Not run: PARSEFLEET_KATEX is off")


def test_a_missing_browser_is_named_with_its_fix(monkeypatch):
    monkeypatch.setattr(chromium, "find_chromium", lambda: None)
    assert "apt-get install chromium" in katex.missing()


def test_a_wrong_folder_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PARSEFLEET_KATEX", str(tmp_path))
    assert verdict("Rent", "present", text="Rent").passed
    with pytest.raises(InputError, match="PARSEFLEET_KATEX names no folder with"):
        verdict("$x$", "math", math="x")


def test_a_browser_that_does_not_start_is_an_error(monkeypatch):
    need_katex()
    monkeypatch.setattr(chromium, "find_chromium", lambda: "/bin/false")
    with pytest.raises(UnavailableError, match="Chromium did not start"):
        verdict("$x$", "math", math="x")


def test_a_browser_that_dies_is_an_error():
    need_katex()
    with contextlib.ExitStack() as stack:
        renderer = katex.Browser(stack)
        renderer._page.context.browser.close()
        with pytest.raises(UnavailableError, match="Chromium stopped"):
            renderer.render(["x"])


def test_a_hopeless_search_ends():
    def pairs(count, singles):
        """Rows of `xx` and of `x`, none above another."""
        centres = [[50.0 * row + 10 * side, 50.0 * row] for row in range(count + singles) for side in range(2)]
        centres = centres[: 2 * count] + centres[2 * count :: 2]
        return Rendering(f"<{count}>", ["x"] * len(centres), centres)

    assert pairs(15, 2).shows(pairs(14, 4))
    assert not pairs(14, 4).shows(pairs(15, 0))
