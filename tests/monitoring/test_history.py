from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.lookups import corrections
from bridgebeats.monitoring import history, latency


def test_a_lookup_is_counted_once_and_neither_a_catalogue_hit_nor_a_correction_is(engine, track, wait_until):
    engine.look_up(track.url("spotify"))
    wait_until(latency.totals)
    known = engine.look_up(track.url("spotify"), to="tidal")
    corrections.mark_absent(engine.recording(known["id"]), "tidal")

    totals = latency.totals()

    assert totals["finished:interactive:complete"] == sum(latency.buckets_of(totals, "interactive")) == 1


def test_history_gives_rates_and_stays_bounded(idle_engine, redis_client, monkeypatch):
    clock = SimpleNamespace(now=1_200_000)
    monkeypatch.setattr(history, "time", SimpleNamespace(time=lambda: clock.now))
    for _ in range(70):
        clock.now += 10
        redis_client.hincrby(latency.KEY, "finished:bulk:complete", 5)
        redis_client.hincrby("queue:tidal:counts", "calls", 2)
        history.take_sample()

    minutes, hours = (history.intervals(history.WINDOWS[name]) for name in ("10m", "2h"))

    assert {(one.per_minute("finished"), one.per_minute("calls:tidal")) for one in minutes + hours} == {
        (30, 12)
    }
    assert (len(minutes), len(hours), redis_client.zcard(history.WINDOWS["10m"].key)) == (61, 5, 62)


@given(st.lists(st.floats(0, latency.BOUNDS[-1]), min_size=1))
def test_a_median_lies_in_the_bucket_of_the_true_one(times):
    edges = list(zip((-1, *latency.BOUNDS), latency.BOUNDS, strict=False))
    buckets = [sum(low < time <= high for time in times) for low, high in edges]
    median = sorted(times)[(len(times) - 1) // 2]

    low, high = next((low, high) for low, high in edges if low < median <= high)

    assert low <= latency.quantile([*buckets, 0], 0.5) <= high + 1e-9
