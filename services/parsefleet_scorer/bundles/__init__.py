"""Bundles: runs as folders that others can check. docs/bundles.md gives the format."""
