"""Three ways to compare an extraction with its label: each benchmark's own, and a strict one for both."""
