"""What forge asks about, and how it points to it. No file is printed here."""

import difflib
import re
from collections import Counter

import pytest

from parsefleet.text.markup import live_text, read_spans
from parsefleet.text.quoted_questions import is_quoted
from parsefleet.text.token_rule import better_bucket
from parsefleet_reader.literal import LiteralReader
from parsefleet_suites.redline.dataset import QuestionRow
from parsefleet_suites.redline.forge import questions as asking
from parsefleet_suites.redline.forge.output import write_view
from parsefleet_suites.redline.forge.redline import paragraphs
from parsefleet_suites.redline.passages import PassageFinder
from tests.support import word

LABEL = re.compile(r"^(?:Article [IVX]+|\d+\.\d+|\([a-z]\)) ", re.MULTILINE)


@pytest.fixture
def redline_of(tmp_path):
    def read(source=None, xml=None, parts=None):
        return word.redline_of(word.write_docx(tmp_path / "a.docx", source, xml=xml, parts=parts or word.NUMBERING))

    return read


def row_of(question):
    keys = question.keys
    lists = {"match_correct": keys.correct, "match_stale": keys.stale, "match_fused": keys.fused}
    return QuestionRow(id="q", question=question.text, answer=keys.answer, documents=["a"], pdf=["a.pdf"], **lists)


def asked(redline, most=20, printout=None):
    """The questions, each checked: faithful parses get it right, and one without strikes or without text does not."""
    questions = asking.make_questions(word.quoter_of(redline, printout), most)
    oracle = write_view(redline, "oracle")
    accepted = live_text(oracle).replace("\n\n ", "\n\n")
    faithful = [oracle, LABEL.sub("7. ", accepted), LABEL.sub("", accepted)]
    for question in questions:
        assert is_quoted(question.text)
        key = row_of(question).answer_key()
        for text in [*faithful, write_view(redline, "blind"), ""]:
            answer = LiteralReader(text).answer(question.text)
            assert (better_bucket(key, answer) == "correct") == (text in faithful), (question.text, answer)
        passage, is_named = PassageFinder(read_spans(oracle)).passage_of(row_of(question))
        assert is_named
        assert passage.text
    return questions


@pytest.mark.parametrize(
    ("edit", "term"),
    [
        ("pay ${--1,000--}{++1,500++}", "amount"),
        ("pay {--one--}{++two++} million dollars", "amount"),
        ("pay {--$--}{++€++}500 and {--5--}{++6++} more", "amount"),
        ("zahlen {--1.000.000--}{++2.000.000++} €", "amount"),
        ("pay {--five--}{++six++} per cent", "percentage"),
        ("begin on 1 {--June--}{++July++} 2026", "date"),
        ("begin in {--May--}{++March++}", "date"),
        ("begin on {--01.02.2026--}{++01.03.2026++}", "date"),
        ("pay within 10 {--calendar--}{++business++} days", "period"),
        ("pay within {--thirteen--}{++thirty++} days", "period"),
        ("report {--monthly--}{++quarterly++}", "period"),
        ("obey the laws of {--Austria--}{++Australia++}", "governing_law"),
        ("use {--best--}{++reasonable++} efforts", "obligation"),
        ("grant an {--ir--}revocable right", "obligation"),
        ("grant an {--exclusive--}{++inclusive++} right", "obligation"),
        ("{--not--}{++now++} sell", "obligation"),
        ("die Räume {--nicht --}vermieten", "obligation"),
        ("pay the {--Licensor--}{++Licensee++}", "name"),
        ("pay {--Acme--}{++Bolt++} Ltd", "name"),
        ("let {--Buyer pay Seller--}{++Seller pay Buyer++}", "name"),
        ("pagar en 30 {--días--}{++semanas++}", "period"),
        ("платить {--10--}{++20++} дней", "period"),
        ("pagar en 30 {--cuotas--}{++plazos++}", "number"),
        ("y el arrendatario {--podrá--}{++deberá++} pagar", "obligation"),
        ("pay in {--Dollars--}{++Euros++}", "amount"),
        ("stop for {--30--}{++10++} or more consecutive days", "period"),
        ("be bound {--for a time--}{++in perpetuity++}", "period"),
        ("sue in the courts located in {--Albany--}{++Dover++}", "governing_law"),
        ("pay all {--undisputed --}sums", "obligation"),
        ("grant a {--non-assignable--}{++assignable++} right", "obligation"),
        ("pay Acme {--Holdings--}{++Retail Limited++}", "name"),
        ("state the {--No. of pipes--}{++length++}", "wording"),
        ("ask the Acme desk {--Acme --}for help", "wording"),
        ("seat {--40--}{++55++} users", "number"),
        ("оплатить {--расходы на хранение, перевозку, страхование и таможенное оформление товара --}сразу", "clause"),
        ("supply {--copper--}{++steel++} pipes", "wording"),
    ],
)
def test_a_term_that_matters_is_asked_about_and_named(redline_of, edit, term):
    (question,) = asked(redline_of(f"From today they shall {edit} under this very deal."))
    assert question.term == term


