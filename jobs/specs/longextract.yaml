# LongExtractBench's public set (50 documents, labels CC BY 4.0). The run records the commit that `main` stands for.
# These are the systems of its published board. `parsefleet plan` on this file shows the keys and the money that they need.
suite: longextract
dataset: hf://micro1-inc/longextract-bench-50@main
arms: [reducto-deep-long, extend-long, llamaextract, datalab-extract, gpt-pro-extract, claude-opus-extract,
  gemini-pro-extract]
scoring: compatible
