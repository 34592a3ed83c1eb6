"""What a station gets for its own use: pushed titles, the widget, webhooks and the play report."""

import csv
import hmac
import json
import os
import re
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connections
from django.utils import timezone
from playwright.sync_api import expect

from bridgebeats.radio import pushing, reports, retention, webhooks
from bridgebeats.radio.models import Song, Station, Webhook, WebhookDelivery
from bridgebeats.radio.writer import ProbeBatch, write_batch
from bridgebeats.runtime import tunables
from bridgebeats.tables import read_workbook
from tests.now_playing.probes import START, add_station, hear, name_of, playing, probe, send, titles_played
from tests.radio.scripted import LOOPBACK, Scripted, hang

OK, BUSY, GONE = (b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % status for status in (204, 503, 410))


@pytest.fixture
def secret(station):
    return pushing.new_secret(station)


@pytest.fixture
def push(station, site, secret):
    def push(**options):
        options = {"headers": {"Authorization": f"Bearer {secret}"}} | options
        response = site.anonymous().post(f"/api/v1/radios/{station.id}/now-playing", **options)
        write_batch()
        return response

    return push


@pytest.fixture
def server():
    with Scripted() as server:
        yield server


def test_a_title_is_pushed_in_any_of_the_usual_ways(station, push, secret):
    ways = [
        {"params": {"secret": secret, "title": "Sigur Rós - Q"}, "headers": {}},
        {"data": {"xpwd": secret, "title": "Sigur Rós - F".encode("cp1252")}, "headers": {}},
        {"json": {"artist": "Sigur Rós", "title": 1999}},
        {"data": json.dumps({"Artist": "Sigur Rós", "Song": "J"}), "auth": ("any", secret), "headers": {}},
        {"files": {"artist": (None, "Sigur Rós"), "title": (None, "M.mp3")}},
    ]
    Station.objects.update(language="english")
    assert [push(**way).status_code for way in ways] == [202] * 5
    assert [str(play) for play in station.plays.order_by("id")] == [
        f"Sigur Rós - {title}" for title in ("Q", "F", "1999", "J", "M")
    ]
    push(json={"title": "Commercial Break"})
    assert playing(station)["status"] == "ad"


def test_a_title_pushed_again_after_its_charset_is_corrected_is_one_play(station, push):
    for charset in ("", "cp1253"):
        Station.objects.update(charset=charset)
        push(data={"artist": "Χάρις".encode("cp1253"), "title": "Όλα".encode("cp1253")})
    assert [str(play) for play in station.plays.all()] == ["Χάρις - Όλα"]


def test_a_push_needs_its_own_stations_secret_and_a_title(station, site, push, secret):
    song, other = {"title": "Blur - Parklife"}, add_station()
    for wrong in ("", "é", pushing.new_secret(other), site.client().secret):
        assert push(json=song, params={"secret": wrong}, headers={}).status_code == 401
    unarmed = f"/api/v1/radios/{add_station().id}/now-playing"
    assert site.anonymous().post(unarmed, json=song).status_code == 401
    assert site.anonymous().get(f"/api/v1/radios/{station.id}/now-playing?key={secret}").status_code == 401
    assert [push(**body).status_code for body in ({"json": {"title": []}}, {"data": "{oops"})] == [422, 400]
    assert titles_played() == []


def test_azuracast_counts_each_of_its_plays_once(station, push):
    def azuracast(sh_id, online=True):
        song = {
            "text": "Blur - Leisure - Sing",
            "artist": "Blur",
            "title": "Sing",
            "album": "Leisure",
            "isrc": "",
        }
        push(json={"is_online": online, "now_playing": {"sh_id": sh_id, "song": song}})

    for sh_id in (7, 7, 8):
        azuracast(sh_id)
    azuracast(0, online=False)
    assert (titles_played(), playing(station)["status"]) == (["Sing", "Sing"], "offline")
    assert Song.objects.get().album == "Leisure"


@pytest.mark.skipif("BRIDGEBEATS_PUBLIC_DATA" not in os.environ, reason="needs the recorded replies")
def test_a_recorded_azuracast_reply_is_read(station):
    recorded = Path(os.environ["BRIDGEBEATS_PUBLIC_DATA"], "recorded/azuracast/nowplaying.json")
    body = json.loads(recorded.read_text())[0]
    read, song = pushing.read_push(station, body), body["now_playing"]["song"]
    assert (read.parsed_artist, read.parsed_track) == (song["artist"], song["title"])


