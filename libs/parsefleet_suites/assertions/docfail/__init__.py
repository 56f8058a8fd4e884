"""DocFailBench: its files, its 15 types of assertion, and its hosted-safe protocol."""
