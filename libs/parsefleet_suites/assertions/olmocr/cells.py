"""The test `table`."""

from parsefleet_suites.assertions.checks import Transcript, Verdict
from parsefleet_suites.assertions.olmocr.grids import Node
from parsefleet_suites.assertions.olmocr.matching import Matching
from parsefleet_suites.assertions.olmocr.params import Table
from parsefleet_suites.assertions.olmocr.text import nearest_piece, quoted

_PLACES = {
    "up": "above it",
    "down": "below it",
    "left": "to its left",
    "right": "to its right",
    "top_heading": "as its column's heading",
    "left_heading": "as its row's heading",
}
_SHOWN_CELLS = 3


def table(test: Table, transcript: Transcript, matching: Matching) -> Verdict:
    def among(nodes: list[Node], text: str) -> list[Node]:
        folded = matching.fold(text)
        return [node for node in nodes if matching.is_cell(node.text, folded, test.max_diffs)]

    cells, relations = matching.cells(transcript, test.ignore_markdown_tables), test.relations()
    broken: dict[Node, list[str]] = {}
    for cell in among(cells, test.cell):
        broken[cell] = [name for name, text in relations.items() if not among(cell.related(name), text)]
        if not broken[cell]:
            return Verdict(True, f"The cell {quoted(test.cell)} is in its place.", found=cell.row_source)
    if not broken:
        message = f"No table has the cell {quoted(test.cell)}." if cells else "The output has no table that counts."
        return Verdict(False, message, found=nearest_piece(test.cell, transcript.markdown))
    cell = min(broken, key=lambda cell: len(broken[cell]))
    name = broken[cell][0]
    instead = ", ".join(quoted(node.text) for node in cell.related(name)[:_SHOWN_CELLS]) or "nothing"
    message = f"The cell {quoted(test.cell)} should have {quoted(relations[name])} {_PLACES[name]}, but has {instead}."
    return Verdict(False, message, {"broken_relations": broken[cell]}, cell.row_source)
