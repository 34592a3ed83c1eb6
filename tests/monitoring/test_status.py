import json
import time
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection

from actors.schedule import SCHEDULE
from bridgebeats.management.base import Unfinished
from bridgebeats.monitoring import words
from bridgebeats.monitoring.health import findings_of, health_of
from bridgebeats.monitoring.queues import report_on_queue
from bridgebeats.monitoring.status import collect_status
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause, Pause, Spend
from bridgebeats.queueing.store import Stream
from bridgebeats.runtime.provider_status import pause_provider
from tests.console.helpers import bury

BATCH = Stream("spotify", Lane.BULK, "track-id", "us")


@pytest.fixture
def running(idle_engine, beat):
    beat("worker"), beat("scheduler")
    return idle_engine


def health_and_problems():
    findings = findings_of(collect_status(SCHEDULE))
    return health_of(findings), " ".join(one.text for one in findings if one.level != "note")


def hold(engine, cause):
    engine.broker.store("spotify").merge([Pause("*", time.time() + 3600, cause, "status 503")])


def spend(engine, total, **by_caller):
    engine.broker.store("spotify").merge(spending=[Spend(int(time.time() // 3600), total, by_caller)])


@pytest.mark.parametrize(
    ("arrange", "reason", "why"),
    [
        (lambda engine: None, "linger", "Lingers until the batch has 50, or until "),
        (lambda engine: engine.broker.store("spotify").flush([BATCH]), "runnable", "Ready: waits its turn"),
        (lambda engine: pause_provider("spotify"), "paused", "Paused by an operator"),
        (lambda engine: hold(engine, Cause.RATE_LIMIT), "rate_limit", "Rate limited until "),
        (lambda engine: hold(engine, Cause.OUTAGE), "outage", "Not answering until "),
        (lambda engine: engine.broker.store("spotify").cool_down(BATCH, 60), "cooldown", "Cooling down"),
        (lambda engine: spend(engine, 1000), "budget", "Its share of the daily budget is spent until "),
    ],
)
def test_a_batch_says_in_words_why_it_waits(idle_engine, track, arrange, reason, why):
    idle_engine.begin(track.url("spotify"), lane="bulk")
    arrange(idle_engine)

    [stream] = report_on_queue("spotify").busy_streams

    assert (stream.name, stream.waiting, stream.reason) == (str(BATCH), 1, reason)
    assert stream.why.startswith(why)


def test_a_share_that_is_spent_is_named_while_the_others_have_some_left(idle_engine):
    spend(idle_engine, 200, radio=200)

    report = report_on_queue("spotify")

    shares = [(share.name, share.size, share.spent, share.left > 0) for share in report.shares]
    assert shares == [
        ("jobs", 500, 0, True),
        ("firehose", 250, 0, True),
        ("radio", 200, 200, False),
        ("genres", 50, 0, True),
    ]
    assert report.condition == "budget"
    assert report.explanation.startswith("has spent its daily budget for radio.")


def test_the_bulk_lane_says_when_its_gate_opens(idle_engine, track):
    idle_engine.begin(track.url("deezer"), lane="bulk")

    assert (
        report_on_queue("deezer").busy_streams[0].why.startswith("The bulk gate opens at 5 messages, or at ")
    )


def test_calls_saved_are_the_values_that_shared_a_call(idle_engine):
    urls = [idle_engine.simulator.catalogue.track(number).url("spotify") for number in range(7)]
    ids = idle_engine.begin(*urls, to="spotify", lane="background")

    idle_engine.start().finish(ids)

    assert (idle_engine.simulator.calls("spotify"), report_on_queue("spotify").calls_saved) == (1, 6)


def test_old_lingering_work_and_a_spent_budget_are_healthy(running):
    running.broker.send("spotify", "any", lane=Lane.BULK, operation="track-id", since=time.time() - 80_000)
    spend(running, 1000)

    assert health_and_problems() == ("healthy", "")


@pytest.mark.parametrize(
    ("arrange", "health", "text"),
    [
        (lambda engine, beat: beat("worker", ago=60), "down", "No worker is running"),
        (lambda engine, beat: beat("scheduler", ago=60), "down", "No scheduler is running"),
        (lambda engine, beat: beat("firehose", ago=60), "degraded", "firehose process host:1 fell silent"),
        (lambda engine, beat: beat("firehose", lag_seconds=600), "degraded", "10 min behind Bluesky"),
        (lambda engine, beat: beat("prober", lag_seconds=300), "degraded", "Probes start 5 min late"),
        (lambda engine, beat: hold(engine, Cause.DENIED), "degraded", "Spotify refuses access: status 503"),
        (lambda engine, beat: bury(2), "degraded", "2 dead letters in the last hour"),
        (
            lambda engine, beat: engine.broker.send("tidal", "any", lane=Lane.INTERACTIVE, since=1),
            "degraded",
            "Tidal is behind",
        ),
    ],
)
def test_each_trouble_is_named(running, beat, arrange, health, text):
    arrange(running, beat)

    assert health_and_problems()[0] == health and text in health_and_problems()[1]


def test_a_database_that_is_away_is_reported_along_with_what_redis_knows(running):
    def away(*query):
        raise OperationalError("away")

    with connection.execute_wrapper(away):
        status = collect_status(SCHEDULE)

    assert [one.about for one in findings_of(status) if one.level == "down"] == ["database"]
    assert status.providers


def test_the_command_prints_the_front_page_without_terminal_controls(running, track):
    running.begin(track.url("spotify"), lane="bulk")
    running.broker.store("tidal").merge([Pause("*", time.time() + 60, Cause.OUTAGE, "\x1b[2Jdown")])

    call_command("status", stdout=(output := StringIO()))

    text = output.getvalue()
    assert (
        text.startswith("Working, with 1 problem\n  degraded: Tidal is not answering") and "\x1b" not in text
    )
    assert "spotify:bulk:track-id:us" in text and "Lingers until" in text and "sweep_lookups" in text


def test_the_command_prints_one_json_line_and_fails_when_the_service_is_down(idle_engine, beat):
    beat("scheduler", leading=True)

    with pytest.raises(Unfinished):
        call_command("status", "--json", stdout=(output := StringIO()))

    [status] = map(json.loads, output.getvalue().splitlines())
    assert (status["health"], status["findings"][0]["about"]) == ("down", "worker")
    assert [(one["role"], one["alive"]) for one in status["processes"]] == [("scheduler", True)]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.04, "40 ms"), (3.46, "3.5 s"), (60, "60 s"), (3599, "1 h"), (7500, "2 h 5 min"), (259_200, "3 days")],
)
def test_a_time_reads_as_a_person_would_say_it(seconds, text):
    assert words.span(seconds) == text
