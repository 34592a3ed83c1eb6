import pytest

from bridgebeats.queueing.broker import get_broker
from bridgebeats.runtime.models import ProviderPause


@pytest.fixture
def lift_pauses():
    """Moves the clock past a provider's pauses."""

    def lift(provider):
        ProviderPause.objects.filter(provider=provider).delete()
        get_broker().store(provider).resume()

    return lift
