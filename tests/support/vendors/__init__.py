"""A stand-in for each vendor, by the arms that it serves."""

from tests.support.vendors import models, parsers

PARSERS = {
    "astra": models.OpenAI,
    "datalab": parsers.Datalab,
    "datalab-tc": parsers.Datalab,
    "docling": parsers.Docling,
    "extend": parsers.Extend,
    "fable": models.Bedrock,
    "fable-anthropic": models.Anthropic,
    "http": parsers.OwnServer,
    "llamaparse": parsers.LlamaParse,
    "llamaparse-plus": parsers.LlamaParse,
    "mistral-ocr": parsers.Mistral,
    "pulse": parsers.Pulse,
    "reducto": parsers.Reducto,
    "tika": parsers.Tika,
    "unstructured": parsers.Unstructured,
    "vision": models.Vision,
}
EXTRACTORS = {
    # The platforms.
    # The models.
}
STAND_INS = PARSERS | EXTRACTORS

CONFIG = {"arms": {"vision": models.Vision.config}, "vendors": {"datalab": {"requests_per_minute": 10**6}}}
"""What an operator must give for all of them to run, and to run fast."""
