from datetime import timedelta

import pytest
from django.utils import timezone

from bridgebeats.jobs import feeder, lifecycle, pacing
from bridgebeats.jobs.models import BLOCK_ROWS, Block, Job
from bridgebeats.jobs.progress import outlooks
from bridgebeats.jobs.results import export
from bridgebeats.lookups.models import Page, Saga
from bridgebeats.redis import Lease
from bridgebeats.tables import TableError
from tests.fixtures.waiting import wait_until
from tests.jobs.helpers import BATCHING, finish, links, results, submit, table


def statuses(found):
    return {result["status"] for result in found}


def feed(job):
    job.refresh_from_db()
    feeder.feed(job)


def test_a_job_gives_the_right_links_in_order_in_full_batches_and_a_rerun_makes_no_call(idle_engine):
    simulator, catalogue = idle_engine.simulator, idle_engine.simulator.catalogue
    idle_engine.tune(background_linger_seconds=60)
    inputs = links(simulator, 300)
    job = submit(inputs)
    idle_engine.start()
    found = finish(job)

    assert [result["input"] for result in found] == inputs
    assert [result["links"]["tidal"]["id"] for result in found] == [
        catalogue.track(n).id("tidal") for n in range(300)
    ]
    assert (job.status, job.done) == (Job.Status.FINISHED, 300)
    assert [simulator.calls(name) for name in ("spotify", "applemusic", "tidal")] == [6, 12, 15]

    assert finish(submit(inputs)) == found
    assert simulator.calls() == 33


def test_a_bad_row_gets_its_own_result_and_repeats_keep_their_own_input(engine):
    [link] = links(engine.simulator, 1)
    inputs = [f" {link}?si=mine", "N/A", "", "https://tidal.com/artist/1", link, "Nobody - Nothing\0\ud800"]
    found = finish(submit(inputs))
    assert [result["status"] for result in found] == [
        "complete",
        *["unsupported"] * 3,
        "complete",
        "not_found",
    ]
    assert [result["input"] for result in found[:5]] == inputs[:5]
    assert "mine" not in str(engine.result(found[0]["id"]))


@pytest.mark.parametrize("other_album", [None, "My Own Album"])
def test_a_rows_link_is_read_only_if_its_details_are_in_doubt_and_they_reach_no_page(engine, other_album):
    track = engine.simulator.catalogue.track(3)
    album = other_album or track.album.title
    row = f'{track.url("spotify")},"{track.title.upper()}","{track.artists[0]}","{album}",{track.code}'
    [result] = finish(submit(f"Track URI,Track Name,Artist Name(s),Album Name,ISRC\n{row}\n"))
    assert {name: link["id"] for name, link in result["links"].items()} == {
        name: track.id(name) for name in ["spotify", *BATCHING]
    }
    assert engine.simulator.calls("spotify") == bool(other_album)
    assert result["links"]["spotify"]["matched_by"] == ("source" if other_album else "row")
    assert ("link was used" in result.get("reason", "")) == bool(other_album)
    music = Page.objects.get().music
    assert (music.title, music.album) == (track.title, track.album.title)


def test_results_outlive_their_sagas_until_the_job_is_past_its_retention(engine):
    job = submit(links(engine.simulator, 3))
    found = finish(job)
    Saga.objects.all().delete()
    lifecycle.apply_retention()
    assert results(job) == found

    Job.objects.update(closed_at=timezone.now() - timedelta(days=31))
    lifecycle.apply_retention()
    assert not Job.objects.exists()
    assert not Block.objects.exists()


@pytest.mark.guarantee(id="G12")
def test_only_a_window_of_rows_is_queued(idle_engine):
    idle_engine.tune(applemusic_requests_per_second=0.1, tidal_requests_per_second=0.1)
    job = submit(links(idle_engine.simulator, 1000))
    for _ in range(3):
        feed(job)
    assert idle_engine.queue("spotify").waiting == pacing.SMALLEST_WINDOW
    assert statuses(results(job)) == {"pending"}


def test_a_throttled_provider_delays_no_other_and_no_blank_hides_it(idle_engine, monkeypatch):
    monkeypatch.setattr(pacing, "LARGEST_WINDOW", BLOCK_ROWS)
    idle_engine.simulator.inject("tidal", "throttle", retry_after=3600)
    job = submit(links(idle_engine.simulator, 250))
    idle_engine.start()
    wait_until(lambda: Job.objects.get().rows_left("applemusic") == 0, interval=0.05)

    job.refresh_from_db()
    rows = table(b"".join(export(job, "csv")))
    assert {(row["applemusic_state"], row["tidal_state"], row["status"]) for row in rows} == {
        ("found", "rate_limited", "partial")
    }
    assert all("tidal: throttled until 20" in row["reason"] for row in rows)
    assert (job.done, job.finished, idle_engine.queue("tidal").waiting) == (0, False, BLOCK_ROWS)
    tidal = outlooks(job)["tidal"]
    assert timezone.now() + timedelta(minutes=50) < tidal.blocker.retry_at <= tidal.finishes_at


def test_a_provider_that_fell_behind_catches_up_with_no_repeated_call(idle_engine, monkeypatch):
    monkeypatch.setattr(pacing, "LARGEST_WINDOW", BLOCK_ROWS)
    idle_engine.tune(tidal_paused=True)
    job = submit(links(idle_engine.simulator, 250))
    idle_engine.start()
    wait_until(lambda: Job.objects.get().rows_left("applemusic") == 0, interval=0.05)
    idle_engine.tune(tidal_paused=False)
    assert statuses(finish(job)) == {"complete"}
    assert [idle_engine.simulator.values(name) for name in ["spotify", *BATCHING]] == [250] * 3


