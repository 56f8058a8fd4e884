"""A release in a cluster, and its Jobs, as both the command line and the scorer see them."""
