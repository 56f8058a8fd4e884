from parsefleet_suites.assertions.checks import Check, Transcript
from parsefleet_suites.assertions.docfail.rules import RULES


def check(check_type, params):
    return Check(id="page/check", upstream_id="check", type=check_type, params=params)


def verdict(is_strict, check_type, params, output):
    """`output` is Markdown, or a page's one element."""
    transcript = Transcript(output) if isinstance(output, str) else Transcript(output.text, (output,))
    with RULES.checker(is_strict) as checker:
        result = checker(check(check_type, params), transcript)
    assert result.found in transcript.markdown
    return result


def pipe_table(*rows):
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def html_table(*rows):
    return "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"
