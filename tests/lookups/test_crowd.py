"""G15: what one caller is told, and waits for, depends on its own work."""

import asyncio
import time
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from bridgebeats import lookups
from bridgebeats.lookups import Caller
from bridgebeats.runtime.models import ProviderPause
from bridgebeats.runtime.provider_status import ProviderStatus, pause_provider
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.web.errors import http_error_for

VISITOR, KEY = Caller("anonymous:0f"), Caller("key:1")
TRACKS = list(map(Catalogue.tidy().track, range(40)))


def flood(engine, numbers, caller=VISITOR):
    return [engine.begin(TRACKS[n].url("deezer"), to="deezer", caller=caller)[0] for n in numbers]


def seconds_to_turn(engine, saga_id):
    at = engine.result(saga_id)["providers"]["deezer"].get("retry_at")
    return round(datetime.fromisoformat(at).timestamp() - time.time(), -2) if at else 0


@pytest.mark.guarantee(id="G15")
def test_a_pending_provider_states_the_callers_own_turn(idle_engine):
    idle_engine.tune(deezer_requests_per_second=0.01, deezer_burst=1)
    sagas = flood(idle_engine, range(10))
    [other] = flood(idle_engine, [10], KEY)

    assert [seconds_to_turn(idle_engine, id) for id in (sagas[0], other, sagas[-1])] == [0, 100, 1000]


def test_a_caller_who_joins_anothers_lookup_has_its_own_turn_and_no_second_call(idle_engine):
    idle_engine.tune(deezer_requests_per_second=0.01, deezer_burst=1)
    sagas = flood(idle_engine, range(10))

    assert flood(idle_engine, [9], KEY) == sagas[-1:]
    assert seconds_to_turn(idle_engine, sagas[-1]) == 100

    idle_engine.tune(deezer_requests_per_second=1000)
    idle_engine.start().finish(sagas)
    idle_engine.broker.join("deezer")
    assert idle_engine.simulator.calls("deezer") == 10


def test_a_caller_with_too_much_waiting_is_refused_only_new_calls(engine):
    engine.look_up(TRACKS[30].url("deezer"), to="deezer")
    engine.stop()
    engine.tune(waiting_per_visitor=3, deezer_requests_per_second=0.1)
    sagas = flood(engine, range(3))

    with pytest.raises(lookups.TooManyLookupsError, match="3 lookups waiting for Deezer") as refusal:
        flood(engine, [3])

    assert (http_error_for(refusal.value).status, http_error_for(refusal.value).retry_after) == (429, 10)
    assert flood(engine, [0, 30])[0] == sagas[0]
    assert flood(engine, [3], KEY)
    assert engine.begin(TRACKS[5].url("tidal"), to="spotify", caller=VISITOR)
    pause_provider("deezer")
    assert flood(engine, [4])


def test_once_the_stores_have_answered_a_bridge_gets_only_a_grace(idle_engine):
    idle_engine.enable("deezer", "tidal", "musicbrainz")
    idle_engine.simulator.stall("musicbrainz")
    request = idle_engine.start().ask(TRACKS[0].url("deezer"))

    [answer] = asyncio.run(asyncio.wait_for(lookups.wait([request], 600, grace=0.05), 30))

    states = {name: one["state"] for name, one in answer.result["providers"].items()}
    assert states == {"deezer": "found", "tidal": "found", "musicbrainz": "pending"}


def test_a_pause_that_ended_before_the_clock_went_back_stays_ended(idle_engine):
    then = timezone.now() + timedelta(minutes=50)
    ProviderPause.objects.create(
        provider="deezer", operation="*", cause="outage", since=then, until=then + timedelta(seconds=5)
    )

    assert "deezer" not in ProviderStatus()
