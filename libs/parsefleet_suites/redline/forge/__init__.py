"""Makes a redline dataset from Word files with tracked changes.

`build` runs the steps. `sources` finds the files. `parsefleet.printing` prepares a copy and prints it.
`revisions` reads that copy into a `redline`, and `printout` checks the PDF. `edits`, `keys`, `quotations` and
`questions` write the questions, `scanning` makes the scans, and `output` writes the dataset.
"""
