"""The explorer's own renderer of Markdown and HTML, and its comparison of two outputs."""

import json
import random

import pytest

from parsefleet.text.markup import read_spans
from tests.support.needs import need_data
from tests.support.rendering import bare_page, disagreements

SHOWN = {
    "# One *two* #\n\nThree\n===": '<h1>One <span class="italic">two</span></h1><h1>Three</h1>',
    "**name ** and": '<p><span class="bold">name </span>and</p>',
    "**名称：**甲 3*4*5 a_b_c _____": '<p><span class="bold">名称：</span>甲 3*4*5 a_b_c _____</p>',
    "one\ntwo  \nthree<br>契約\n書": "<p>one two\nthree\n契約書</p>",
    "- [x] done\n  7. inner\n\n     more": "<ul><li>☑ <p>done 7. inner</p><p>more</p></li></ul>",
    "3. third\n9. ninth\n   - inner": (
        "<ol><li>3. <p>third</p></li><li>9. <p>ninth</p><ul><li>• <p>inner</p></li></ul></li></ol>"
    ),
    "<ol start=4><li>a<li>b</ol>": "<ol><li>4. a</li><li>5. b</li></ol>",
    "> said\nso\n\n---": "<blockquote><p>said so</p></blockquote><hr>",
    "```\n*a*  <b>\n```\n`~~b~~`": '<pre>*a*  &lt;b&gt;</pre><p><span class="code">~~b~~</span></p>',
    "```markdown\n# Fenced\n```": "<h1>Fenced</h1>",
    "a|b\n-|-\n1\\|2|3|extra\nafter": (
        "<table><tr><th>a</th><th>b</th></tr><tr><td>1|2</td><td>3</td><td>extra</td></tr></table><p>after</p>"
    ),
    '<table><thead><tr><td colspan=\\"2\\">a</thead>\n\n<tr><td rowspan=2>**b**<td>c</table>\n# After': (
        '<table><tr><th colspan="2" rowspan="1">a</th></tr>'
        '<tr><td colspan="1" rowspan="2"><span class="bold">b</span></td><td>c</td></tr></table><h1>After</h1>'
    ),
    "<td>stray</td>": "<table><tr><td>stray</td></tr></table>",
    "$x_1 + y_1 \\%$ costs $5 *or* $6": '<p>$x_1 + y_1 \\%$ costs $5 <span class="italic">or</span> $6</p>',
    "[site](https://a.example/x_(y)) clause [3](a) ![A &amp; B](a.png)": (
        '<p><span class="linked">site</span> clause [3](a) <span class="image">A &amp; B</span></p>'
    ),
    "<Customer Name> <Signature> <signature>Ann</signature> a<b and c>d<!-- x -->&copy;&#x41;&nope;": (
        "<p>&lt;Customer Name&gt; &lt;Signature&gt;</p><p>Ann</p><p>a&lt;b and c&gt;d ©A&amp;nope;</p>"
    ),
}
STRIKES = [
    "30~~.5 ~~days",
    "a <del>b</del> <s>c</s> <STRIKE>d</STRIKE>",
    'a <span style="text-decoration: line-through">b <b>c</b></span> d',
    'a <change type="deletion">b</change><change type="insertion">c</change>',
    "a {--b--} {++c++} {~~d~>e~~}",
    "a \\sout{b} $\\cancel{\\text{c}}$ $\\st{d}$",
    "a b\u0336c\u0336 d",
    "<del>a\n\nb</del> c",
    "~~a\n\nb~~ c \\~\\~d\\~\\~",
    "$5 ~~or^~~ 6$",
    "    laid ~~out~~ text",
    '| a |\n|---|\n| ~~b~~ c |\n\n<table><tr class="deleted"><td>d</td></tr><tr><td>e</td></tr></table>',
]
HOSTILE = [
    "<script>alert(1)</script><SCRIPT src=probe.js></SCRIPT>",
    '<img src=probe.png onerror="alert(2)" alt="<img src=probe.png>"><image src=probe.png>',
    "![a](probe.png) [b](javascript:alert(3)) <a href='javascript:alert(4)' id=data name=cookie>c</a>",
    '<p style="background: url(probe.png); position: fixed" onclick=alert(5) class="unseen" hidden=1>d</p>',
    "<style>@import 'probe.css'; * { display: none }</style><link rel=stylesheet href=probe.css>",
    "<iframe src=probe.html srcdoc='<script>alert(6)</script>'></iframe><object data=probe.html><embed src=probe.html>",
    "<svg onload=alert(7)><image href=probe.png /></svg><math><mtext><table><mglyph><style><img src=probe.png>",
    "<form action=probe.html><input autofocus onfocus=alert(8)><button>e</button></form>",
    "<meta http-equiv=refresh content='0; url=probe.html'><base href=probe/><video src=probe.mp4 poster=probe.png>",
    "<table background=probe.png><td colspan='1 onclick=alert(9)' rowspan=99999999999>f",
    "&lt;img src=probe.png&gt; &#60;/textarea&#62;<img src=probe.png> </textarea><img src=probe.png>",
    "```html\n<img src=probe.png onerror=alert(10)>\n```\n<constructor a=1><__proto__><toString a=1>",
]
ALLOWED_TAGS = {"div", "p", "pre", "span", "del", "mark", "table", "tr", "td"}
ALLOWED_ATTRIBUTES = {"class", "dir", "colspan", "rowspan", "data-difference"}
# Each is the left output, the right, and what is marked in each when they are rendered.
MARKED = [
    ("Fees of 1,250.00 a year", "Fees of 1.250,00 a year", [",", "."], [".", ","]),
    ("the colour is grey", "the color is gray", ["u", "e"], ["", "a"]),
    ("# Title\n\n**one**\ntwo", "Title one two", [], []),
    ("| a | b |\n|-|-|\n| 1 | 2 |", "<table><tr><td>a<td>b<tr><td>1<td>7</table>", ["2"], ["7"]),
    ("in ~~thirty (30) ~~45 days", "in thirty (30) 45 days", ["strike:thirty (30)"], ["strike:thirty (30)"]),
    ("pay ~~10~~100 now", "pay 100 now", ["10"], [""]),
    ("~~a~~ b", "<del>a </del>b", [], []),
    ("1. one\n2. two", "1. one\n3. two", ["2"], ["3"]),
    ("甲は乙に支払う", "甲は丙に支払う", ["乙"], ["丙"]),
    ("שלום עולם", "שלום אולם", ["ע"], ["א"]),
    ("cafe\u0301 au lait", "cafe\u0300 au lait", ["e\u0301"], ["e\u0300"]),
    ("a 👩‍👩‍👧 🇩🇪 कि b", "a 👩‍👩‍👦 🇩🇰 की b", ["👩‍👩‍👧", "🇩🇪", "कि"], ["👩‍👩‍👦", "🇩🇰", "की"]),
    ("no table", "notable", [" "], [""]),
]
_MARKS = """(pairs) => pairs.map(([left, right, raw]) => drawn(left, right, raw).map((pane) => {
    const marks = Map.groupBy(pane.querySelectorAll("mark"), (mark) => mark.dataset.difference);
    const text = (mark) => mark.textContent;
    return [...marks.values()].map((one) => (one[0].matches(".strike") ? "strike:" : "") + one.map(text).join(""));
}))"""
# What is wrong with a comparison, judged by the browser's own graphemes and by what the panes hold.
_FAULTS = """(given) => JSON.parse(given).flatMap(([left, right], number) => {
    const panes = drawn(left, right, true);
    const unmarked = panes.map((pane) => [...pane.querySelectorAll("pre")].flatMap((pre) => [...pre.childNodes])
        .filter((node) => node instanceof Text).map((node) => node.data).join(""));
    const cuts = [left, right].some((text, side) => {
        const edges = new Set([...Array.from(new Intl.Segmenter().segment(text), ({ index }) => index), text.length]);
        return pair.differences.some(({ ranges }) => !ranges[side].every((offset) => edges.has(offset)));
    });
    const faults = {
        "text is lost": panes[0].textContent !== left || panes[1].textContent !== right,
        "a difference is unmarked": unmarked[0] !== unmarked[1],
        "a grapheme is cut": cuts,
    };
    return Object.keys(faults).filter((fault) => faults[fault]).map((fault) => `${number}: ${fault}`);
})"""


