import pytest

from bridgebeats.control.models import ProviderPause
from bridgebeats.queueing.broker import get_broker


@pytest.fixture
def lift_pauses():
    """Moves the clock past a provider's pauses."""

    def lift(provider):
        ProviderPause.objects.filter(provider=provider).delete()
        get_broker().store(provider).resume()

    return lift
