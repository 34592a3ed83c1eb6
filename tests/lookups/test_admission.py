import pytest
import redis

from bridgebeats import lookups
from bridgebeats.lookups import admission
from bridgebeats.lookups.admission import AdmissionQueue, room, shed_counts, start_discovered


@pytest.fixture
def queue(redis_client):
    return AdmissionQueue("test")


def drain(queue):
    admitted = []
    queue.admit(100, lambda items: admitted.extend(items) or len(items))
    return admitted


@pytest.mark.guarantee(id="G12")
def test_a_queue_keeps_a_days_capacity_and_sheds_the_least_wanted(idle_engine, queue):
    idle_engine.tune(
        spotify_daily_budget=6, radio_budget_percent=50, firehose_budget_percent=0, genres_budget_percent=0
    )

    queue.add({"a": 1, "b": 5, "c": 2, "d": 4, "e": 3}, ["spotify"])

    assert (drain(queue), shed_counts()) == (["b", "d", "e"], {"test": 2})
    assert room("spotify", 100, lookups.Caller("radio")) == 3


def test_replacing_keeps_only_the_heaviest_of_the_new_items(queue, monkeypatch):
    monkeypatch.setattr(admission, "MOST_WAITING", 2)
    queue.replace({"old": 9})

    queue.replace({"a": -3, "b": -1, "c": -2})

    assert drain(queue) == ["b", "c"]


def test_items_keep_their_places_until_their_work_is_stored(queue):
    queue.replace({"a": 3, "b": 2, "c": 1})

    with pytest.raises(ZeroDivisionError):
        queue.admit(2, lambda items: 1 / 0)

    assert drain(queue) == ["a", "b", "c"]
    assert len(queue) == 0


def test_items_that_need_no_work_leave_without_counting(queue):
    queue.replace({"done": 4, "a": 3, "b": 2, "c": 1})

    assert queue.admit(0, len) == 0
    assert queue.admit(2, lambda items: len({*items} - {"done"})) == 2
    assert drain(queue) == ["c"]


def test_a_full_redis_is_an_outage_like_any_other(monkeypatch):
    def refuse(requests):
        raise lookups.QueueFullError

    monkeypatch.setattr(lookups, "start", refuse)

    with pytest.raises(redis.RedisError):
        start_discovered([])
