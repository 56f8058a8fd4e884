"""Each kind of report, made ready for every format."""
