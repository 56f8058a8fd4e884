"""The worked examples of upstream's rules. A fault's verdict is reversed by strict scoring, and no other is."""

import contextlib

import pytest

from parsefleet_suites.assertions.checks import Element, Transcript
from parsefleet_suites.assertions.docfail.rules import RULES
from tests.support.docfail_checks import check, pipe_table, verdict

PASS, FAIL, WRONG_PASS, WRONG_FAIL = (True, True), (False, False), (True, False), (False, True)

T = pipe_table(["项目", "金额"], ["租金", "1,200"])
R = '<table><tr><td rowspan="2">华东</td><td>上海</td></tr><tr><td>杭州</td></tr></table>'
C = '<table><tr><td colspan="2">收入</td><td>备注</td></tr><tr><td>1</td><td>2</td><td>3</td></tr></table>'
ORDER = {"before": "摘要", "after": "结论"}
SHAPE = {"row_count": 2, "col_count": 2}
CAPTION = {"anchor": "图1", "caption": "系统架构"}
LOOP = {"n": 2, "max_repeats": 2}

EXAMPLES = [
    ("text_presence", {"text": "合同编号:AB-12"}, "**合同编号：**ａｂ－１２", PASS),
    ("text_presence", {"text": "营业收入"}, "营 业\n收 入", PASS),
    ("text_presence", {"text": "2025年"}, "2025 年", WRONG_FAIL),
    ("text_presence", {"text": "3~5天"}, "35天", WRONG_PASS),
    ("text_absence", {"text": "内部资料"}, "*内部资料*", FAIL),
    ("text_absence", {"text": "内部资料"}, "内 部 资 料", WRONG_PASS),
    ("regex_match", {"pattern": r"^total\b"}, "x\nTotal 7", PASS),
    ("regex_match", {"pattern": r"9\.5%"}, "增长9.5％", FAIL),
    ("regex_absence", {"pattern": r"第\s*3\s*页"}, "正文\n第 3 页", FAIL),
    ("regex_absence", {"pattern": r"第\s*3\s*页"}, "", WRONG_PASS),
    ("reading_order", ORDER, "摘要 结论", PASS),
    ("reading_order", ORDER, "结论 摘要 结论", FAIL),
    ("reading_order", ORDER, "摘 要 结论", WRONG_FAIL),
    ("table_cell_exists", {"text": "1,200"}, T, PASS),
    ("table_cell_exists", {"text": "200"}, T, WRONG_PASS),
    ("table_cell_exists", {"text": "1,200"}, "租金 1,200", FAIL),
    ("table_cell_exists", {"text": "上海"}, R, WRONG_FAIL),
    ("table_shape", SHAPE, T, PASS),
    ("table_shape", SHAPE, R, PASS),
    ("table_shape", SHAPE, C, FAIL),
    ("table_grid_cell", {"row": 1, "col": 1, "expected": "1,200"}, T, PASS),
    ("table_grid_cell", {"row": 0, "col": 1, "expected": "1,200"}, T, FAIL),
    ("table_grid_cell", {"row": 1, "col": 0, "expected": "华东"}, R, PASS),
    ("table_grid_cell", {"row": 0, "col": 2, "expected": "备注"}, C, WRONG_FAIL),
    ("table_grid_cell", {"row": 0, "col": 1, "expected": "备注"}, C, WRONG_PASS),
    ("formula_contains", {"latex": r"\frac{a}{b}"}, r"$\left( \frac {a} {b} \right)$", PASS),
    ("formula_contains", {"latex": "E=mc^2"}, "$e=mc^2$", FAIL),
    ("formula_contains", {"latex": "x^2"}, "$x^{2}$", WRONG_FAIL),
    ("formula_contains", {"latex": r"a\rightarrow b"}, r"$a \leftarrow b$", WRONG_PASS),
    ("formula_visual", {"latex": "x^2"}, "$x^{2}$", PASS),
    ("formula_visual", {"latex": "a+b=c"}, "$a-b=c$", FAIL),
    ("formula_visual", {"latex": "v=340t"}, "$v=999t$", WRONG_PASS),
    ("formula_visual", {"latex": r"E=\frac{1}{2}mv^2"}, r"$E=\frac{1}{3}mv^2$", WRONG_PASS),
    ("formula_visual", {"latex": "x^2"}, r"$x^2$, $\{1\}$", WRONG_FAIL),
    ("element_grounded", {"text": "合计"}, Element("合计 88", (0, 0, 1, 1)), PASS),
    ("element_grounded", {"text": "合计"}, Element("合计 88", None), FAIL),
    ("element_grounded", {"text": "合计"}, Element("合计 88", (0, 0, 9, 4)), PASS),
    ("caption_binding", CAPTION, "图1\n\n\n系统架构", PASS),
    ("caption_binding", CAPTION, "图1\n\n\n\n系统架构", FAIL),
    ("caption_binding", CAPTION, "图12 系统架构", WRONG_PASS),
    ("cjk_spacing", {"text": "风险提示"}, "风险提示", PASS),
    ("cjk_spacing", {"text": "风险提示"}, "风 险 提 示", FAIL),
    ("cjk_spacing", {"text": "风险提示"}, "风险 提示", WRONG_PASS),
    ("cjk_spacing", {"text": "API"}, "API", WRONG_FAIL),
    ("no_page_number", {"page": 7}, "正文\n 7 \n", FAIL),
    ("no_page_number", {"page": 7}, "共7项", PASS),
    ("no_page_number", {"page": 7}, "- 7 -", WRONG_PASS),
    ("no_repeated_ngram_tail", LOOP, "好 a b a b a b", FAIL),
    ("no_repeated_ngram_tail", LOOP, "好 a b a b", PASS),
    ("no_repeated_ngram_tail", LOOP, "a b c " * 50, WRONG_PASS),
    ("no_repeated_ngram_tail", LOOP, "谢谢" * 500, WRONG_PASS),
    # Our own types.
    ("words_in_row", {"text": "the Example, here"}, "*The* exam-\nple here", PASS),
    ("words_in_row", {"text": "fell by 5"}, "fell by -5", FAIL),
    ("words_in_row", {"text": "xample is here", "holds": False}, "example is here", PASS),
    ("words_in_row", {"text": "a b c", "holds": False}, "a b c", FAIL),
    ("words_in_row", {"text": "a b c", "holds": False}, "<!-- image -->", FAIL),
    ("table_neighbours", {"first": "华东", "second": "杭州", "direction": "right"}, R, PASS),
    ("table_neighbours", {"first": "项目", "second": "租金", "direction": "below"}, T, PASS),
    ("table_neighbours", {"first": "项目", "second": "租金", "direction": "right"}, T, FAIL),
    ("table_neighbours", {"first": "1", "second": "3", "direction": "right", "holds": False}, C, PASS),
    ("heading", {"text": "2 Terms"}, "<h3>2. Terms</h3>", PASS),
    ("heading", {"text": "Terms"}, "# Terms of sale", FAIL),
    ("struck_text", {"text": "thirty long days"}, "in ~~thirty~~ <del>long days</del> or", PASS),
    ("struck_text", {"text": "thirty"}, "in thirty days", FAIL),
]


