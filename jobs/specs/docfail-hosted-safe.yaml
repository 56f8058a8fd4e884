# The pages of DocFailBench that may be sent to a vendor, under its retry rule. Clone Travor278/DocFailBench from GitHub,
# and give the clone as --dataset. The pages come from the Hub. `parsefleet export` then writes a submission.
suite: docfail
split: hosted-safe
arms: [strike, pymupdf-text]
repeats: 1
scoring: compatible
