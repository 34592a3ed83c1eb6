import time
from threading import Event

import pytest

from bridgebeats.queueing.middleware import ThreadShares
from bridgebeats.queueing.policy import Cause, Pause, Spend

HOUR = int(time.time() // 3600)


def test_interactive_goes_first_and_every_eighth_dequeue_serves_a_lower_lane(rig):
    rig.send(*["bulk"] * 3, lane="bulk")
    rig.send(*["background"] * 3)
    rig.broker.lanes.threads = ThreadShares(0)
    rig.claim()
    rig.send(*["interactive"] * 16, lane="interactive")
    rig.broker.lanes.threads = ThreadShares(1000)

    served = [lane for [lane] in rig.values()]

    seven = ["interactive"] * 7
    assert served[:18] == [*seven, "background", *seven, "bulk", "interactive", "interactive"]
    assert served[18:] == ["background", "background", "bulk", "bulk"]


def test_the_bulk_gate_opens_by_size(rig):
    rig.limit(gate_size=5)
    rig.send(1, 2, 3, 4, lane="bulk")
    assert (rig.values(), rig.whys) == ([], {"queue:q:bulk": "gate"})

    rig.send(5, lane="bulk")

    assert rig.values() == [[1], [2], [3], [4], [5]]


@pytest.mark.guarantee(id="G5")
def test_the_bulk_gate_opens_by_age(rig):
    rig.limit(gate_size=5)
    rig.send(1, lane="bulk", since=time.time() - 61)

    assert rig.values() == [[1]]


def test_only_as_much_is_claimed_as_threads_can_start_however_many_lanes_have_work(rig):
    rig.broker.lanes.threads = ThreadShares(1)
    for lane in ("bulk", "background", "interactive"):
        rig.send(lane, lane=lane)

    assert rig.values() == [["interactive"]]
    assert sum(stream.running for stream in rig.state.streams) == 1


@pytest.mark.guarantee(id="G6")
def test_a_thread_is_kept_for_interactive_work(rig):
    rig.broker.lanes.threads = ThreadShares(4)
    rig.send(*range(10))
    assert len(rig.claim()) < 4

    rig.send("person", lane="interactive")

    assert rig.values() == [["person"]]


@pytest.mark.guarantee(id="G6")
def test_a_stalled_queue_does_not_delay_another(rig):
    release, served = Event(), Event()
    rig.actor(lambda _: release.wait(30) and None)
    rig.actor(lambda _: served.set(), queue="other", name="other")
    rig.send(*range(50), lane="interactive")
    rig.work(threads=8)

    rig.send(1, queue="other", actor="other")

    assert served.wait(20)
    release.set()


@pytest.mark.guarantee(id="G8")
def test_pacing_is_shared_by_processes_and_leaves_work_unclaimed(rig):
    rig.limit(requests_per_second=0.01)
    rig.send(1, 2, 3)

    assert (rig.values(), rig.another().values()) == ([[1]], [])
    assert rig.state.waiting == 2


@pytest.mark.guarantee(id="G6")
def test_lane_order_applies_at_the_paced_slot(rig):
    rig.limit(requests_per_second=0.01)
    rig.send(1, 2)
    rig.claim()
    rig.send("person", lane="interactive")
    rig.client.delete("queue:q:pace")

    assert rig.values() == [["person"]]


def test_a_delivery_that_makes_no_call_gives_back_its_slot_and_budget(rig):
    rig.limit(requests_per_second=0.01, daily_budget=10)
    rig.send("stale", "live", operation="one")
    [stale] = rig.claim()

    stale.made_call = False
    rig.finish(stale)

    assert rig.values() == [["live"]]
    assert (rig.state.spent, rig.state.counts["calls"]) == (1, 1)


def test_bulk_gets_only_its_share_of_the_pace(rig):
    rig.limit(requests_per_second=100_000, bulk_share=0.000_000_1)
    rig.send(1, 2, lane="bulk")
    assert rig.values() == [[1]]

    rig.send("person", lane="interactive")

    assert rig.values() == [["person"]]


def test_the_budget_stops_lower_lanes_but_not_people(rig):
    rig.limit(daily_budget=7)
    rig.batch(*range(10))
    assert rig.values() == [[0, 1, 2, 3, 4], [5, 6]]
    assert rig.whys == {"queue:q:background:many:us": "budget"}

    rig.send("person", lane="interactive", operation="one")

    assert rig.values() == [["person"]]


@pytest.mark.guarantee(id="G8")
def test_spending_leaves_the_budget_after_a_day(rig):
    rig.limit(daily_budget=3)
    rig.store.merge(spending=[Spend(HOUR - 26, 3), Spend(HOUR - 20, 1)])
    rig.send(1, 2, 3, operation="one")

    assert rig.values() == [[1], [2]]
    assert rig.state.spent == 3


def test_a_pause_of_one_operation_lets_the_others_in_its_lane_through(rig):
    rig.store.merge([Pause("search", time.time() + 3600, Cause.RATE_LIMIT, "429")])
    rig.send("held", lane="interactive", operation="search")
    rig.send("free", lane="interactive", operation="id")
    assert rig.values() == [["free"]]

    rig.store.resume()

    assert rig.values() == [["held"]]


def test_a_shorter_pause_never_replaces_a_longer_one(rig):
    long, short = (Pause("*", int(time.time()) + s, Cause.RATE_LIMIT, "429") for s in (48_925, 2))
    rig.store.merge([long, short])

    assert rig.store.pauses() == [long]


def test_an_operator_can_pause_a_queue(rig):
    rig.limit(paused=True)
    rig.send(1, lane="interactive")

    assert (rig.values(), rig.whys) == ([], {"queue:q:interactive": "paused"})


def test_delays_wait_in_redis_not_in_a_worker(rig):
    rig.actor(print).send_with_options(args=(1,), delay=3_600_000, lane="interactive")
    assert (rig.values(), rig.state.delayed) == ([], 1)

    rig.skip_waits()

    [delivery] = rig.claim()
    assert (delivery.args, str(delivery.stream)) == ((1,), "queue:q:interactive")


def test_a_once_message_waits_only_once(rig):
    rig.send(1, 1, 2, once=True)
    assert rig.values() == [[1], [2]]

    rig.send(1, once=True)

    assert rig.values() == [[1]]


def test_an_idle_consumer_is_woken_by_a_send_rather_than_by_polling(rig, wait_until):
    served = Event()
    rig.actor(lambda _: served.set())
    rig.broker.consumers.clear()
    rig.broker.consume("q", timeout=3_600_000)  # the worker is given this consumer, which would poll hourly
    rig.work(keep_consumers=True)
    wait_until(lambda: rig.client.exists("queue:epoch"))

    rig.send(1)

    assert served.wait(20)
    rig.worker.consumers["q"].stop()
    rig.broker.consumers["q"].wakeup.set()
