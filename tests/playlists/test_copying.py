import json
import random
from contextlib import nullcontext
from io import StringIO
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.core.management import CommandError, call_command

from bridgebeats.jobs.copying import DESCRIPTION, Copy, FoundSong, additions_to
from bridgebeats.providers.accounts import PlaylistItem
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.world import USER


@pytest.fixture
def copy(engine, tmp_path, monkeypatch):
    """Runs the command on playlists of tracks. The browser goes wherever it is sent."""
    monkeypatch.setattr("webbrowser.open", lambda url: requests.get(url, timeout=30))
    monkeypatch.setattr("bridgebeats.management.file_lookup.working", nullcontext)  # the engine's do the work

    def run(playlists, to, *flags):
        rows = (f"{name},{track.code}\n" for name, tracks in playlists.items() for track in tracks)
        (file := tmp_path / "export.csv").write_text("Playlist,ISRC\n" + "".join(rows))
        call_command(
            "playlist", "copy", str(file), "--to", to, "--port", "0", *flags, stdout=(out := StringIO())
        )
        return out.getvalue()

    return run


def made(simulator, service):
    ours = (it for it in simulator.playlists(service) if it.owner == USER and it.description)
    return [(it.name, [id for _, id in it.items]) for it in ours]


def ids(tracks, service):
    return [track.id(service) for track in tracks if track.id(service)]


@pytest.mark.parametrize("service", ["tidal", "spotify"])
def test_an_interrupted_copy_is_finished_in_order_with_nothing_twice(copy, simulator, service):
    catalogue = simulator.use(Catalogue.tidy(missing={service: 0.05}))
    tracks = [catalogue.track(number % 60) for number in range(130)]
    playlists = {"Long": tracks, "Short": tracks[3:0:-1]}
    simulator.add_playlist(service, "Short", [], owner=USER)
    simulator.add_playlist(service, "Long", [], description=DESCRIPTION)

    for operation in ("playlist-create", "playlist-add"):  # each is done, but its reply is lost
        simulator.inject(service, "disconnect", operation=operation, times=1)
        with pytest.raises(CommandError, match="Run it again"):
            copy(playlists, service, "--yes")
    simulator.inject(service, "throttle", operation="playlist-add", times=1, retry_after=1)
    simulator.inject(service, "unauthorized", operation="playlist-create", times=1)
    output = copy(playlists, service, "--yes")
    expected = [(name, ids(songs, service)) for name, songs in playlists.items()]
    assert made(simulator, service) == expected
    left_out = [track.title for track in tracks if not track.id(service)]
    assert left_out
    assert all(title in output.partition("Found on")[0] for title in left_out)
    assert "user-token" not in output
    assert [(it.public, bool(it.items)) for it in simulator.playlists(service)] == [
        *[(True, False)] * 2,
        *[(False, True)] * 2,
    ]

    playlists["Short"] = tracks[5::-1]
    assert "to Long" not in copy(playlists, service, "--yes")
    assert made(simulator, service) == [expected[0], ("Short", ids(tracks[5::-1], service))]


def test_nothing_is_written_without_consent(copy, simulator, monkeypatch):
    playlists = {"Mine": [simulator.catalogue.track(1)]}
    assert "Sign in" not in (found := copy(playlists, "tidal", "--dry-run"))
    assert "Mine: 1 song" in found

    monkeypatch.setattr("builtins.input", lambda _: "")
    with pytest.raises(CommandError, match="Nothing was changed"):
        copy(playlists, "tidal")

    asked = {}

    def decline(url):
        asked.update({name: value for name, [value] in parse_qs(urlsplit(url).query).items()})
        requests.get(asked["redirect_uri"], {"code": "from an older tab", "state": "other"}, timeout=30)
        requests.get(asked["redirect_uri"], {"error": "access_denied", "state": asked["state"]}, timeout=30)

    monkeypatch.setattr("webbrowser.open", decline)
    with pytest.raises(CommandError, match=r"did not give access \(access_denied\)"):
        copy(playlists, "tidal", "--yes")
    assert asked["scope"] == "playlists.read playlists.write"
    assert simulator.playlists("tidal") == []


def test_whatever_part_is_there_the_rest_goes_in_its_place():
    class Account:
        batch_size = 3

        def add(self, playlist, ids, place):
            position = place.position if place else len(held)
            held[position:position] = ids
            return ()

    draw = random.Random(1)
    for _ in range(200):
        songs = [FoundSong(str(number), draw.choice([None, f"code{number}"]), "") for number in range(15)]
        items = [PlaylistItem(song.id) for song in songs if draw.random() < 0.4]
        held = [item.track_id for item in items]
        Copy("", "id", items, additions_to(items, songs)).make(Account())
        assert held == [song.id for song in songs]


def test_a_song_that_is_shown_under_another_id_is_not_added_again():
    assert additions_to([PlaylistItem("relinked", "code")], [FoundSong("added", "code", "")]) == {}


def test_in_the_demo_one_command_takes_an_export_to_a_playlist(bare_service):
    (bare_service.root / "Road trip.txt").write_text(Catalogue().first().code)
    done = bare_service.run("playlist", "copy", "Road trip.txt", "--to", "tidal", "--demo", input="y\n")
    assert done.returncode == 0, done.stderr
    assert "create Road trip, off your public profile, with 1 song" in done.stdout
    assert "Road trip: added 1 song to https://tidal.com/playlist/" in done.stdout


def test_lookup_gives_a_result_for_each_song_of_a_link(engine, simulator, monkeypatch):
    monkeypatch.setattr("bridgebeats.management.file_lookup.working", nullcontext)
    tracks = [simulator.catalogue.track(number) for number in (2, 1, 2)]
    link = simulator.add_playlist("deezer", "Road trip", ids(tracks, "deezer"))
    call_command("lookup", "--playlist", link, "--to", "tidal", "--json", stdout=(out := StringIO()))
    found = [json.loads(line)["links"]["tidal"]["id"] for line in out.getvalue().splitlines()]
    assert found == ids(tracks, "tidal")
