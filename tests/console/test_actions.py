import csv
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from actors.monitoring import forget_old_actions
from admin_ui import dead_letters
from bridgebeats.jobs.models import Job
from bridgebeats.lookups.models import DeadLetter
from bridgebeats.runtime import tunables
from bridgebeats.runtime.models import Setting
from bridgebeats.web import keys
from bridgebeats.web.models import ApiKey
from tests.console.helpers import bury, logged, said, text_of
from tests.jobs.helpers import finish


def test_a_paused_provider_is_not_called_until_it_is_resumed(console, engine, track):
    console.post("/admin/providers/tidal/pause/")
    result = engine.look_up(track.url("spotify"))

    assert (result["status"], engine.simulator.calls("tidal")) == ("partial", 0)
    assert "Tidal was paused by an operator" in text_of(console.get("/admin/"))
    console.post("/admin/providers/tidal/resume/")
    assert engine.finish([result["id"]])[0]["status"] == "complete"
    assert not Setting.objects.filter(key="tidal_paused").exists()


def test_resuming_says_that_a_rate_limit_still_holds(console, engine, track):
    engine.simulator.inject("tidal", "throttle", retry_after=3600)
    engine.look_up(track.url("spotify"))

    assert "Its own rate limit holds until" in said(console.post("/admin/providers/tidal/resume/"))


def test_flush_now_sends_only_the_batch_that_was_named(console, engine, track):
    [id] = engine.begin(track.url("spotify"), to="spotify", lane="bulk")
    engine.begin(track.album.url("spotify"), to="spotify", lane="bulk")

    console.post("/admin/providers/spotify/flush/", {"stream": "queue:spotify:bulk:track-id:us"})

    assert engine.finish([id])[0]["status"] == "complete"
    assert engine.simulator.calls("spotify", "album-id") == 0
    assert logged() == ["Flushed 1 message for Spotify."]


def test_a_whole_filter_of_dead_letters_is_discarded_but_not_those_that_died_since(console):
    bury(3, reason="Status 500"), bury(1, reason="a timeout"), bury(1, "deezer", "status 500")
    page = console.get("/admin/dead-letters/", {"queue": "tidal", "q": "status 5"})
    assert len(page.context["rows"]) == 3
    bury(1, reason="status 502")

    form = {"queue": "tidal", "q": "status 5", "last_id": page.context["chosen"].last_id}
    assert said(console.post("/admin/dead-letters/discard/", form)) == "Discarded 3 dead letters."

    assert set(DeadLetter.objects.values_list("reason", flat=True)) == {
        "a timeout",
        "status 500",
        "status 502",
    }


def test_a_large_filter_is_left_to_a_worker(console, engine, wait_until):
    [kept], letters = bury(1, "deezer"), bury(dead_letters.MOST_AT_ONCE + 1)

    response = console.post("/admin/dead-letters/discard/", {"queue": "tidal", "last_id": letters[-1].id})

    assert said(response) == "A worker will discard 201 dead letters."
    wait_until(lambda: list(DeadLetter.objects.all()) == [kept])


@pytest.mark.parametrize("form", [{}, {"id": "all"}, {"id": "9" * 30}, {"last_id": ""}, {"queue": "tidal"}])
def test_discarding_with_nothing_selected_discards_nothing(console, form):
    bury()

    assert said(console.post("/admin/dead-letters/discard/", form)).startswith("No dead letter was selected")
    assert DeadLetter.objects.count() == 1


def test_a_payload_that_is_no_message_is_shown_and_kept(console):
    [letter] = bury(payload=b"\xff\x00<b>")

    assert "\\xff" in text_of(console.get(f"/admin/dead-letters/{letter.id}/"))
    response = console.post("/admin/dead-letters/replay/", {"id": letter.id})
    assert said(response).startswith("Replayed 0 dead letters. Kept 1 whose payload is not a message")


