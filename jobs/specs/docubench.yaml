# DocuBench (labels and schemas CC BY 4.0). It is not on the Hub: clone DocuPipe/DocuBench from GitHub, and give --dataset.
# These are the systems of its published table. `parsefleet plan` on this file shows the keys and the money that they need.
suite: docubench
arms: [docupipe-high, docupipe, claude-bedrock-extract, reducto-deep, reducto-extract, extend-extract, gpt-extract,
  gemini-extract, pulse-extract, unstructured-extract]
scoring: compatible
