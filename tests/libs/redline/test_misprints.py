"""A passage that the PDF misprints costs only itself, and no parser is charged or credited for it."""

import pytest

from parsefleet.errors import DocumentError
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.questions import make_questions
from parsefleet_suites.redline.forge.redline import paragraphs
from parsefleet_suites.redline.strikes import StrikeCounts, measure
from tests.support import word
from tests.support.word import printout_of, quoter_of

PAYMENT = "The Customer shall pay within {--30--}{++45++} days of each invoice."
NOTICE = "Either party may end this Agreement on {--30--}{++60++} days of written notice."
BOTH = f"{PAYMENT}\n\n{NOTICE}"


@pytest.fixture
def redline_of(tmp_path):
    return lambda source: word.redline_of(word.write_docx(tmp_path / "a.docx", source))


def left_out(checked):
    return [number for number, one in enumerate(paragraphs(checked.redline.blocks)) if one.left_out]


@pytest.mark.parametrize(
    "misprint",
    [
        "The Customer shall pay within 3045 days of each invoice.",
        "The Customer {--shall--} pay within {--30--}45 days of each invoice.",
        "{--The--} Customer shall pay within {--30--}45 days of each invoice.",
        "The Customer shall pay within {--304--}5 days of each invoice.",
        "The Customer shall pay within 3{--04--}5 days of each invoice.",
        "The Customer shall pay within {--03--} 45 days of each invoice.",
        "The Customer shall pay",
    ],
)
def test_a_misprinted_paragraph_is_left_out_and_the_rest_is_kept(redline_of, misprint):
    printed = redline_of(f"{misprint}\n\n{NOTICE}")
    printout = printout_of(printed)
    checked = printout.check(redline_of(BOTH))
    assert (left_out(checked), checked.struck_words) == ([0], 1)
    (question,) = make_questions(quoter_of(checked.redline, printout), 20)
    assert "60" in question.keys.answer
    # One parser reads what is printed, and another what was meant.
    parses = [write_view(redline, "oracle") for redline in (printed, redline_of(BOTH))]
    assert measure(parses, write_view(checked.redline, "oracle")) == ([StrikeCounts(1, 1, 1)] * 2, 1)


def test_a_left_out_passage_excuses_nothing_beside_it(redline_of):
    checked = printout_of(redline_of(BOTH.replace("{--30--}", "30", 1))).check(redline_of(BOTH))
    payment = "The Customer shall pay within ~~30~~45 days of each invoice."
    notice = "Either party may end this Agreement on ~~30~~60 days of written notice."
    parses = {
        f"{payment}\n\n{notice.replace('~~', '')}": StrikeCounts(0, 0, 1),
        f"{payment}\n\n{notice.replace('party', '~~party~~')}": StrikeCounts(1, 2, 1),
        f"{payment}\n\n{notice} ~~invented~~": StrikeCounts(1, 2, 1),
        f"{payment.replace('~~30~~', '~~3O x~~')}\n\n{notice}": StrikeCounts(1, 1, 1),
        f"{notice}\n\n{payment}": StrikeCounts(1, 1, 1),
    }
    assert measure(list(parses), write_view(checked.redline, "oracle"))[0] == list(parses.values())
    assert "<!--" not in write_view(checked.redline, "blind")


def test_words_that_only_the_pdf_strikes_may_be_struck_once(redline_of):
    checked = printout_of(redline_of(f"{PAYMENT}\n\n{{--Void--}}\n\n{NOTICE}")).check(redline_of(BOTH))
    assert (left_out(checked), checked.redline.stray_strikes) == ([], ["void"])
    true = write_view(redline_of(BOTH), "oracle")
    counts, _ = measure([true + " ~~Void~~" * times for times in range(3)], write_view(checked.redline, "oracle"))
    assert [count.marked for count in counts] == [2, 2, 3]


def test_in_repeated_text_just_the_misprinted_copy_is_left_out(redline_of):
    clauses = [PAYMENT] * 40
    printed = [*clauses[:17], PAYMENT.replace("{--30--}", "30"), "Page 2", *clauses[18:]]
    assert left_out(printout_of(redline_of("\n\n".join(printed))).check(redline_of("\n\n".join(clauses)))) == [17]


def test_strikes_on_the_wrong_copy_of_a_moved_clause_are_caught(redline_of):
    moved = "The Supplier keeps all rights in the Software and its updates."
    meant, printed = f"{{<<{moved}<<}}\n\n{PAYMENT}\n\n{moved}", f"{moved}\n\n{PAYMENT}\n\n{{--{moved}--}}"
    assert left_out(printout_of(redline_of(printed)).check(redline_of(meant))) == [0, 2]


def test_another_order_and_a_split_word_are_no_misprints(redline_of):
    meant = f"{PAYMENT}\n\n|Fee|{{--90--}}|\n|Cap|90 {{--indemnity--}}|\n\n{NOTICE}"
    printed = f"{NOTICE}\n\n{PAYMENT}\n\nCap 90 {{--indem---}}\n\n{{--nity--}}\n\nFee {{--90--}}"
    assert printout_of(redline_of(printed)).check(redline_of(meant)).faults == 0


def test_a_print_with_no_true_strike_is_refused(redline_of):
    with pytest.raises(DocumentError, match="misprinted the passages that hold 2 of its 2 removed words"):
        printout_of(redline_of(BOTH.replace("{--30--}", "30"))).check(redline_of(BOTH))
