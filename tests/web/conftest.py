import pytest

from bridgebeats.web import limits


@pytest.fixture
def track(idle_engine):
    return idle_engine.simulator.catalogue.track(7)


@pytest.fixture
def api(idle_engine, site):
    """A caller with a key."""
    caller = site.client()
    caller.look_up = lambda q, **more: caller.get("/api/v1/lookup", params={"q": q, **more})
    return caller


@pytest.fixture
def public(settings):
    settings.PUBLIC_SCOPES = frozenset({"lookup"})


@pytest.fixture(autouse=True)
def nothing_counted():
    limits._counted_here.clear()