@pytest.mark.parametrize(
    "edit",
    [
        "{--have--}{++has++} paid",
        "{--recieve--}{++receive++} goods",
        "{--shal--}{++shall++} pay",
        "pay in 30 {--dyas--}{++days++}",
        "pay the {--Suplier--}{++Supplier++}",
        "pay {--a--}{++the++} fee",
        "pay the {--fee--}{++fees++}",
        "{--deliver--}{++delivered++} goods",
        "передать {--документация--}{++документацию++}",
        "{--will--}{++shall++} pay",
        "{--may not--}{++shall not++} sell",
        "pay {--prior to--}{++before++} delivery",
        "use reasonable {--endeavours--}{++efforts++}",
        "pay in {--30--}{++thirty (30)++} days",
        "pay {--5%--}{++five per cent++}",
        "pay ${--1000--}{++1,000.00++}",
        "supply goods, including{--, without limitation,--} pipes",
        "choose {--(b)--}{++(c)++} a refund",
        "obey Section {--4.2--}{++4.1++}",
        "obey Sections 4.2 and {--7--}{++8++}",
        "obey {--Schedule B--}{++Schedule C++}",
        "obey clause 7({--b--}{++c++})",
        "obey this {--Section--}{++Clause++}",
        "get written {--approval--}{++consent++}",
        "sell {--without--}{++with no++} warranty",
        "grant a {--non-exclusive--}{++nonexclusive++} right",
        "y el arrendatario {--debe--}{++deberá++} pagar",
        "Ziffer {--4.2.1--}{++4.3.1++} beachten",
        "Ziffer {--4.2--}{++4.3++} beachten",
    ],
)
def test_trivia_is_not(redline_of, edit):
    assert asked(redline_of(f"4.3 From today they {edit} under this very deal.")) == []


def test_other_wording_is_asked_about_only_for_want_of_terms(redline_of):
    other = "They supply {--copper--}{++steel++} pipes on time.\n\nThey paint them {--green--}{++black++} all over."
    terms = (
        "Pay ${--5--}{++6++} for each pipe.\n\nIt takes {--2--}{++3++} days to arrive.\n\nAdd {--8--}{++9++}% as tax."
    )
    assert [one.term for one in asked(redline_of(other))] == ["wording"]
    assert [one.term for one in asked(redline_of(f"{other}\n\n{terms}"))] == ["amount", "period", "percentage"]


SITE = (
    "The Contractor cleans the premises each night for a fee of ${{--{}--}}{{++{}++}} for each month in which it works."
    "\n\nThe Owner gives notice of {{--5--}}{{++9++}} days before it withholds any part of the fee for that month."
)


def test_repeated_text_is_asked_about_by_its_heading_and_no_pattern_swamps_the_rest(redline_of):
    redline = redline_of("\n\n".join(f"## Site {n} terms\n\n{SITE.format(100 + n, 500 + n)}" for n in range(60)))
    questions = asked(redline)
    assert Counter(one.term for one in questions) == {"amount": 3, "period": 1}
    assert sum(one.text.startswith("Under the heading “Site") for one in questions) >= 3
    assert questions[-1].position > len(write_view(redline, "blind")) / 2
    assert asked(redline) == questions
    assert len(asked(redline, most=2)) == 2


def test_a_repeated_passage_is_not_asked_about_where_a_page_header_breaks_it(redline_of):
    fee = "The fee for all of the work is ${--100--}{++200++} a month."
    source = "# North site\n\n{}\n\n# South site\n\n{}\n\n# West site\n\n{}"
    redline = redline_of(source.format(fee, fee, fee))
    broken = word.printout_of(redline_of(source.format(fee.replace("$", "Page 2 $"), fee, fee)))
    (question,) = asked(redline, printout=broken)
    assert "North" not in question.text


def test_clauses_that_differ_only_in_their_number_are_named_by_it(redline_of):
    clause = "The rate for the work is {} dollars an hour."
    xml = "".join(word.numbered(1, clause.format("{--80--}{++95++}" if n == 11 else 70)) for n in range(30))
    redline = redline_of(xml=xml)
    (question,) = asking.make_questions(word.quoter_of(redline), 20)
    assert question.text.startswith("In the clause that starts “1.12 The rate")
    assert LiteralReader(write_view(redline, "oracle")).answer(question.text) == "95"


