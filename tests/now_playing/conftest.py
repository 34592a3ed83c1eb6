import pytest

from bridgebeats.runtime.tunables import overrides
from tests.now_playing.probes import add_station


@pytest.fixture
def station(transactional_db, redis_client):
    overrides.forget()
    yield add_station()
    overrides.forget()