@pytest.fixture(scope="module")
def bare(shared_tab):
    return shared_tab.open(bare_page())


@pytest.fixture
def page(bare, tab):
    return bare


def test_markdown_and_html_are_shown_as_parsers_mean_them(page):
    shown = page.evaluate(
        """(outputs) => outputs.map((output) => drawn(output)[0].firstChild.innerHTML
            .replace(/<span class="marker">(.*?)<\\/span>/g, "$1")
            .replace(/ dir="auto"| class=""| (?=<\\/(?!span))/g, ""))""",
        list(SHOWN),
    )
    assert {output: html for output, html in zip(SHOWN, shown, strict=True) if html != SHOWN[output]} == {}


def test_a_strike_is_shown_wherever_scoring_reads_one(page):
    shown = page.evaluate(
        """(outputs) => outputs.map((output) =>
            [...drawn(output)[0].querySelectorAll("del")].map((struck) => struck.textContent).join(""))""",
        STRIKES,
    )
    scored = ["".join(span.text for span in read_spans(output) if span.struck) for output in STRIKES]
    assert ["".join(text.split()) for text in shown] == ["".join(text.split()) for text in scored]
    assert sum(map(bool, shown)) == len(STRIKES) - 1


def test_real_outputs_have_the_words_headings_and_tables_that_markdown_it_finds(page):
    # Not those that write formulas, which we leave as source, or markitdown, whose tables end with no blank line.
    parsers = ("docling", "edgeparse", "nutrient", "opendataloader-hybrid", "pymupdf4llm", "unstructured-hires")
    folder = need_data("dpbench/prediction")
    files = [file for parser in parsers for file in sorted((folder / parser).rglob("*.md"))[22::8]]
    outputs = [file.read_text("utf-8") for file in files]
    assert sum("|--" in output.replace(" ", "") or "<table" in output for output in outputs) > 5
    assert disagreements(page, outputs) == [[]] * len(files)