def test_an_uploaded_file_becomes_a_job_whose_results_download(console, engine, track):
    file = SimpleUploadedFile("Höhen.csv", f"Artist;Title\n{track.artists[0]};{track.title}\n".encode())

    response = console.post("/admin/jobs/upload/", {"file": file, "to": "tidal", "country": "us"})
    finish(Job.objects.get())

    assert "Höhen.csv finished" in text_of(console.get(response.url))
    download = console.get(f"{response.url}results.csv")
    [row] = csv.DictReader(StringIO(download.getvalue().decode("utf-8-sig")))
    assert row["tidal_url"] == track.url("tidal")
    assert download["Content-Disposition"] == "attachment; filename*=utf-8''H%C3%B6hen-links.csv"


@pytest.mark.parametrize(
    ("content", "form", "reason"),
    [
        (b"", {"to": "tidal"}, "Cannot start songs.csv: "),
        (b"A - B", {}, "Choose at least one service"),
        (b"A - B", {"to": "tidal", "country": "UK"}, "the United Kingdom is GB"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(console, content, form, reason):
    response = console.post("/admin/jobs/upload/", {"file": SimpleUploadedFile("songs.csv", content), **form})

    assert reason in said(response)
    assert not Job.objects.exists()


def test_a_new_key_is_shown_once_and_works_until_it_is_revoked(console):
    response = console.post("/admin/keys/create/", {"name": "bot", "scope": ["lookup"], "rate_limit": "30"})
    secret, key = response.context["secret"], ApiKey.objects.get()

    assert secret in response.text and "no-store" in response["Cache-Control"]
    assert (keys.find(secret), key.scopes, key.rate_limit) == (key, ["lookup"], 30)
    assert secret not in f"{console.get('/admin/keys/').text}{list(LogEntry.objects.values())}"
    console.post(f"/admin/keys/{key.id}/revoke/")
    assert keys.find(secret) is None


def test_a_mistyped_rate_limit_makes_no_unlimited_key(console):
    response = console.post("/admin/keys/create/", {"name": "bot", "scope": "lookup", "rate_limit": "1e3"})

    assert said(response).startswith("A rate limit is from 1") and not ApiKey.objects.exists()


def test_every_tunable_has_a_row(console):
    page = console.get("/admin/settings/").text

    assert [key for key in tunables.every() if f'name="{key}"' not in page] == []


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("spotify_track_id_batch_size", "51", "less than or equal to 50"),
        ("aging_interval", "1", "greater than or equal to 2"),
        ("spotify_track_id_batch_size", "ten", "It should be a whole number, such as 20."),
        ("fresh_days", "nan", "It should be"),
        ("bulk_linger_seconds", "200000", "must be below the saga expiry"),
    ],
)
def test_a_bad_setting_is_refused_with_its_reason_and_nothing_is_saved(console, key, value, reason):
    response = console.post("/admin/settings/save/", {key: value, "attempts": "9"})

    assert reason in text_of(response) and 'name="attempts" value="9"' in response.text
    assert not Setting.objects.filter(key__in=[key, "attempts"]).exists() and not logged()


def test_saving_stores_only_what_was_edited_and_an_empty_box_restores_the_default(console, idle_engine):
    idle_engine.tune(attempts=9, aging_interval=4)  # the first by a colleague, after the page was opened

    console.post("/admin/settings/save/", {"attempts": "", "aging_interval": "", "was-aging_interval": "4"})

    assert (tunables.ATTEMPTS.value, tunables.AGING_INTERVAL.value) == (9, 8)
    assert logged() == ["Changed aging_interval from 4 to 8."]


def test_old_actions_are_forgotten(console):
    console.post("/admin/providers/tidal/pause/")
    LogEntry.objects.update(action_time=timezone.now() - timedelta(days=366))
    console.post("/admin/providers/tidal/resume/")

    forget_old_actions()

    assert logged() == ["Resumed Tidal."]
