"""The review of a run without labels: gives out its items, and takes in the answers."""
