import asyncio
import time
from collections import Counter

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from parsefleet.rpc.server import serving


class Idle:
    full_name = "parsefleet.v1.Idle"

    def attach(self, server):
        pass

    async def close(self, grace_seconds):
        pass


def test_calls_that_queue_while_a_service_is_busy_are_all_answered():
    async def burst():
        async with serving(Idle(), "127.0.0.1:0", 0) as port:
            with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
                check = HealthStub(channel).Check
                calls = [check.future(HealthCheckRequest()) for _ in range(2_000)]
                time.sleep(1)  # noqa: ASYNC251 - The service's loop must stand still while they arrive.
                return await asyncio.to_thread(lambda: Counter(call.code().name for call in calls))

    assert asyncio.run(burst()) == {"OK": 2_000}
