# Six invented invoices, and an extractor to test on them. docs/guides/extraction.md runs it.
arms:
  ours:
    like: command-extract
    summary: Finds the fields with regular expressions.
    command: [python3, extract.py, "{input}"]
    environment: [PATH]
    settings: {build: "1"}
