"""Makes a redline dataset from Word files with tracked changes.

`build` runs the steps. `sources` finds the files. `parsefleet.printing` prepares a copy and prints it.
`revisions` reads that copy into a `redline`, and `printout` checks the PDF. `edits` finds the changes, `significance`
says which matter, and `selection` chooses among them. `keys`, `quotations`, `excerpts` and `questions` write the
questions. `scanning` makes the scans, and `output` writes the dataset.
"""
