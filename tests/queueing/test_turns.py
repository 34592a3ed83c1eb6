"""G15 and G16: callers take turns, people share calls, and the pace is a bucket that a clock cannot jam."""

import json
import random
import time
from collections import Counter

import pytest
from dramatiq import Message

from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.errors import BadValueError
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Pause

ANN, BOB, CAT = Caller("key:1"), Caller("key:10"), Caller("Zoë")
HOUR_MS = 3_600_000


def ask(rig, caller, *values, operation="one", **how):
    rig.send(*values, lane="interactive", operation=operation, partition="US", caller=caller, **how)


def order(rig):
    return [value for values in rig.values() for value in values]


@pytest.mark.guarantee(id="G15")
def test_callers_take_turns_and_so_do_the_parts_of_one(rig):
    ask(rig, Caller("bot", "loud"), "loud 1", "loud 2", "loud 3")
    ask(rig, Caller("bot", "quiet"), "quiet")
    ask(rig, ANN, "ann 1", "ann 2")

    assert order(rig) == ["loud 1", "ann 1", "quiet", "ann 2", "loud 2", "loud 3"]


def test_a_later_step_of_an_older_lookup_goes_first_in_any_stream(rig):
    ask(rig, ANN, "new", began=time.time())
    ask(rig, ANN, "older", operation="many", began=time.time() - 5)
    ask(rig, ANN, "oldest", began=time.time() - 9)

    assert order(rig) == ["oldest", "older", "new"]


@pytest.mark.parametrize("seed", range(5))
def test_the_forecast_is_the_order_in_which_calls_are_made(rig, seed):
    chance, callers = random.Random(seed), [ANN, BOB, CAT, Caller("bot", "a"), Caller("bot", "b")]
    ask(rig, chance.choice(callers), "served before")
    rig.claim()
    works = [
        Work(
            Message("q", "act", (n,), {}, {}),
            Lane.INTERACTIVE,
            "one",
            value=str(n),
            caller=caller,
            began=n + 1,
        )
        for n, caller in enumerate(chance.choices(callers, [8, 1, 2, 4, 1], k=30))
    ]
    rig.broker.submit(works)

    rig.limit(requests_per_second=0.001)
    places = [at and round((at - time.time()) / 1000) for at in rig.broker.turns("q", works)]
    rig.limit(requests_per_second=0)

    served = order(rig)
    assert places == [served.index(n) for n in range(30)]
    assert (rig.broker.turns("q", works), rig.state.lines) == ([0] * 30, {})


@pytest.mark.guarantee(id="G15")
def test_people_share_a_call_at_once_and_a_flood_cannot_fill_it(rig):
    ask(rig, ANN, *range(7), operation="many")
    ask(rig, BOB, "bob", operation="many")

    assert rig.values() == [[0, "bob", 1, 2, 3], [4, 5, 6]]


def test_lower_lanes_ride_along_within_their_budget(rig):
    rig.limit(daily_budget=3)
    rig.batch("bulk 1", "bulk 2", lane="bulk")
    rig.batch("job 1", "job 2")
    rig.send("elsewhere", operation="many", partition="JP")
    ask(rig, ANN, "person", operation="many")

    assert rig.values() == [["person", "job 1", "job 2", "bulk 1"]]
    assert (rig.state.spent, rig.state.waiting) == (3, 2)


@pytest.mark.parametrize("mishap", ["split", "crash"])
def test_a_rider_goes_back_to_its_own_lane(rig, mishap):
    rig.batch("rider", lane="bulk")
    ask(rig, ANN, "person", operation="many")
    [delivery] = rig.claim()
    rig.limit(paused=True)

    if mishap == "split":
        rig.finish(delivery, BadValueError("400"))
    else:
        rig.age_leases(str(delivery.stream))
        rig.another().claim()

    assert rig.state.lines == {(Lane.INTERACTIVE, ANN): 1, (Lane.BULK, Caller("local")): 1}


def test_steps_that_version_0_1_0_left_in_streams_are_served(rig):
    message = {"queue_name": "q", "actor_name": "act", "kwargs": {}, "options": {}}
    rig.batch("new")
    for stream, value in [("background:many:us", n) for n in range(4)] + [("interactive", "person")]:
        entry = {"message": json.dumps(message | {"args": [value]}), "operation": "many", "value": value}
        rig.client.xadd(f"queue:q:{stream}", entry | {"enqueuedAt": 1000, "discovered": "1"})

    assert rig.values() == [["person"], [0, "new", 1, 2, 3]]


def test_a_bucket_gives_a_burst_and_then_one_call_an_interval(rig):
    rig.limit(requests_per_second=0.01, burst=3)
    ask(rig, ANN, *range(9))
    counts = Counter()

    for interval in range(3):
        counts[interval] = len(rig.claim())
        rig.client.hincrbyfloat("queue:q:pace", "any", -100_000)

    assert list(counts.values()) == [3, 1, 1]


def test_a_pace_that_is_raised_applies_at_once(rig, wait_until):
    rig.limit(requests_per_second=0.001)
    rig.send(1, 2)
    assert rig.values() == [[1]]

    rig.limit(requests_per_second=100)

    assert wait_until(rig.values) == [[2]]


@pytest.mark.guarantee(id="G16")
def test_when_the_clock_steps_back_every_wait_keeps_its_length(rig):
    """What was stored before the step is an hour ahead of the clock."""
    before = time.time() * 1000 + HOUR_MS
    rig.limit(requests_per_second=0.01)
    rig.client.hset("queue:q:pace", mapping={"clock": before, "any": before - 1000})
    rig.store.merge([Pause("held", before / 1000 + 60, Cause.RATE_LIMIT, "429")])
    rig.send("retry", delay=3599)

    assert rig.values() == [["retry"]]
    assert rig.store.pauses()[0].until == pytest.approx(time.time() + 60, abs=10)
