from datetime import timedelta
from threading import Event

from django.utils import timezone

from bridgebeats.runtime.heartbeats import heartbeats
from bridgebeats.runtime.models import LastRun
from bridgebeats.runtime.periodic import PeriodicTask, last_runs
from bridgebeats.runtime.scheduler import Scheduler

HOURLY, DAILY, ON_DEAD = (
    PeriodicTask("hourly", 3600, ""),
    PeriodicTask("daily", 86_400, ""),
    PeriodicTask("on_dead", 0, ""),
)


def sent(engine):
    return engine.queue("housekeeping").counts.get("enqueued:interactive", 0)


def test_of_two_schedulers_one_leads_and_the_other_takes_over_where_it_left_off(idle_engine, wait_until):
    with Scheduler([HOURLY], ON_DEAD) as second:
        wait_until(last_runs)
        with Scheduler([HOURLY], ON_DEAD) as standby:
            standby.tick()
            assert (second.leading, standby.leading) == (True, False)
    first_run = last_runs()

    with Scheduler([HOURLY, DAILY], ON_DEAD):
        wait_until(lambda: "daily" in last_runs())

    assert (last_runs()["hourly"], sent(idle_engine)) == (first_run["hourly"], 2)
    assert heartbeats() == []


def test_a_chore_that_fell_due_while_nothing_ran_is_sent_at_once(idle_engine, wait_until):
    LastRun.objects.create(name="hourly", at=timezone.now() - timedelta(hours=5))

    with Scheduler([HOURLY], ON_DEAD):
        assert wait_until(lambda: sent(idle_engine)) == 1


def test_periodic_tasks_do_not_pile_up_while_no_worker_runs(idle_engine):
    for _ in range(10):
        HOURLY.send()

    assert idle_engine.queue("housekeeping").waiting == 1


def test_stopping_during_the_first_tick_does_not_hang(idle_engine, monkeypatch, wait_until):
    planning, scheduler = Event(), Scheduler([HOURLY], ON_DEAD)

    def last_runs_once_stopping():
        planning.set()
        wait_until(lambda: not scheduler._clock.running)
        return {}

    monkeypatch.setattr("bridgebeats.runtime.scheduler.last_runs", last_runs_once_stopping)

    with scheduler:
        planning.wait()

    assert heartbeats() == []
