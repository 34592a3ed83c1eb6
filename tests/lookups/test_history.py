"""G13 and G14. `python -m benchmarks.histories` runs 10,000 of these."""

import pytest

from bridgebeats import lookups
from bridgebeats.music.inputs import identify
from bridgebeats.queueing.lanes import Lane
from bridgebeats.simulator.music import Track
from tests.lookups.histories import CATALOGUE, History, Installation, differences


@pytest.mark.parametrize("keyless", [False, True])
@pytest.mark.guarantee(id="G13")
def test_no_history_changes_an_answer_or_turns_a_page_into_other_music(idle_engine, keyless):
    idle_engine.enable(keyless=keyless)
    idle_engine.simulator.use(CATALOGUE)

    found = {seed: differences(seed) for seed in range(50)}

    assert {seed: changes for seed, changes in found.items() if changes} == {}


def test_paused_searches_are_made_for_the_next_caller_while_the_lookup_waits_for_another_service(idle_engine):
    idle_engine.enable()
    idle_engine.simulator.use(CATALOGUE)
    link = identify(Track(CATALOGUE, 1).url("deezer"))
    request = lookups.LookupRequest(link, ("tidal", "youtube"), "US", Lane.INTERACTIVE)
    history = History(0)

    with Installation().running() as engine:
        engine.throttle("youtube")
        engine.throttle("tidal")
        saga_id = engine.start(request)
        engine.deliver(history.draw)
        during = lookups.get([saga_id])[saga_id].result["providers"]
        engine.lift_throttles()
        after = history.answer(engine, request)["providers"]

    assert (during["youtube"]["state"], after["youtube"]["state"]) == ("failed", "found")