def test_the_widget_shows_a_pushed_song_in_another_site_and_opens_nothing_else(
    station, site, push, engine, server, page
):
    track, address, stranger = (
        engine.simulator.catalogue.track(0),
        f"/radio/{station.id}/widget",
        site.anonymous(),
    )
    assert [stranger.get(address + end).status_code for end in ("", "/events")] == [404, 404]
    station.widget = True
    station.save()
    html = f'<iframe src="{site.url}{address}?theme=dark" height="140"></iframe>'
    page.goto(server.serve("/", b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + html.encode()))
    widget = page.frame_locator("iframe")
    expect(widget.get_by_role("status")).to_have_text("Live", timeout=30_000)

    push(json={"artist": track.artists[0], "title": track.title, "isrc": track.code.lower()})
    expect(widget.get_by_role("link", name="Deezer")).to_have_attribute(
        "href", track.url("deezer"), timeout=30_000
    )
    assert {link["matched_by"] for link in playing(station)["links"].values()} == {"isrc"}
    expect(widget.locator("body")).to_have_css("background-color", "rgb(27, 24, 36)")
    for path in (f"/radio/{station.id}/", f"/api/v1/radios/{station.id}/history"):
        response = stranger.get(path)
        assert (response.status_code, response.headers["X-Frame-Options"]) == (401, "DENY")

    station.widget = False
    station.save()
    expect(widget.get_by_role("status")).to_have_text("Gone", timeout=30_000)
    expect(widget.locator("main")).not_to_contain_text(track.title)


def test_webhooks_are_signed_retried_and_sent_once_for_a_song_and_its_links(
    station, engine, server, monkeypatch, wait_until
):
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", (0.01, 0.01))
    track, replies = engine.simulator.catalogue.track(0), iter([BUSY])
    hook = station.webhooks.create(url=server.serve("/in", lambda socket: socket.sendall(next(replies, OK))))
    send(probe(station.id, name_of(track)))
    dying = ProbeBatch()
    dying.record()
    dying.release()
    write_batch()
    wait_until(lambda: hook.deliveries.filter(status="delivered").count() == 2)

    events = {}
    for request in server.requests:
        head, _, body = request.partition("\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.splitlines()[1:])
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body}".encode()
        digest = hmac.digest(b64decode(hook.secret[6:]), signed, "sha256")
        assert headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"
        events[headers["webhook-id"]] = json.loads(body)
    song, links = sorted(events.values(), key=lambda event: event["type"], reverse=True)
    assert (len(server.requests), song["type"], song["data"]["title"]) == (3, "play.started", track.title)
    assert links["data"]["play_id"] == song["data"]["play_id"]
    assert links["data"]["links"]["spotify"]["id"] == track.id("spotify")


def deliver(id):
    webhooks.deliver(id)
    connections.close_all()


def test_a_webhook_that_fails_is_given_up_with_the_reason(
    station, server, settings, monkeypatch, admin_client
):
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", ())
    monkeypatch.setattr(webhooks, "TIMEOUT", 0.5)
    moved = b"HTTP/1.1 307 X\r\nLocation: /elsewhere\r\n\r\n"
    for path, reply in {"/private": OK, "/moved": moved, "/slow": hang, "/gone": GONE}.items():
        station.webhooks.create(url=server.serve(path, reply))
    hear(station, "A")

    for number, delivery in enumerate(WebhookDelivery.objects.filter(status="pending").order_by("webhook")):
        settings.ALLOWED_NETWORKS = LOOPBACK if number else []
        with ThreadPoolExecutor(2) as workers:  # only one of them may send it
            list(workers.map(deliver, [delivery.id] * 2))
    assert server.paths == ["/moved", "/slow", "/gone"]
    assert list(Webhook.objects.order_by("id").values_list("enabled", flat=True)) == [True, True, True, False]
    console = admin_client.get(f"/admin/radio/station/{station.id}/change/").text
    assert all(
        reason in console for reason in ("is a private address", "HTTP 307", "No answer in", "HTTP 410")
    )


