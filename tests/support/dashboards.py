"""The dashboards' queries, as Grafana would send them."""

import json
import re
from string import Template

from tests.support.needs import ROOT

FOLDER = ROOT / "charts/parsefleet/files/dashboards"


def queries(fleet, window, **filters):
    """Pairs of a title and PromQL, for every panel and variable. An unknown variable is a KeyError."""
    values = {"fleet": fleet, "team": ".*", "run": ".*", "arm": ".*", "__rate_interval": window, "__range": window}
    found = []
    for file in sorted(FOLDER.glob("*.json")):
        board = json.loads(file.read_text("utf-8"))
        for variable in board["templating"]["list"]:
            if variable["type"] == "query":
                selector = re.fullmatch(r"label_values\((.+), \w+\)", variable["query"])[1]
                found.append((f"Variable {variable['name']}", selector))
        found += [(panel["title"], one["expr"]) for panel in board["panels"] for one in panel.get("targets", [])]
    return [(title, Template(expr).substitute(values | filters)) for title, expr in found]
