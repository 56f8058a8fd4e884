# Save as .github/workflows/gate.yml. docs/guides/ci.md explains it.
name: Gate
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      PARSEFLEET_ARMS: examples/invoices/arms.yaml
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install parsefleet, and what the extractor needs
        run: pip install -r requirements.txt
      - name: Hold the extractor to its baseline
        run: >-
          parsefleet run --suite extraction --dataset examples/invoices --arms ours
          --baseline baseline.json --out gate.xml --out gate.md
      - name: Publish the summary
        if: always()
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the tests
        if: always()
        uses: mikepenz/action-junit-report@v5
        with:
          report_paths: gate.xml
          annotate_only: true # So that it needs no right to write.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: |
            gate.xml
            gate.md
