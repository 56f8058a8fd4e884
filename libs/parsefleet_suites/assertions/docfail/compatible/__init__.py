"""The checks as DocFailBench carries them out, faults and all, since its published scores depend on them."""
