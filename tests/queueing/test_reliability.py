import time
from threading import Event, Thread

import dramatiq
import pytest
import redis

from bridgebeats.queueing.errors import CallFailedError, PauseError
from bridgebeats.queueing.policy import Cause, Spend
from bridgebeats.queueing.probes import Probes
from bridgebeats.redis import Lease, problems


def test_finished_entries_leave_nothing_behind(rig):
    served = []
    act = rig.actor(served.append)
    rig.work()

    for number in range(200):
        act.send(number)
    rig.join()

    assert sorted(served) == list(range(200))
    assert rig.client.xlen("queue:q:background") == 0


def test_the_same_broker_runs_on_fakeredis(fake_rig):
    served = []

    def act(delivery):
        if not delivery.entries[0].failures:
            raise CallFailedError("once")
        served.extend(entry.value for entry in delivery.entries)

    fake_rig.limit(requests_per_second=1000, daily_budget=100)
    fake_rig.actor(act, takes_delivery=True)
    fake_rig.batch(1, 2, since=1)
    fake_rig.tick()
    fake_rig.work()
    fake_rig.join()

    assert served == ["1", "2"]


def test_retries_back_off_and_end_in_the_dead_letters_with_bytes_and_reason(rig):
    rig.limit(retry_backoff=5)
    rig.send("doomed")
    [(_, sent)] = rig.client.xrange("queue:q:background")
    waits = []
    for _ in range(5):
        rig.skip_waits()
        rig.finish(*rig.claim(), ValueError("boom"))
        waits += [
            at / 1000 - time.time() for _, at in rig.client.zrange("queue:q:delayed", 0, 0, withscores=True)
        ]

    assert waits == pytest.approx([5, 10, 20, 40], abs=2.4)
    [dead] = rig.dead
    assert (dead.payload, dead.reason) == (sent[b"message"], "failed after 5 attempts: ValueError: boom")
    assert rig.state.waiting == 0


def test_a_retry_keeps_its_first_timestamp(rig):
    rig.send(1, since=1000)
    rig.finish(*rig.claim(), ValueError())
    rig.skip_waits()
    rig.claim()

    [(_, entry)] = rig.client.xrange("queue:q:background")
    assert (entry[b"enqueuedAt"], entry[b"failures"]) == (b"1000000", b"1")


def test_waits_spend_no_attempt(rig):
    rig.limit(attempts=2)
    rig.send(1)
    for _ in range(10):
        rig.skip_waits()
        rig.finish(*rig.claim(), dramatiq.Retry(delay=60_000))

    assert (rig.dead, rig.state.waiting, rig.state.counts["waits"]) == ([], 1, 10)


def test_failures_in_a_row_send_one_probe_and_pause_nothing_by_themselves(rig):
    rig.limit(retry_backoff=20)
    rig.send(*range(10))

    for delivery in rig.claim():
        rig.finish(delivery, CallFailedError("no connection", probe="one"))

    assert [delivery.actor_name for delivery in rig.claim()] == ["probe_provider"]
    assert (rig.store.pauses(), rig.state.counts["failures"]) == ([], 10)


def test_once_a_probe_has_failed_no_attempt_is_spent_until_one_passes(rig):
    probes = Probes(rig.store, "one")
    assert [probes.failed(cooldown=10) for _ in range(3)] == [10, 20, 30]
    rig.send(1)

    rig.finish(*rig.claim(), CallFailedError("500", probe="one"))
    probes.passed("another value")
    rig.skip_waits()
    [retry] = [delivery for delivery in rig.claim() if delivery.actor_name == "act"]
    rig.finish(retry, CallFailedError("500", probe="one"))

    assert (rig.state.counts["waits"], rig.state.counts["failures"]) == (1, 1)


@pytest.mark.parametrize("payload", [None, b"", b"null", b"{", b"\xff\xfe", b'{"args": 1}', b"[" * 100_000])
@pytest.mark.guarantee(id="G3")
def test_poison_is_kept_as_a_dead_letter_and_blocks_nothing(rig, payload):
    rig.client.xadd("queue:q:background", {"other": 1} if payload is None else {"message": payload})
    rig.send("good")

    assert rig.values() == [["good"]]
    assert [(dead.payload, dead.reason) for dead in rig.dead] == [
        (payload or b"", "its payload is not a message")
    ]


def test_a_message_for_an_unknown_actor_is_a_dead_letter(rig):
    rig.send(1, actor="nobody")
    rig.work()
    rig.join()

    assert ["nobody" in dead.reason for dead in rig.dead] == [True]


def test_a_dead_workers_message_is_reclaimed_without_spending_an_attempt(rig):
    rig.send(*range(250))  # more than one page of XAUTOCLAIM
    rig.claim()
    assert rig.another().values() == []

    rig.age_leases()

    deliveries = rig.another().claim()
    assert [delivery.args[0] for delivery in deliveries] == list(range(250))
    assert {delivery.entries[0].failures for delivery in deliveries} == {0}


@pytest.mark.guarantee(id="G2")
def test_a_late_outcome_from_a_worker_that_was_given_up_changes_nothing(rig):
    rig.send(1)
    [late] = rig.claim()
    rig.age_leases()
    successor = rig.another()
    [current] = successor.claim()

    rig.finish(late, ValueError("would make a second copy"))
    assert (rig.state.waiting, rig.state.streams[1].running) == (0, 1)

    successor.finish(current)
    assert rig.client.xlen("queue:q:background") == 0


