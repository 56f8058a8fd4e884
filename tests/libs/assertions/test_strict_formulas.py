import json

import pytest

from parsefleet_suites.assertions.strict.formulas import contains_formula, find_formula
from tests.support.needs import need_data

SAME = [
    ("x^2", "x^{2}"),
    ("x^2", "x²"),
    ("x^2", "x<sup>2</sup>"),
    ("x_i^2", "x^2_i"),
    ("x_i^2", "{x_i}^2"),
    ("x^2y", "x^{2} y"),
    (r"\frac12", r"\dfrac{1}{2}"),
    (r"\frac{a}{b}", r"{a \over b}"),
    (r"a \le b", r"a\leq b"),
    (r"a \leqslant b", "a ≤ b"),
    (r"a \neq b", r"a \not= b"),
    ("a<b", "a &lt; b"),
    (r"\left( a \right)^2", r"\bigl(a\bigr)^{2}"),
    (r"\int f\,dx", r"\displaystyle\int\limits f \; \mathrm{d}x"),
    (r"\operatorname{sin} x", r"\sin x"),
    (r"\operatorname*{l i m}_{n}", r"\lim_n"),
    (r"\text{Ann}_R", r"\mathrm{Ann}_{R}"),
    (r"\alpha - \beta \to \infty", "α − β → ∞"),
    (r"x \in \mathbb{R}", "x ∈ ℝ"),
    (r"\mathbf{AB}", r"{\bf A}\boldsymbol B"),
    ("g'", r"g^{\prime}"),
    ("g''^2", r"g^{\prime\prime 2}"),
    (r"90^\circ", "90°"),
    (r"\{a\}", r"\left\lbrace a \right\rbrace"),
    (r"\|a\|", r"\lVert a \rVert"),
    (r"a \cdots b", r"a \ldots b"),
    ("v=340t", "v = 3 4 0 t"),
    ("a=b", r"\begin{aligned} a &= b \tag{1} \end{aligned}"),
    (r"\begin{pmatrix}a&b\\c&d\end{pmatrix}", r"\left(\begin{array}{cc}a & b \\ c & d \\ \end{array}\right)"),
]
DIFFERENT = [
    ("v=340t", "v=999t"),
    ("v=34", "v=340"),
    ("x=3", "x=3.5"),
    ("x=1", "x=1 2"),
    (r"a\rightarrow b", r"a\leftarrow b"),
    ("x^{2y}", "x^2y"),
    ("x^2", "x^{23}"),
    ("x^{23}", "x^23"),
    ("x^2", "x_2"),
    ("x^2", "x2"),
    ("a+b", "a+b^2"),
    ("E=mc^2", "e=mc^2"),
    (r"\frac{a}{b}", r"\frac{b}{a}"),
    (r"\frac{ab}{c}", r"\frac{a}{bc}"),
    (r"\sqrt{a+b}", r"\sqrt{a}+b"),
    (r"\sqrt[3]{x}", r"\sqrt{x}"),
    (r"\hat{x}+1", r"\bar{x}+1"),
    (r"\sin x", r"\arcsin x"),
    (r"x\in\mathbb{R}", r"x\in R"),
    ("a", r"\frac{\alpha}{2}"),
    (r"\{a\}", "{a}"),
    (r"\begin{matrix}a&b\\c&d\end{matrix}", r"\begin{matrix}a&b&c&d\end{matrix}"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_spelling_is_forgiven(one, other):
    assert contains_formula(f"So ${one}$ holds.", other)
    assert contains_formula(f"\\[ {other} \\]", one)
    assert contains_formula(other, one)


@pytest.mark.parametrize(("latex", "output"), DIFFERENT)
def test_other_maths_differs(latex, output):
    assert not contains_formula(f"${output}$", latex)


@pytest.mark.parametrize(
    "markdown", [r"$\frac{x^2}{2}$", "x$^2$", "**x²**", "$5 and {\n\n$x^2$", r"$x^2$, $\{1\}$", "$x^2$¹", "$x^2$ 3"]
)
def test_a_formula_is_found_wherever_it_stands(markdown):
    assert contains_formula(markdown, "x^2")


def test_a_number_ends_with_its_formula():
    assert find_formula("Intro\n\n$x=1$ 2 more\n\nEnd", "x=1") == "$x=1$ 2 more"
    assert not contains_formula("$x=1$ 2 more", "x=12")


def test_a_formula_that_shows_nothing_is_nowhere():
    assert not contains_formula(r"$\, a$", r"\,")


@pytest.mark.parametrize("piece", ["{", r"\frac", "^", "x^{", r"\bf ", r"\over ", r"\begin{array}", r"\sqrt[", "'"])
def test_deep_nesting_is_borne(piece):
    assert contains_formula(piece * 3000 + "\n\n$a+b$", "a+b")


def test_real_formulas_are_found_in_real_outputs():
    sample = need_data("olmocr-sample")
    tests = [json.loads(line) for line in (sample / "dataset.jsonl").read_text().splitlines() if '"math"' in line]
    assert len(tests) == 12
    for test in tests:
        output = sample / "olmocr_pipeline" / f"{test['pdf'].removesuffix('.pdf')}_pg1_repeat1.md"
        # One output lost the equation, and the other has a plain I for a calligraphic one.
        is_there = test["id"] not in ("mathfuncs_06", "math_2503_04086_00")
        assert contains_formula(output.read_text(), test["math"]) == is_there, test["id"]
