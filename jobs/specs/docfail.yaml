# DocFailBench's combined release. Clone Travor278/DocFailBench from GitHub, fetch its source PDFs, and give the clone
# as --dataset. Add paid arms with --arms and a cap.
suite: docfail
split: all
arms: [strike, pymupdf4llm, pymupdf-text]
scoring: compatible
