from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.queueing.lanes import BACKGROUND, BULK, INTERACTIVE, lane_order
from bridgebeats.queueing.middleware import ThreadShares
from bridgebeats.queueing.policy import backoff, should_flush
from bridgebeats.queueing.store import Stream


@pytest.mark.parametrize(
    ("dequeue", "bulk_ready", "order"),
    [
        (1, True, (INTERACTIVE, BACKGROUND, BULK)),
        (7, False, (INTERACTIVE, BACKGROUND)),
        (8, True, (BACKGROUND, INTERACTIVE, BULK)),
        (16, True, (BULK, INTERACTIVE, BACKGROUND)),
        (16, False, (BACKGROUND, INTERACTIVE)),
        (24, True, (BACKGROUND, INTERACTIVE, BULK)),
    ],
)
def test_aging_slots_are_led_by_background_and_bulk_in_turn(dequeue, bulk_ready, order):
    assert lane_order(dequeue, 8, bulk_ready=bulk_ready) == order


@given(start=st.integers(1, 10**6), interval=st.integers(2, 50))
def test_each_lower_lane_leads_once_in_any_two_intervals(start, interval):
    leaders = [lane_order(n, interval, bulk_ready=True)[0] for n in range(start, start + 2 * interval)]

    assert (leaders.count(BACKGROUND), leaders.count(BULK)) == (1, 1)


@pytest.mark.parametrize(
    ("count", "age", "flush"),
    [(50, 0, True), (49, 59.9, False), (1, 60, True), (0, 1000, False), (3, None, False), (50, None, True)],
)
def test_a_batch_leaves_by_size_or_age(count, age, flush):
    assert should_flush(count, age, 50, 60) is flush


def test_backoff_doubles_five_times_and_stops_at_a_minute():
    assert [backoff(5, failures) for failures in (0, 1, 2, 3, 4, 1000)] == [5, 10, 20, 40, 60, 60]
    assert backoff(1, 1000) == 32


@pytest.mark.parametrize(
    "name", ["queue:spotify:bulk", "queue:spotify:bulk:track-id:us", "queue:q:bulk:a:us:f3"]
)
def test_stream_names_read_back(name):
    assert str(Stream.parse(name)) == name


@given(threads=st.integers(2, 64), queues=st.lists(st.sampled_from("abcdefgh"), max_size=60))
def test_lower_lanes_never_take_the_last_thread(threads, queues):
    pool, taken = ThreadShares(threads), 0
    for queue in queues:
        share, lower = pool.reserve(queue, Event())
        pool.release(queue, share - lower)
        taken += lower

    assert taken < threads
    assert pool.reserve("another", Event())[0] >= 1


def test_four_stalled_queues_leave_threads_for_a_fifth():
    pool = ThreadShares(32)
    for queue in "abcd" * 3:
        pool.reserve(queue, Event())

    assert pool.reserve("e", Event())[0] >= 1


def test_a_starved_queue_is_woken_when_another_gives_a_thread_back():
    pool, freed = ThreadShares(1), Event()
    pool.reserve("a", Event())
    assert pool.reserve("b", freed) == (0, 0)

    pool.release("a", 1)

    assert freed.is_set()
