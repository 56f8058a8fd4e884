"""The short form of `python -m benchmarks.soak`."""

import random

from tests.support.needs import need_program
from tests.support.soak.faults import PLACES, draw
from tests.support.soak.runs import soak


def test_with_each_kind_of_fault_once_no_figure_changes_and_no_stored_job_is_bought_again(tmp_path):
    faults = draw(random.Random(1), len(PLACES), longest_seconds=1)
    findings = soak(need_program("minio"), tmp_path, faults, len(faults))
    assert findings.breaches == []
    assert findings.landed == dict.fromkeys(PLACES, 1)
    assert findings.totals["kills between a submit and the write of its id"] >= 1
