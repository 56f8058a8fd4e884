"""Prometheus gauges, read from the store and from the release's Jobs."""
