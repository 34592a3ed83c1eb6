import threading
import time

import pytest
import redis

from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Pause, Spend
from bridgebeats.runtime import tunables
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus, pause_provider, resume_provider


@pytest.fixture
def pause(idle_engine):
    """Pauses Tidal in SQL and in Redis, as a worker does. Gives the pause's end."""

    def pause(operation, seconds, cause):
        made = Pause(operation, int(time.time()) + seconds, cause, "status 5xx")
        idle_engine.broker.policy.save_pause("tidal", made)
        idle_engine.broker.store("tidal").merge([made])
        return made.until

    return pause


def test_the_longest_pause_that_covers_an_operation_blocks_it(idle_engine, pause):
    outage = Blocker(Cause.OUTAGE, "status 5xx", pause("*", 600, Cause.OUTAGE))
    limit = Blocker(Cause.RATE_LIMIT, "rate limited", pause("search", 3600, Cause.RATE_LIMIT))
    status, queue = ProviderStatus(), idle_engine.broker.inspect("tidal")

    for operation, expected in (("isrc", outage), ("search", limit), (None, limit)):
        assert status.blocker("tidal", operation) == expected
        assert ProviderStatus.queue_blocker(queue, Lane.INTERACTIVE, operation) == expected
    assert ("tidal" in status, "spotify" in status) == (True, False)


def test_an_operators_pause_comes_first_and_resuming_leaves_a_rate_limit(pause):
    pause("*", 3600, Cause.RATE_LIMIT)

    pause_provider("tidal")
    assert ProviderStatus().blocker("tidal") == Blocker(Cause.OPERATOR, "paused by the operator", None)

    resume_provider("tidal")
    assert ProviderStatus().blocker("tidal").cause is Cause.RATE_LIMIT


def test_a_spent_budget_blocks_jobs_but_not_people(idle_engine):
    tunables.change({"tidal_daily_budget": "10"})
    idle_engine.broker.store("tidal").merge(spending=[Spend(int(time.time() // 3600), 10)])
    status = ProviderStatus()

    assert status.blocker("tidal") is None
    assert {name: one.cause for name, one in status.job_blockers(["tidal", "spotify"]).items()} == {
        "tidal": Cause.BUDGET
    }


def test_any_number_of_questions_cost_one_query_and_no_call_to_redis(
    pause, monkeypatch, django_assert_num_queries
):
    pause("*", 3600, Cause.DENIED)
    monkeypatch.setattr(tunables.overrides, "current", dict)  # the settings are reread on their own timer
    callers, execute = [], redis.Redis.execute_command

    def noting_the_thread(*arguments, **options):
        callers.append(threading.current_thread())
        return execute(*arguments, **options)

    monkeypatch.setattr(redis.Redis, "execute_command", noting_the_thread)

    with django_assert_num_queries(0):
        status = ProviderStatus()
    with django_assert_num_queries(1):
        blocked = [name for name in ("tidal", "spotify", "deezer") if status.blocker(name, "isrc")]

    assert blocked == ["tidal"]
    assert threading.current_thread() not in callers
