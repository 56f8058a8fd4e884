"""The arm for our own parser, which is the package `parsefleet_strike`."""

from parsefleet_gateway.parser import Block, Parsed, Parser, Tools
from parsefleet_strike import parser


async def _parse(pdf: bytes, tools: Tools) -> Parsed:
    output, seconds = await parser.parse(pdf, tools.in_worker)
    blocks = [Block(block.kind, block.markdown, block.page, block.box) for block in output.blocks]
    return Parsed(output.markdown, seconds, output.page_count, output.warnings, blocks)


ARMS = [
    Parser(
        "strike",
        "parsefleet's own parser: finds strikes from a PDF's geometry, or a scan's pixels.",
        parser.settings(),
        _parse,
        usd_per_page=0,
    )
]