@pytest.fixture(scope="module")
def checkers():
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(RULES.checker(is_strict)) for is_strict in (False, True)]


@pytest.mark.parametrize(("check_type", "params", "output", "expected"), EXAMPLES, ids=lambda value: str(value)[:24])
def test_worked_example(checkers, check_type, params, output, expected):
    transcript = Transcript(output) if isinstance(output, str) else Transcript("", (output,))
    assert tuple(checker(check(check_type, params), transcript).passed for checker in checkers) == expected


def test_the_examples_cover_every_type():
    assert {example[0] for example in EXAMPLES} == set(RULES.types)
    assert len(RULES.types) == 15 + 4


@pytest.mark.parametrize(
    ("latex", "output", "share"),
    [("a+b=c", "$a-b=c$", 0.8), (r"E=\frac{1}{2}mv^2", r"$E=\frac{1}{3}mv^2$", 8 / 9), ("a+b", "a+", 0)],
)
def test_visual_similarity(latex, output, share):
    assert verdict(False, "formula_visual", {"latex": latex}, output).evidence["similarity"] == share


@pytest.mark.parametrize(
    ("row", "col", "expected", "output", "passed"),
    [
        (1, 1, "1,200", f"{T}\n\n{R}", False),
        (1, 1, "1,200", f"{T}\n\n{R.removesuffix('</table>')}", True),
        (0, 0, "华东", R.replace('"2"', '"two"'), False),
        (0, 0, "ab", "<table><tr><td>a<br>b</td></tr></table>", True),
        (0, 0, "a<b", "<table><tr><td>a&lt;<table><tr><td>b</td></tr></table></td></tr></table>", True),
        (1, 1, "b", "<table><tr><td>a</td><td rowspan=2>b</td></tr><tr><td>c</td></tr></table>", False),
        (0, 1, "b", r"| a \| b |", True),
        (0, 0, "b", "|| b |", True),
        (1, 0, "c", "| a | b |\n| - | |\n| c |", True),
    ],
)
def test_upstream_s_faults_in_reading_tables_are_kept(row, col, expected, output, passed):
    assert verdict(False, "table_grid_cell", {"row": row, "col": col, "expected": expected}, output).passed is passed


def test_order_s_evidence_has_both_indexes():
    evidence = verdict(False, "reading_order", ORDER, "见结论").evidence
    assert (evidence["before_index"], evidence["after_index"]) == (-1, 1)
