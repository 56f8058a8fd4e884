"""What the suites docubench and longextract share: both layouts, both envelopes and all three graders."""
