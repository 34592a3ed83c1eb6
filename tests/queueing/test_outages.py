"""What the broker does while Redis or the application's own store is away."""

import time

import dramatiq
import pytest

from bridgebeats.queueing.errors import PauseError
from bridgebeats.queueing.policy import Cause, Pause


def away(*arguments):
    raise OSError("the database is away")


def test_a_consumer_outlives_the_loss_of_redis_and_the_database_together(
    breakable_rig, monkeypatch, wait_until
):
    rig, served, loads = breakable_rig, [], []

    def lose_both(number):
        if not served:
            monkeypatch.setattr(rig.policy, "load", lambda queue: away(loads.append(queue)))
            rig.client.flushall()
            wait_until(lambda: loads)
        served.append(number)

    rig.actor(lose_both)
    rig.work()
    rig.send(1)
    wait_until(lambda: served)
    loads.clear()
    wait_until(lambda: len(loads) > 3, timeout=10)

    rig.policy.load = lambda queue: ((), ())
    rig.send(2)
    rig.join()

    assert served == [1, 2]


@pytest.mark.parametrize("lost", ["redis", "database"])
def test_a_retry_after_that_arrives_while_a_store_is_away_is_kept_in_both(
    breakable_rig, spare_redis, monkeypatch, lost
):
    rig = breakable_rig
    rig.send(1)
    [delivery] = rig.claim()

    with monkeypatch.context() as patch:
        spare_redis.stop() if lost == "redis" else patch.setattr(rig.policy, "save_pause", away)
        with pytest.raises(dramatiq.BrokerConnectionError):
            rig.finish(delivery, PauseError("429", 3600, Cause.RATE_LIMIT))
    if lost == "redis":
        spare_redis.start()

    assert (rig.values(), rig.whys) == ([], {"queue:q:background": "rate_limit"})
    assert rig.policy.pauses[-1].cause is Cause.RATE_LIMIT


def test_a_wipe_does_not_let_the_next_call_come_early(rig):
    rig.limit(requests_per_second=0.01)
    rig.send(1)
    rig.finish(*rig.claim())
    time.sleep(0.002)  # an epoch is a time in milliseconds

    rig.client.flushall()
    rig.send(2)

    assert rig.values() == rig.values() == rig.another().values() == []


def test_periodic_tasks_that_an_outage_turns_back_do_not_pile_up(rig):
    for _ in range(5):
        rig.send("sweep", once=True)
        for delivery in rig.claim():
            rig.finish(delivery, dramatiq.Retry(delay=60_000))

    assert rig.state.waiting == 1
    rig.skip_waits()
    assert rig.values() == [["sweep"]]


def test_a_once_message_that_is_put_back_is_dropped_if_an_equal_one_waits(rig):
    rig.send("sweep", once=True)
    [delivery] = rig.claim()
    rig.send("sweep", once=True)

    rig.finish(delivery, dramatiq.Retry(delay=60_000))

    assert (rig.state.waiting, rig.values()) == (1, [["sweep"]])


def late_deliveries(rig, count):
    rig.send(*range(count))
    deliveries = rig.claim()
    for delivery in deliveries:
        delivery.claimed_at -= 10
    rig.limit(requests_per_second=0.01)
    return deliveries


def test_of_deliveries_that_were_held_up_together_only_one_makes_its_call(rig):
    first, second = late_deliveries(rig, 2)

    rig.broker.confirm_turn(first, "one")
    with pytest.raises(dramatiq.Retry):
        rig.broker.confirm_turn(second, "one")

    assert (first.made_call, second.made_call) == (True, False)


@pytest.mark.parametrize(("burst", "waits"), [(1, True), (2, False)])
def test_a_call_that_would_come_too_soon_after_the_last_waits_a_moment(rig, monkeypatch, burst, waits):
    rig.send(1, 2)
    deliveries, slept = rig.claim(), []
    rig.limit(requests_per_second=0.01, burst=burst)
    monkeypatch.setattr("bridgebeats.queueing.consumer.time.sleep", slept.append)

    for delivery in deliveries:
        delivery.claimed_at = time.monotonic() + 60
        rig.broker.confirm_turn(delivery, "one")

    assert slept == [0, 0.25 * waits]


def test_a_delivery_that_was_held_up_heeds_a_pause_that_began_meanwhile(rig):
    paused, other = late_deliveries(rig, 2)
    rig.store.merge([Pause("one", time.time() + 60, Cause.RATE_LIMIT, "429")])

    with pytest.raises(dramatiq.Retry):
        rig.broker.confirm_turn(paused, "one")
    rig.broker.confirm_turn(other, "another")
