import re
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from bridgebeats.queueing.broker import get_broker
from bridgebeats.web import keys

ALERTS = files("bridgebeats.monitoring") / "alerts.yml"


def get(scopes=("metrics",)):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {keys.create('scraper', scopes)[1]}"})


def scrape():
    """By name, and then by the labels' values in the order of their names."""
    series = {}
    for family in text_string_to_metric_families(get().text):
        for sample in family.samples:
            labels = tuple(value for _, value in sorted(sample.labels.items()))
            series.setdefault(sample.name.removeprefix("bridgebeats_"), {})[labels] = sample.value
    return series


def test_metrics_need_their_scope(idle_engine):
    assert (Client().get("/metrics").status_code, get(["lookup"]).status_code) == (401, 403)


def test_lingering_work_is_told_apart_from_runnable_work(idle_engine, track):
    idle_engine.begin(track.url("spotify"), lane="bulk")
    idle_engine.begin(track.url("tidal"))

    metrics = scrape()

    depths = {labels: depth for labels, depth in metrics["queue_depth"].items() if depth}
    assert depths == {
        ("bulk", "track-id", "spotify", "linger"): 1,
        ("interactive", "track-id", "tidal", "runnable"): 1,
    }
    assert metrics["queue_oldest_age_seconds"]["bulk", "", "spotify", "runnable"] == 0
    assert ("bulk", "track-id", "spotify", "linger") in metrics["queue_oldest_age_seconds"]


def test_every_heartbeat_is_there_and_a_missing_role_counts_as_zero(idle_engine, beat):
    beat("worker", ago=60)
    beat("firehose", lag_seconds=4.5, host="somewhere", totals={"events": 7})

    metrics = scrape()

    assert metrics["heartbeat_age_seconds"]["host:1", "worker"] >= 60
    assert [metrics["processes"][role,] for role in ("worker", "scheduler", "firehose")] == [0, 0, 1]
    assert metrics["lag_seconds"] == {("firehose",): 4.5}
    assert metrics["process_detail"]["totals_events", "host:1", "firehose"] == 7


def test_finished_lookups_fill_the_histogram(engine, track, wait_until):
    engine.look_up(track.url("spotify"))

    wait_until(lambda: scrape()["lookup_duration_seconds_count"]["interactive",] == 1)
    assert scrape()["provider_calls_total"]["tidal",] == engine.simulator.calls("tidal") > 0


def test_a_refunded_call_does_not_look_like_a_reset(idle_engine, redis_client):
    redis_client.hset("queue:tidal:counts", "calls", 10)
    scrape()
    redis_client.hincrby("queue:tidal:counts", "calls", -1)

    assert scrape()["provider_calls_total"]["tidal",] == 10


def test_a_full_redis_is_still_scraped_and_a_dead_one_is_reported(idle_engine, spare_redis, monkeypatch):
    monkeypatch.setattr(get_broker(), "url", spare_redis.url)
    get_broker().client.config_set("maxmemory", 1)
    assert scrape()["redis_max_bytes"] == {(): 1} and "provider_calls_total" in scrape()

    spare_redis.kill()

    assert scrape()["store_up"] == {("redis",): 0, ("database",): 1}


def test_the_alert_rules_and_the_manual_name_only_metrics_that_exist(idle_engine, beat):
    beat("prober", lag_seconds=0)
    exported = set(re.findall(r"# TYPE (\w+)", get().text))
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()

    assert set(re.findall(r"bridgebeats_\w+", ALERTS.read_text() + manual)) <= exported
    assert [name for name in exported if f"`{name.removeprefix('bridgebeats_')}`" not in manual] == []


@pytest.mark.skipif(not shutil.which("promtool"), reason="Prometheus's promtool is not installed")
def test_prometheus_accepts_the_metrics_and_the_rules_fire_when_they_should(idle_engine):
    for arguments in (["check", "metrics"], ["test", "rules", Path(__file__).with_name("alert_cases.yml")]):
        checked = subprocess.run(["promtool", *arguments], input=get().text, text=True, capture_output=True)
        assert checked.returncode == 0, checked.stdout + checked.stderr