@pytest.mark.guarantee(id="G4")
def test_a_message_that_keeps_killing_its_worker_is_a_dead_letter(rig):
    rig.send("killer")
    crashes = 0
    while rig.another().claim():
        rig.age_leases()
        crashes += 1

    assert crashes == 5
    assert [dead.reason for dead in rig.dead] == ["its worker died 5 times while running it"]


def test_after_two_crashes_batch_mates_come_back_apart(rig):
    rig.batch(*range(5))
    for _ in range(2):
        rig.another().claim()
        rig.age_leases("queue:q:background:many:us")

    survivor = rig.another()
    first = survivor.values()
    rig.skip_waits()

    assert sorted(first + survivor.values()) == [[0], [1], [2], [3], [4]]


@pytest.mark.guarantee(id="G4")
def test_live_work_renews_its_lease_and_is_not_stolen(rig, wait_until):
    rig.limit(reclaim_after=4)
    release, runs = Event(), []
    rig.actor(lambda value: runs.append(value) or (release.wait(30) and None))
    rig.send(1)
    rig.work()
    wait_until(lambda: runs)

    def idle():
        return rig.client.xpending_range("queue:q:background", "workers", "-", "+", 1)[0][
            "time_since_delivered"
        ]

    wait_until(lambda: idle() > 300)
    wait_until(lambda: idle() < 300)

    assert rig.another().values() == []
    release.set()
    rig.join()
    assert runs == [1]


def test_shutdown_finishes_running_work_and_claims_no_more(rig, wait_until):
    release, runs = Event(), []
    rig.actor(lambda value: runs.append(value) or (release.wait(30) and None))
    rig.send(*range(5))
    rig.work(threads=1)
    wait_until(lambda: runs)

    stopping = Thread(target=rig.worker.stop)
    stopping.start()
    wait_until(lambda: rig.broker.lanes.stopping)
    release.set()
    stopping.join()

    assert (runs, rig.state.waiting, rig.state.streams[1].running) == ([0], 4, 0)


def test_a_clean_hand_back_counts_as_nothing(rig):
    rig.send(1)
    for _ in range(10):
        rig.consumer.requeue(rig.claim())
        rig.consumer.close()

    assert (rig.values(), rig.dead) == ([[1]], [])
    assert not {"failures", "crashes", "waits"} & set(rig.state.counts)


def test_a_lost_group_is_made_again_from_the_start(rig):
    rig.send(1)
    rig.finish(*rig.claim())
    rig.send(2, 3)

    rig.client.xgroup_destroy("queue:q:background", "workers")

    assert rig.values() == [[2], [3]]


@pytest.mark.guarantee(id="G2")
def test_an_outcome_that_redis_missed_is_stored_once_it_is_back(breakable_rig, spare_redis):
    rig = breakable_rig
    rig.send(1)
    [delivery] = rig.claim()
    spare_redis.stop()

    with pytest.raises(dramatiq.BrokerConnectionError):
        rig.finish(delivery, ValueError())
    spare_redis.start()
    rig.consumer.close()
    rig.skip_waits()

    assert [delivery.entries[0].failures for delivery in rig.claim()] == [1]


@pytest.mark.parametrize("mishap", ["restart", "wipe"])
def test_a_worker_carries_on_after_a_restart_or_wipe_in_a_new_epoch(breakable_rig, spare_redis, mishap):
    rig, served = breakable_rig, []
    rig.actor(served.append)
    rig.work()
    before = rig.send(1)
    rig.join()

    getattr(spare_redis, mishap)()
    rig.send(2)
    rig.join()

    assert served == [1, 2]
    assert rig.broker.epoch() == rig.broker.epoch() > before


def test_pauses_and_spending_come_back_after_a_wipe_before_any_call(rig):
    rig.send(1)
    rig.finish(*rig.claim(), PauseError("429", 48_925, Cause.RATE_LIMIT))
    rig.policy.spending = [Spend(int(time.time() // 3600), 700, {"radio": 100})]
    time.sleep(0.002)  # an epoch is a time in milliseconds

    rig.client.flushall()
    rig.send(2, lane="interactive")

    assert (rig.values(), rig.whys, rig.state.spent) == ([], {"queue:q:interactive": "rate_limit"}, 700)


def test_a_full_redis_refuses_new_work_and_still_drains(breakable_rig):
    rig = breakable_rig
    rig.limit(requests_per_second=100_000)
    rig.send(1, 2)
    rig.client.config_set("maxmemory", 1)

    with pytest.raises(redis.OutOfMemoryError):
        rig.send(3)
    served = []
    rig.actor(served.append)
    rig.work()
    rig.join()

    assert sorted(served) == [1, 2]


def test_a_redis_that_could_lose_queues_is_reported(breakable_rig):
    assert problems(breakable_rig.client) == []

    breakable_rig.client.config_set("maxmemory-policy", "allkeys-lru")

    assert ["noeviction" in problem for problem in problems(breakable_rig.client)] == [True]


def test_a_lease_has_one_holder_until_it_lapses(redis_client):
    first, second = Lease(redis_client, "x", 60), Lease(redis_client, "x", 60)
    assert [first.hold(), second.hold(), first.hold()] == [True, False, True]

    redis_client.delete("lease:x")

    assert [second.hold(), first.hold()] == [True, False]
    first.release()
    assert not first.hold()
