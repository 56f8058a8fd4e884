"""The suite `extraction`: a team's own folder of documents, with one schema and the right answers."""
