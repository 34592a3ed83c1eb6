import time

import orjson
import pytest

from bridgebeats.runtime import heartbeats


@pytest.fixture
def beat(redis_client):
    """`beat("worker", ago=60)` is the heartbeat of a process that is not really there."""

    def beat(role, ago=0, **details):
        # As 0.1.0 wrote it.
        stored = {
            "role": role,
            "process": "host:1",
            "started_at": 0,
            "at": time.time() - ago,
            "details": details,
        }
        redis_client.hset(heartbeats.KEY, f"{role}@host:1", orjson.dumps(stored))

    return beat


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)
