"""G15: shares of a daily budget, and how idle ones are lent."""

import random
import time

import pytest

from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.policy import Spend

FEEDS = {"firehose": 0.25, "radio": 0.2, "genres": 0.05}


@pytest.fixture
def rig(rig):
    rig.limit(daily_budget=1000, feed_shares=FEEDS, batch_sizes={"many": 50})
    return rig


def offer(rig, caller, count):
    rig.batch(*(f"{caller} {n}" for n in range(count)), caller=Caller(caller), since=time.time() - 9)
    rig.tick()


def spent(rig):
    rig.claim()
    return {name: values for one in rig.state.spending for name, values in one.by_caller.items() if values}


def test_everyone_at_once_gets_a_share_and_owners_split_that_of_jobs(rig):
    for caller in (*FEEDS, "key:1", "key:2"):
        offer(rig, caller, 300)

    assert spent(rig) == {"firehose": 250, "radio": 200, "genres": 50, "key:1": 230, "key:2": 230}


def test_a_job_borrows_idle_shares_but_leaves_every_newcomer_enough_to_start(rig):
    offer(rig, "key:1", 1000)
    assert spent(rig) == {"key:1": 860}

    for caller in FEEDS:
        offer(rig, caller, 60)
    assert spent(rig) == {"key:1": 860, "firehose": 50, "radio": 40, "genres": 10}

    offer(rig, "key:2", 3)
    offer(rig, "key:3", 3)
    assert spent(rig).items() >= {"key:1": 860, "key:2": 3, "key:3": 3}.items()


def test_a_feed_that_waits_for_room_keeps_its_whole_share(rig):
    rig.store.note_demand("radio")

    assert rig.state.budget_left("key:1") == 700


def test_a_feed_borrows_by_the_hour_and_never_from_jobs(rig):
    hour = int(time.time() // 3600)
    rig.store.merge(spending=[Spend(hour - 3, 200, {"radio": 200})])
    assert [rig.state.budget_left(name) for name in ("radio", "firehose")] == [20, 250]

    rig.store.merge(spending=[Spend(hour - 2, 240, {"radio": 240})])
    assert [rig.state.budget_left(name) for name in ("radio", "firehose", "key:1")] == [0, 250, 460]


def test_a_batch_that_the_budget_cannot_fill_does_not_linger(rig):
    rig.store.merge(spending=[Spend(int(time.time() // 3600), 247, {"firehose": 247})])
    rig.batch(1, 2, 3, lane="bulk", caller=Caller("firehose"))

    rig.tick()

    assert rig.values() == [[1, 2, 3]]


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_callers_overspends_or_shuts_a_newcomer_out(rig, seed):
    chance = random.Random(seed)
    rig.limit(daily_budget=200)
    callers = chance.sample([*FEEDS, "key:1", "key:2"], 5)
    for caller in callers:
        assert rig.state.budget_left(caller) > 0
        offer(rig, caller, chance.randrange(1, 200))
        rig.claim()

    assert spent(rig).keys() == set(callers)
    assert rig.state.spent <= 200
