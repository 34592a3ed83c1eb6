import pytest

from bridgebeats.runtime import tunables
from bridgebeats.runtime.tunables import overrides
from tests.now_playing.probes import SLOW_PROBES, add_station


@pytest.fixture
def station(transactional_db, redis_client):
    overrides.forget()
    tunables.change({"probe_interval_seconds": str(SLOW_PROBES)})
    yield add_station()
    overrides.forget()
