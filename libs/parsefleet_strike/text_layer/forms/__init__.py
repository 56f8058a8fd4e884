"""Reads forms: which boxes are ticked, and which label each box and each entry belongs to."""