def test_each_row_and_cell_of_a_table_is_its_own_question(redline_of):
    table = [
        "|Role|Rate|Notice|",
        "|Partner|${--900--}{++800++}|{--5--}{++8++} days|",
        "|Manager|$600|4 days|",
        "|{--Trainee--}|{--$200--}|{--2 days--}|",
        "|Analyst|{--$300--}|Upon request|",
    ]
    found = [(one.keys.answer, one.keys.stale) for one in asked(redline_of("\n".join(table)))]
    assert found == [("$800", ["$900"]), ("8", ["5"]), ("(nothing)", ["Trainee $200 2 days"]), ("(nothing)", ["$300"])]


@pytest.mark.parametrize(
    ("cell", "answer"),
    [
        ("{--85.00--}{++72.50++}", "72.50"),
        ("{--2--}{++5++} TB", "5"),
        ("{--1.5--}{++2.5++} FTE", "2.5"),
        ("{--5--}{++10++} Business Days", "10"),
        ("{--1--}{++15++} March", "15"),
    ],
)
def test_a_figure_that_opens_a_cell_is_not_taken_for_a_clauses_number(redline_of, cell, answer):
    (question,) = asked(redline_of(f"|Item|Agreed|Billing|\n|Hosting service|{cell}|Upon request|"))
    assert question.keys.answer == answer


def test_renumbered_rows_are_trivia_but_a_quantity_in_the_first_column_is_not(redline_of):
    rows = "|Line|Goods|\n|{}|Copper pipes|\n|{}|Steel valves|\n|{}|Brass taps|"
    assert asked(redline_of(rows.format(1, "{--3--}{++2++}", "{--4--}{++3++}"))) == []
    assert asked(redline_of(rows.format(1.1, "{--1.3--}{++1.2++}", "{--1.4--}{++1.3++}"))) == []
    assert [one.keys.answer for one in asked(redline_of(rows.format(10, "{--30--}{++25++}", 40)))] == ["25"]


def test_a_defined_terms_new_name_is_trivia_but_a_new_party_is_not(redline_of):
    name = "{--Recipient--}{++Receiving Party++}"
    assert asked(redline_of(f"“{name}” means whoever gets a secret.\n\nIt is for the {name} to keep it safe.")) == []
    party = "This deal is with {--Acme--}{++Bolt++} Ltd of the old harbour road (“{--Acme--}{++Bolt++}”) and no other."
    assert {one.term for one in asked(redline_of(party))} == {"name"}


def test_a_capital_in_a_numbered_title_makes_no_name(redline_of):
    source = "They read the Policy and the Rules today.\n\n1.1 {--Policy--}{++Rules++}\n\nThey keep it on file."
    assert [one.term for one in asked(redline_of(source))] == ["wording"]


def test_struck_cells_that_repeat_their_neighbour_are_asked_about(redline_of):
    (question,) = asked(redline_of("|1 2 3|{--2--}|{--3--}|\n|4|5|6|\n|7|8|9|"))
    assert (question.keys.answer, question.keys.stale) == ("(nothing)", ["2 3"])
    key = row_of(question).answer_key()
    assert better_bucket(key, "There is nothing after “1 2 3”.") == "correct"
    assert better_bucket(key, "After “1 2 3” it has 2 3.") == "stale"


def test_a_withdrawn_passages_key_keeps_its_paragraphs_apart(redline_of):
    withdrawn = (word.revision("ins", word.revision("del", word.run(text))) for text in ("Pay $5", "Ship at once"))
    xml = "".join(f"<w:p>{one}</w:p>" for one in withdrawn)
    (question,) = asked(redline_of(xml=word.paragraph("These are the terms.") + xml + word.paragraph("That is all.")))
    assert question.keys.stale == ["Pay $5 Ship at once"]


def test_a_partly_withdrawn_insertion_is_not_explained_as_a_replacement(redline_of):
    added = word.revision("ins", word.run("for 30 days") + word.revision("del", word.run(" or 500 hours")))
    (question,) = asked(redline_of(xml=f"<w:p>{word.run('They may stay ')}{added}{word.run(' at the site.')}</w:p>"))
    assert question.keys.detail == "The marked changes strike “or 500 hours” and leave “for 30 days”."


