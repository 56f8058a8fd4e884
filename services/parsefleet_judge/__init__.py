"""The judge: answers and references in, verdicts out. It never sees the name of an arm.

All that it sees of a document is a review item's picture and words, which it shows to a vision model.
"""
