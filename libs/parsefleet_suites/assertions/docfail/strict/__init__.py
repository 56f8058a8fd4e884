"""The same checks with their faults mended."""
