"""The short form of `python -m benchmarks.soak`."""

import random
import socket

import httpx
import pytest

from tests.support.needs import need_program
from tests.support.samples import SAMPLE_DATASET
from tests.support.soak.faults import PLACES, draw
from tests.support.soak.rounds import soak
from tests.support.vendors import PARSERS


def test_three_runs_under_each_kind_of_fault_lose_nothing_buy_nothing_twice_and_keep_their_limits(tmp_path):
    dice = random.Random(1)
    faults = draw(dice, len(PLACES), longest_seconds=1)
    findings = soak(need_program("minio"), tmp_path, faults, len(faults), dice)
    assert findings.breaches == []
    assert findings.landed == dict.fromkeys(PLACES, 1)
    assert findings.totals["jobs lost to a kill between the submit and the write of its id"] >= 1
    assert findings.totals["runs stopped or refused by a cap"] >= 1


@pytest.mark.parametrize(("last_part_sent", "jobs"), [(True, 1), (False, 0)])
def test_a_stand_in_bills_an_upload_only_if_all_of_it_arrives(last_part_sent, jobs):
    pdf = (SAMPLE_DATASET / "documents/mutual-nda.pdf").read_bytes()
    with PARSERS["datalab"]() as vendor:
        request = httpx.Request(
            "POST",
            f"{vendor.url}/api/v1/convert",
            headers={vendor.key_header: vendor.key},
            data={"output_format": "markdown,json", "mode": "accurate"},
            files={"file": ("document.pdf", pdf)},
        )
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        body = request.read() if last_part_sent else request.read().partition(pdf)[0] + pdf
        with socket.create_connection((request.url.host, request.url.port), timeout=60) as connection:
            connection.sendall(f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode() + body)
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(4096):
                pass
        assert len(vendor.jobs) == jobs