def test_the_report_covers_the_stations_own_days(station, site, engine, tmp_path, wait_until, monkeypatch):
    Station.objects.update(time_zone="America/New_York")
    tunables.change({"play_retention_days": "3650"})
    track, midnight = (
        engine.simulator.catalogue.track(0),
        datetime(2025, 3, 9, 5, tzinfo=UTC).timestamp() - START,
    )
    hear(station, "Before", midnight - 1)
    hear(station, name_of(track), midnight + 1)
    hear(
        station, "=1+1", midnight + 201, stated={"isrc": "GBAYE9400001", "album": "Parklife", "label": "Food"}
    )
    hear(station, "Last", midnight + 23 * 3600 - 1)  # the clocks went forward
    hear(station, "After", midnight + 23 * 3600 + 1)
    wait_until(lambda: Song.objects.exclude(page=None).exists())
    api, path = site.client(["radio"]), f"/api/v1/radios/{station.id}/report?from=2025-03-09&to=2025-03-09"

    response = api.get(path)
    assert list(csv.reader(StringIO(response.content.decode("utf-8-sig")))) == [
        ["time", "seconds", "artist", "title", "album", "isrc", "isrc_source", "label"],
        [
            "2025-03-09 00:00:01-05:00",
            "200",
            track.artists[0],
            track.title,
            track.album.title,
            track.code,
            "name",
            "",
        ],
        ["2025-03-09 00:03:21-05:00", "", "Blur", "'=1+1", "Parklife", "GBAYE9400001", "station", "Food"],
        ["2025-03-09 23:59:59-04:00", "2", "Blur", "Last", "", "", "", ""],
    ]
    assert "Report-Notice" not in response.headers
    _, rows = next(read_workbook(BytesIO(api.get(f"{path}&format=xlsx").content)))
    assert [row.cells[3] for row in rows] == ["title", track.title, "=1+1", "Last"]
    period = ["--from", "2025-03-09", "--to", "2025-03-09"]
    call_command("stations", "report", station.id, *period, "--output", tmp_path / "plays.csv")
    assert (tmp_path / "plays.csv").read_bytes() == response.content
    assert api.get(path.replace("to=2025", "to=2024")).status_code == 422
    monkeypatch.setattr(reports, "MOST_IN_WORKBOOK", 2)
    assert "A workbook holds 2 plays" in api.get(f"{path}&format=xlsx").text

    tunables.change({"play_retention_count": "3", "play_count_retention_days": "3650"})
    retention.apply_retention()
    response = api.get(path)
    assert "plays from before 2025-03-09 00:01" in response.headers["Report-Notice"]
    assert response.text.splitlines()[-1] == response.headers["Report-Notice"]


def test_an_operator_sets_a_station_up_in_the_console(station, site, client, django_user_model):
    user = django_user_model.objects.create(username="ann", is_staff=True)
    user.groups.add(Group.objects.get(name="Operators"))
    client.force_login(user)
    upload = SimpleUploadedFile("list.csv", b"name;url\nPier;http://127.0.0.1:9/pier\n<b>;mms://127.0.0.1/")
    shown = client.post("/admin/radio/station/import/", {"file": upload}).text
    assert "1 added" in shown and "Line 3 (&#x27;&lt;b&gt;&#x27;): The address must start" in shown

    form = {
        "name": "Own",
        "order": "artist-title",
        "time_zone": "UTC",
        "enabled": 1,
        "pushes": 1,
        "widget": 1,
    }
    form |= {
        "webhooks-TOTAL_FORMS": 1,
        "webhooks-INITIAL_FORMS": 0,
        "webhooks-0-url": "http://127.0.0.1:9/hush",
    }
    secret = re.search(r"bb_\w+", client.post("/admin/radio/station/add/", form).text)[0]
    own = Station.objects.get(name="Own")
    assert pushing.is_secret_of(own, secret)
    page = f"/admin/radio/station/{own.id}/change/"
    assert all(
        text in client.get(page).text for text in (own.webhooks.get().secret, f"/radio/{own.id}/widget")
    )
    form |= {
        "webhooks-INITIAL_FORMS": 1,
        "webhooks-0-id": own.webhooks.get().id,
        "webhooks-0-url": "http://[",
    }
    assert "The address is not valid" in client.post(page, form).text
    today = timezone.now().date()
    report = client.get(
        f"/admin/radio/station/{own.id}/report/", {"first": today, "last": today, "format": "csv"}
    )
    assert b"".join(report.streaming_content).count(b"\n") == 1

    user.groups.set([Group.objects.get(name="Viewers")])
    assert client.get(page).status_code == 200
    assert not any(text in client.get(page).text for text in ("whsec_", "hush"))
    assert client.get("/admin/radio/station/import/").status_code == 403
