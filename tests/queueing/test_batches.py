import time

import pytest

from bridgebeats.queueing.errors import BadValueError, CallFailedError, NoBatchesError, PauseError
from bridgebeats.queueing.policy import Cause

STREAM = "queue:q:background:many:us"
DAY_AGO = time.time() - 86_401


def test_a_full_batch_leaves_at_once_and_the_rest_linger(rig):
    rig.limit(gate_size=1000)
    rig.batch(*range(12), lane="bulk")
    rig.tick()

    assert rig.values() == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]
    assert rig.whys == {"queue:q:bulk:many:us": "linger"}
    assert rig.state.counts["enqueued:bulk"] == 12


def test_the_tick_lets_an_aged_batch_go_whatever_the_bulk_gate_says(rig):
    rig.limit(gate_size=1000)
    rig.batch(1, lane="bulk", since=DAY_AGO)
    rig.batch(2, lane="bulk")
    assert rig.values() == []

    rig.tick()
    assert rig.values() == [[1, 2]]

    rig.batch(3, lane="bulk")
    rig.tick()
    assert rig.values() == []


def test_a_follow_up_lingers_less_than_the_first_rung_ahead_of_it(rig):
    rig.batch(1, lane="bulk", since=time.time() - 3600)
    rig.tick()
    assert rig.values() == []

    rig.batch(2, lane="bulk", follow_up=True, since=time.time() - 601)
    rig.tick()

    assert rig.values() == [[1, 2]]


def test_interactive_work_and_operations_that_cannot_batch_do_not_linger(rig):
    rig.batch(1, lane="interactive")
    rig.send(2, operation="one", partition="US")

    assert [str(delivery.stream) for delivery in rig.claim()] == [
        "queue:q:interactive:many:us",
        "queue:q:background",
    ]


def test_countries_never_share_a_batch(rig):
    for country in ("US", "JP"):
        rig.send(country, operation="many", partition=country, since=DAY_AGO)
    rig.tick()

    assert sorted(rig.values()) == [["JP"], ["US"]]


def test_duplicates_cost_one_slot(rig):
    rig.batch(1, 1, 2, 2, 3, 4, 5, 6)

    assert rig.values() == [[1, 1, 2, 2, 3, 4, 5]]
    assert rig.state.spent == 5


@pytest.mark.parametrize("stamp", ["soon", "", "nan", "-1", "9" * 30])
def test_a_bad_timestamp_gives_way_to_the_time_in_the_entry_id(rig, stamp):
    rig.send(1)
    [(_, fields)] = rig.client.xrange("queue:q:background")
    rig.client.delete("queue:q:background")
    rig.client.sadd("queue:q:batches", STREAM)
    rig.client.xadd(STREAM, {**fields, b"enqueuedAt": stamp}, id=f"{int(DAY_AGO * 1000)}-0")

    rig.tick()

    assert rig.values() == [[1]]


def test_reclaimed_entries_count_against_the_batch_size(rig):
    rig.batch(1, 2, 3, since=DAY_AGO)
    rig.tick()
    rig.claim()
    rig.age_leases(STREAM)
    rig.batch(4, 5, 6, 7)

    batches = rig.another().values()

    assert [len(batch) for batch in batches] == [5, 2]
    assert sorted(value for batch in batches for value in batch) == [1, 2, 3, 4, 5, 6, 7]


def test_a_rate_limit_keeps_the_batch_and_spends_no_attempt(rig):
    rig.limit(attempts=1)
    rig.batch(*range(5))

    rig.finish(*rig.claim(), PauseError("429", 3600, Cause.RATE_LIMIT, "many"))

    assert (rig.values(), rig.whys, rig.dead) == ([], {STREAM: "rate_limit"}, [])
    rig.store.resume()
    [delivery] = rig.claim()
    assert [(entry.value, entry.failures) for entry in delivery.entries] == [(str(n), 0) for n in range(5)]


def test_a_failed_request_cools_only_its_own_stream_for_longer_each_time(rig):
    rig.limit(cooldown=10)
    rig.batch("a", since=DAY_AGO)
    rig.tick()
    rests = []
    for _ in range(4):
        rig.skip_waits()
        rig.finish(*rig.claim(), CallFailedError("503"))
        rests.append(rig.state.cooldowns[STREAM] - time.time())

    assert rests == pytest.approx([10, 20, 40, 60], abs=4)
    rig.batch(*range(5))
    rig.batch(*range(5), lane="bulk")
    assert [str(delivery.stream) for delivery in rig.claim()] == ["queue:q:bulk:many:us"]
    assert rig.whys == {STREAM: "cooldown"}


def test_a_success_resets_the_cooldown(rig):
    rig.limit(cooldown=10)
    rig.batch(*range(5))
    rig.finish(*rig.claim(), CallFailedError("503"))
    rig.skip_waits()
    rig.finish(*rig.claim())

    rig.batch(*range(5))
    rig.finish(*rig.claim(), CallFailedError("503"))

    assert rig.state.cooldowns[STREAM] - time.time() <= 10


@pytest.mark.guarantee(id="G5")
def test_only_the_value_missing_from_a_reply_is_retried_and_it_does_not_linger_again(rig):
    rig.batch(*range(5), lane="bulk")
    [delivery] = rig.claim()

    delivery.unanswered = [delivery.entries[3]]
    rig.finish(delivery)
    rig.skip_waits()

    [retry] = rig.claim()
    assert [(entry.value, entry.failures) for entry in retry.entries] == [("3", 1)]


@pytest.mark.parametrize("error", [BadValueError("400"), CallFailedError("500"), KeyError("a bug")])
@pytest.mark.guarantee(id="G11")
def test_one_bad_value_never_fails_its_batch_mates(rig, error):
    rig.limit(batch_sizes={"many": 50})
    served, calls = [], []

    def act(delivery):
        values = [entry.message.args[0] for entry in delivery.entries]
        calls.append(values)
        if 17 in values:
            raise error
        served.extend(values)

    rig.actor(act, takes_delivery=True)
    rig.batch(*range(50))
    rig.work()
    rig.join()

    assert sorted(served) == [n for n in range(50) if n != 17]
    assert [entry.value for entry in rig.dead] == ["17"]
    assert len(calls) < 25
    rig.tick()
    assert len(rig.state.streams) == 3


def test_refused_batches_are_served_singly_and_tried_again_later(rig):
    rig.batch(*range(5))

    rig.finish(*rig.claim(), NoBatchesError("403"))

    assert rig.values() == [[0], [1], [2], [3], [4]]
    rig.client.hset("queue:q:singly", "many", 1)
    rig.batch(*range(5))
    assert rig.values() == [[0, 1, 2, 3, 4]]