def test_a_hostile_output_runs_nothing_loads_nothing_and_loses_no_text(page, tab):
    page.on("dialog", lambda dialog: (tab.complaints.append(f"dialog {dialog.message}"), dialog.dismiss()))
    found = page.evaluate(
        """async (outputs) => {
            const kept = document.body.appendChild(document.createElement("div"));
            for (const [at, output] of outputs.entries()) {
                for (const raw of [false, true]) kept.append(...drawn(output, outputs.at(at - 1), raw)[0].childNodes);
            }
            const elements = [...kept.querySelectorAll("*")];
            for (const element of elements) element.click();
            await new Promise((resolve) => setTimeout(resolve, 100));
            const classes = elements.flatMap((one) => [...one.classList]);
            const attributes = elements.flatMap((one) => one.getAttributeNames());
            const tags = elements.map((one) => one.localName);
            return { tags, attributes, classes, text: drawn(outputs[0])[0].innerText };
        }""",
        HOSTILE,
    )
    assert not tab.complaints
    assert set(found["tags"]) <= ALLOWED_TAGS
    assert set(found["attributes"]) <= ALLOWED_ATTRIBUTES
    assert "unseen" not in found["classes"]
    assert found["text"].strip() == HOSTILE[0]

    # The same text, given to the browser, does both. So this page would have let it, and the tab would have seen it.
    with page.expect_event("dialog"):
        page.evaluate("(output) => { document.createElement('div').innerHTML = output; }", HOSTILE[1])
    assert "dialog 2" in tab.complaints
    assert any(complaint.endswith("/probe.png") for complaint in tab.complaints)
    page.goto(page.url)
    tab.complaints.clear()


def test_huge_spans_and_deep_nesting_are_bounded_and_lose_no_text(page):
    outputs = ["<blockquote><ul><li><table><td>x" * 300, "> " * 999 + "x", "- " * 999 + "x", "<b>*x " * 4_000]
    outputs += ["<table>" + "<td colspan=999999 rowspan=999999>x" * 900]
    measured = page.evaluate(
        """(outputs) => outputs.map((output) => {
            const { blocks, text } = readMarkdown(output);
            const depth = (node) => 1 + Math.max(0, ...(node.children ?? []).map(depth));
            const sum = (node, of) => (node.children ?? []).reduce((total, child) => total + sum(child, of), of(node));
            const slots = ({ spans }) => (spans ? spans.colspan * spans.rowspan : 0);
            return [
                text.split("x").length - 1,
                Math.max(...blocks.map(depth)),
                Math.max(...blocks.map((block) => sum(block, () => 1))),
                sum({ children: blocks }, slots),
            ];
        })""",
        outputs,
    )
    for output, (letters, depth, nodes, slots) in zip(outputs, measured, strict=True):
        assert letters == output.count("x")
        assert depth <= 30
        assert nodes <= 6_100
        assert slots <= 101_000


def test_differences_are_marked_to_the_character(page):
    marked = page.evaluate(_MARKS, [[left, right] for left, right, _, _ in MARKED])
    assert marked == [[left, right] for _, _, left, right in MARKED]
    assert page.evaluate(_MARKS, [["# a ~~b~~\r\n", "a b\n", True]]) == [[["# ", "~~", "~~"], ["", "", ""]]]


def test_all_that_is_unmarked_is_the_same_and_no_grapheme_is_cut(page):
    chance = random.Random(1)
    pieces = [*"ab  \n.1契約אب", "the ", "fee ", "\u0301", "\u200d", "👩", "🏽", "🇩", "🇪", "क्", "ि", "\u1100", "\u1161"]
    pairs = []
    for length in [*range(150), 3_000]:
        left = chance.choices(pieces, k=length)
        rate = chance.choice([0.02, 0.2, 1])
        right = [
            "".join(chance.choices(pieces, k=chance.randrange(3))) if chance.random() < rate else one for one in left
        ]
        pairs.append(["".join(left), "".join(right)])
    assert page.evaluate(_FAULTS, json.dumps(pairs)) == []


def test_long_outputs_are_compared_exactly_unless_it_says_otherwise(page):
    found = page.evaluate(
        """() => {
            const words = (count, step) => Array.from({ length: count }, (_, at) => `w${(at * at * step) % 9973}`);
            const [text, loop] = [words(4_000, 7).join(" "), " and again".repeat(5_000)];
            const pairs = [
                [text, text.replace("w7 ", "w8 ") + "!"],
                [text, text.slice(0, 9_000) + loop + text.slice(9_000).replace(/.$/, "?")],
                [text, words(4_000, 11).join("_")],
                ["a b ".repeat(10_001), "a c ".repeat(10_001)],
            ];
            return pairs.map((texts) => {
                const { differences, coarse } = compareShown(...texts.map(readPlain), false);
                return [differences.length, coarse];
            });
        }"""
    )
    assert found[:2] == [[2, False], [2, False]]
    assert found[2][1]
    assert found[3] == [10_000, True]
