"""Estimates scores from the parsers' agreement and a sample of answers, and chooses what to ask next."""
