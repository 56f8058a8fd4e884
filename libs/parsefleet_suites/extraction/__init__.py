"""The suites `extraction`, `docubench` and `longextract`: a document and a JSON Schema in, JSON out."""