@pytest.mark.parametrize("rest", [" The cap is fixed.", ""], ids=["within a paragraph", "at its end"])
def test_a_term_is_asked_about_if_a_notes_number_follows_its_full_stop_and_not_if_it_comes_first(redline_of, rest):
    source = "Fees may rise by no more than {{--7%--}}{{++3%++}}{}" + rest + "\n\nEach side has signed below."
    redline = redline_of(source.format("."))
    after, before = (word.printout_of(redline_of(source.format(stop))) for stop in (".1", "1."))
    (question,) = asked(redline, printout=after)
    assert LiteralReader(write_view(redline_of(source.format(".1")), "oracle")).answer(question.text) == "3%"
    assert asked(redline, printout=before) == []


def test_a_deleted_note_and_pages_of_deleted_clauses_are_set_beside_live_text(redline_of):
    struck = "".join(word.paragraph(f"{{--The Buyer shall insure warehouse {n} against flood.--}}") for n in range(60))
    reference = word.revision("del", '<w:r><w:footnoteReference w:id="2"/></w:r>')
    xml = f"{word.paragraph('Title passes when the goods are paid for.')}{struck}"
    xml += f"<w:p>{word.run('Prices are fixed for the whole of the term.')}{reference}</w:p>"
    note = f'<w:footnote w:id="2">{word.paragraph("{--A surcharge of 4% applies to air freight.--}")}</w:footnote>'
    clauses, footnote = asked(redline_of(xml=xml, parts={"footnotes": ("footnotes", note)}))
    assert "“The Buyer shall insure warehouse" in clauses.text
    assert "“A surcharge of 4% applies to air freight”" in footnote.text
    assert (clauses.term, footnote.term) == ("obligation", "percentage")


def test_the_last_words_of_a_document_are_asked_about(redline_of):
    (question,) = asked(redline_of("This deal is governed by the laws of {--New York--}{++Delaware++}."))
    assert "after “by the laws of”, up to the next full stop" in question.text
    assert question.keys.answer == "Delaware"


def test_a_quotation_stops_short_of_the_answer(redline_of):
    (question,) = asked(redline_of("The fee is payable in {--30--}{++45++} days unless 45 is waived."))
    assert "45" not in question.text


def test_a_misprinted_paragraph_is_not_asked_about(redline_of):
    redline = redline_of("Pay ${--5--}{++6++} for each pipe.\n\nIt takes {--2--}{++3++} days to arrive.")
    next(paragraphs(redline.blocks)).left_out = True
    assert [one.keys.answer for one in asked(redline)] == ["3"]


NEGOTIATED = [
    ("Vendor will use best efforts to do the work.", "Vendor shall use reasonable efforts to do the work."),
    ("The parties has agreed that a order is binding.", "The parties have agreed that an order is binding."),
    ("Customer pays each bill within thirty (30) days.", "Customer pays every bill within sixty (60) days."),
    ("Customer grants Vendor an irrevocable licence to its data.", ""),
    ("Subject to Section 9.2, secrets are kept.", "Subject to Section 8.2, secrets are kept."),
    ("Customer shall indemnify Vendor against claims.", "Vendor shall indemnify Customer against claims."),
    (
        "The fees can be raised by Vendor at any time on notice, which it sends to the address that is on the order.",
        "Vendor keeps the fees as they are at first, and then raises them by up to 3% on notice sent to that address.",
    ),
    ("Disputes go to the courts of Albany.", "Disputes go to the courts of Dover."),
    ("Each side has signed below.", "Each side has signed below."),
]


@pytest.mark.parametrize("unit", [r"\w+|\W", ".", ".+"], ids=["words", "characters", "sentences"])
def test_a_compare_tools_redline_gives_its_terms_however_it_is_marked(redline_of, unit):
    def compared(old, new):
        old, new = re.findall(unit, old), re.findall(unit, new)
        for action, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            gone, come = "".join(old[a:b]), "".join(new[c:d])
            yield gone if action == "equal" else (gone and f"{{--{gone}--}}") + (come and f"{{++{come}++}}")

    clauses = (word.numbered(1, "".join(compared(old, new)), "" if new else "del") for old, new in NEGOTIATED)
    questions = asked(redline_of(xml=word.numbered(0, "General terms") + "".join(clauses)))
    assert {one.term for one in questions} == {"obligation", "period", "name", "percentage", "governing_law"}
    assert not any(re.search(r"\bhave\b|8\.2", one.keys.answer) for one in questions)


def test_the_searches_do_not_grow_with_the_edits_that_cannot_be_asked(redline_of, monkeypatch):
    tried = []
    monkeypatch.setattr(asking, "_ask", lambda _, candidate: tried.append(candidate))
    redline = redline_of("\n\n".join(f"It costs ${{--{n}--}}{{++{n + 1}++}} a day." for n in range(500)))
    assert asking.make_questions(word.quoter_of(redline), 20) == []
    assert len(tried) == 320
