import time

from hypothesis import given
from hypothesis import strategies as st

from admin_ui.charts import Scale, charts_of
from bridgebeats.monitoring.history import WINDOWS, Interval
from bridgebeats.queueing.broker import get_broker
from tests.console.helpers import logged, said, text_of


def test_while_redis_is_down_the_pages_render_and_say_so(
    console, idle_engine, track, spare_redis, monkeypatch
):
    [id] = idle_engine.begin(track.url("spotify"))
    spare_redis.kill()
    monkeypatch.setattr(get_broker(), "url", spare_redis.url)

    assert "is not working" in (text := text_of(console.get("/admin/"))) and "Redis cannot be reached" in text
    assert "pending Redis cannot be reached" in text_of(console.get(f"/admin/lookups/{id}/"))
    for path in ("lookups", "dead-letters", "corrections", "jobs", "settings", "keys"):
        assert console.get(f"/admin/{path}/").status_code == 200
    assert said(console.post("/admin/genres/refresh/")).startswith("Redis is away") and not logged()


def test_a_chart_places_each_value_by_its_time_and_leaves_a_gap_where_nothing_finished():
    now, finished = time.time(), {"finished:bulk:complete": 5, "bucket:bulk:7": 5}
    intervals = [
        Interval(now - ago, 10, counts, {}) for ago, counts in ((300, finished), (150, {}), (0, finished))
    ]

    throughput, latency, calls, _ = charts_of(intervals, WINDOWS["10m"], [])

    [line] = throughput.lines
    assert (line.label, line.latest, [label for label, _ in throughput.ticks]) == (
        "bulk",
        "30",
        ["0", "20", "40"],
    )
    assert [point.split()[1] for point in line.path.split("L")] == ["25.0h0", "100.0", "25.0"]
    assert (latency.lines[0].path.count("M"), calls.lines) == (2, [])


@given(st.lists(st.floats(1e-6, 1e12)))
def test_every_value_stays_inside_its_chart(values):
    for scale in (Scale.of_amounts(values), Scale.of_times(values)):
        assert all(0 <= float(scale.y(value)) <= 100 for value in (0, *values, *scale.ticks))


def test_a_command_that_does_its_own_work_is_not_an_outage(console, engine, wait_until):
    text = wait_until(lambda: "is not working" not in (text := text_of(console.get("/admin/"))) and text)

    assert "A command is doing the work itself" in text
