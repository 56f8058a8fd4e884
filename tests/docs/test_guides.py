"""Runs the guides' commands, and checks that they print what the guides show.

A `bash` block is run line by line. A `text` block after it has the starts of lines that it prints. A comment above a
block says `exits N` for its last command, or `not run: REASON`; then only its commands and flags are checked.
"""

import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.needs import ROOT, need_data, need_program

GUIDES = ROOT / "docs/guides"
BLOCK = re.compile(
    r"(?:<!-- (?P<note>[^\n]*) -->\n)?```bash\n(?P<script>.*?)```(?:\n\n```text\n(?P<shown>.*?)```)?", re.S
)


def commands(script):
    return [words for line in script.replace("\\\n", " ").splitlines() if (words := shlex.split(line, comments=True))]


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def run_block(parsefleet, block):
    lines, printed = commands(block["script"]), ""
    last_code = int(block["note"].removeprefix("exits ")) if block["note"] else 0
    for words in lines:
        if words[0] == "export":
            parsefleet.environment |= dict(word.split("=") for word in words[1:])
        elif words[0] == "parsefleet":
            done = parsefleet(*words[1:], exit_code=last_code if words is lines[-1] else 0)
            printed += done.stdout + done.stderr
        else:
            subprocess.run(words, cwd=parsefleet.folder, check=True)
    for shown in squeezed(block["shown"] or ""):
        assert shown == "..." or any(line.startswith(shown) for line in squeezed(printed)), f"{shown}\n{printed}"


def check_flags(parsefleet, block):
    for words in commands(block["script"]):
        if words[0] == "parsefleet":
            parsefleet(*words[1:], "--help")  # An unknown command or flag is refused before the help is shown.


@pytest.mark.parametrize(
    "guide",
    [
        "folder",
        "word-files",
        "extraction",
        "reference-markdown",
        "public-benchmarks",
        "ci",
        "cluster",
        "teams",
        "web-app",
    ],
)
def test_a_guides_commands_print_what_it_shows(parsefleet, guide, with_parsers):
    if guide == "word-files":
        need_program("soffice")
        with_parsers("markitdown")
    if guide == "public-benchmarks":
        (parsefleet.folder / "DocuBench").symlink_to(need_data("docubench"))
    for folder in ("examples/invoices", "examples/references", "jobs/specs"):
        shutil.copytree(ROOT / folder, parsefleet.folder / folder)
    blocks = list(BLOCK.finditer((GUIDES / f"{guide}.md").read_text("utf-8")))
    assert blocks
    for block in blocks:
        if (block["note"] or "").startswith("not run"):
            check_flags(parsefleet, block)
        else:
            run_block(parsefleet, block)


def test_a_flag_that_does_not_exist_is_refused_beside_help(parsefleet):
    assert "--no-such-flag" in parsefleet.refused("runs", "--no-such-flag", "--help")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert broken == []
