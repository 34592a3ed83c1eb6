import pytest

from tests.fixtures.engine import STORES


@pytest.fixture
def hosted(bare_service, simulator, postgres_server):
    """A `Service` with the four stores, on an empty PostgreSQL database whatever the suite runs on."""
    bare_service.environment |= simulator.environment() | {
        "DATABASE_URL": postgres_server.create_database(),
        "BRIDGEBEATS_PROVIDERS": ",".join(STORES),
        "BRIDGEBEATS_ALLOWED_NETWORKS": "127.0.0.1/32",
        "BRIDGEBEATS_BACKGROUND_LINGER_SECONDS": "0.1",
    }
    return bare_service