def test_estimates_follow_each_providers_pace_batch_size_and_budget(idle_engine):
    idle_engine.tune(deezer_requests_per_second=1, tidal_requests_per_second=1, spotify_daily_budget=0)
    job = submit(links(idle_engine.simulator, 1000), to=["deezer", "tidal"])

    def seconds():
        return {
            name: (one.finishes_at - timezone.now()).total_seconds() for name, one in outlooks(job).items()
        }

    assert seconds() == pytest.approx({"spotify": 0, "deezer": 1080, "tidal": 130}, abs=10)
    idle_engine.tune(spotify_daily_budget=400)
    assert all(2 * 86_400 <= wait <= 3 * 86_400 for wait in seconds().values())


def test_estimates_count_other_jobs_by_owner_and_then_by_job(idle_engine):
    idle_engine.tune(deezer_requests_per_second=0.1)
    codes = [idle_engine.simulator.catalogue.track(0).code] * 400
    sizes = [("ann", 100), ("ann", 300), ("bob", 50), ("cat", 400)]
    jobs = [submit(codes[:size], to=["deezer"], owner=owner) for owner, size in sizes]

    calls = [(outlooks(job)["deezer"].finishes_at - timezone.now()).total_seconds() / 10 for job in jobs]

    assert calls == pytest.approx([450, 850, 150, 850], rel=0.25)


def test_a_small_job_gets_its_share_of_a_budget_that_a_large_one_has_spent(engine):
    engine.tune(spotify_daily_budget=200)
    inputs = links(engine.simulator, 300)
    large = submit(inputs, to=["tidal"])
    wait_until(lambda: outlooks(large)["spotify"].blocker)

    small = submit(inputs[180:183], to=["tidal"], owner="another key")

    assert outlooks(small)["spotify"].finishes_at < timezone.now() + timedelta(minutes=1)
    assert statuses(finish(small)) == {"complete"}
    assert engine.simulator.values("spotify") == 172 + 3


def test_an_interrupted_job_ends_its_lookups_and_a_cancel_waits_for_the_pass_under_way(idle_engine):
    inputs = links(idle_engine.simulator, 4)
    interrupted, cancelled = submit(inputs[:2]), submit(inputs[2:])
    feeder.feed_jobs()
    with Lease(idle_engine.broker.client, "jobs", 60):
        lifecycle.interrupt(interrupted)
        lifecycle.cancel(cancelled)
        assert Saga.objects.filter(status="open").count() == 4

    feeder.feed_jobs()

    assert not Saga.objects.filter(status="open").exists()


def test_cancelling_stops_the_calls_that_only_this_job_wants(idle_engine):
    simulator = idle_engine.simulator
    inputs = links(simulator, 40)
    cancelled, other = submit(inputs), submit(inputs[:10], owner="another key")
    feed(cancelled)
    feed(other)
    [persons] = idle_engine.begin(inputs[20], to=BATCHING)
    lifecycle.cancel(cancelled)
    idle_engine.start()

    assert statuses([*finish(other), *idle_engine.finish([persons])]) == {"complete"}
    found = finish(cancelled)
    assert (cancelled.finished, len(found), found[-1]["status"]) == (True, 40, "failed")
    assert "cancelled" in found[-1]["reason"]
    assert simulator.values("spotify") == 11
    assert not Saga.objects.filter(status="open").exists()


def test_rows_that_a_cancelled_job_never_started_still_have_results(idle_engine):
    job = submit([*links(idle_engine.simulator, 2), "what?"])
    lifecycle.cancel(job)
    assert [result["status"] for result in results(job)] == ["failed", "failed", "unsupported"]


@pytest.mark.guarantee(id="G1")
def test_a_job_survives_a_wiped_redis(idle_engine, redis_client):
    job = submit(links(idle_engine.simulator, 30))
    feed(job)
    redis_client.flushall()
    idle_engine.start()
    assert statuses(finish(job)) == {"complete"}


def test_a_job_whose_sagas_were_deleted_under_it_starts_them_again(idle_engine):
    job = submit(links(idle_engine.simulator, 3))
    feed(job)
    Saga.objects.all().delete()
    idle_engine.start()
    assert statuses(finish(job)) == {"complete"}


@pytest.mark.parametrize(("rows", "cause"), [(0, "no rows"), (6000, "more than 5,500 rows")])
def test_a_job_that_is_refused_leaves_nothing_behind(idle_engine, monkeypatch, rows, cause):
    monkeypatch.setattr(lifecycle, "MAX_ROWS", 5500)
    with pytest.raises(TableError, match=cause):
        submit(["Low - Words"] * rows)
    assert not Job.objects.exists()
    assert not Block.objects.exists()


def test_an_owner_may_run_only_so_many_jobs(idle_engine, monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_RUNNING", 1)
    submit(["Low - Words"])
    submit(["Low - Words"], owner="another key")
    with pytest.raises(lifecycle.TooManyJobsError):
        submit(["Low - Words"])


@pytest.mark.parametrize(
    ("speeds", "held", "expected"),
    [
        ({"a": 25, "full": 20}, [], []),
        ({"a": 25, "full": 20}, ["full"], ["a"]),
        ({"a": 25, "source": 0, "full": 1}, [], ["a", "source"]),
        ({"source": 0, "full": 1}, ["full"], []),
    ],
)
def test_providers_stay_together_unless_one_would_hold_the_others_back(speeds, held, expected):
    assert pacing.ready_for_more(speeds, {"full": 200}, held) == expected
