"""Checks a page in Chromium with axe-core."""

import pytest

from tests.support.needs import ROOT

_AXE = ROOT / "node_modules/axe-core/axe.min.js"
_SERIOUS = """async (scope, options) => {
    const { violations } = await axe.run(scope, { resultTypes: ["violations"], preload: false, ...options });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
}"""
_IN_BOTH_THEMES = f"""async (selector) => {{
    const serious = {_SERIOUS};
    const [scope, root] = [selector ?? document, document.documentElement];
    const chosen = root.dataset.theme;
    root.dataset.theme = "light";
    const found = await serious(scope, {{}});
    root.dataset.theme = "dark";
    found.push(...(await serious(scope, {{ runOnly: ["color-contrast", "link-in-text-block"] }})));
    if (chosen) root.dataset.theme = chosen;
    else delete root.dataset.theme;
    return found;
}}"""


def accessibility_faults(page, selector=None):
    """What axe-core finds serious or critical on the page, or in a part of it, in the light and the dark theme.

    The script goes in through the debugger, so the page's Content-Security-Policy stays as it is.
    """
    if not _AXE.exists():
        pytest.skip("axe-core is not installed: run npm ci")
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_AXE.read_text('utf-8')}\n}}")
    return page.evaluate(_IN_BOTH_THEMES, selector)
