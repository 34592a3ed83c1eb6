"""What the contract does not cover of ListenBrainz, the previews and YouTube's search."""

import pytest

from bridgebeats.music.models import Music
from bridgebeats.providers.http import collect_responses
from bridgebeats.providers.listenbrainz import ListenBrainz
from bridgebeats.providers.previews import PAGE_BYTES, SpotifyPreviews
from bridgebeats.providers.youtube import YouTubeData
from bridgebeats.simulator.previews import page
from tests.providers.test_contract import CATALOGUE


def test_listenbrainz_answers_each_of_several_spellings_and_never_misses_for_a_repeat(keyless_settings):
    track, bridge = CATALOGUE.track(1), ListenBrainz(keyless_settings)
    albums = (track.album.title, track.album.title.upper(), "Another", "A Third")
    subjects = [Music(title=track.title, artists=track.artists, album=album) for album in albums]
    values = [bridge.propose(subject, "spotify")[0].value for subject in subjects]

    replies = bridge.fetch("spotify-ids", [*values, "Nobody\t\tNothing"], "US")

    assert {value: [one.link.id for one in found] for value, found in replies.items()} == {
        **{value: [track.id("spotify")] for value in values[:3]},
        "Nobody\t\tNothing": [],
    }


def test_listenbrainz_is_sent_the_contact_and_only_its_valid_ids_are_kept(replay):
    bridge = replay.serving(ListenBrainz, [{"apple_music_track_ids": ["../x", 12, "12", "1,2"]}])

    [[candidate]] = bridge.fetch("applemusic-ids", ["A\tB\tC"], "US").values()

    assert candidate.link.id == "12"
    assert f":{replay.server_port} )" in replay.requests[0].headers["User-Agent"]


def test_only_the_start_of_a_long_page_is_read_under_our_own_name(replay):
    tags = [("og:type", "music.song"), ("og:title", "A <b>&\0 B"), ("og:description", "Tyler, The Creator")]
    body = page("Spotify", [*tags, ("music:musician", "one")]).encode() + b" " * 4 * PAGE_BYTES
    reader = replay.serving(SpotifyPreviews, body)

    with collect_responses() as responses:
        [music] = reader.fetch("track-id", ["a" * 22], "US")["a" * 22]

    assert (music.title, music.artists) == ("A <b>& B", ("Tyler, The Creator",))
    assert len(responses[0].body) == PAGE_BYTES
    assert replay.requests[0].headers["User-Agent"].startswith("BridgeBeats/")


@pytest.mark.parametrize(
    ("channel", "regions", "plays"),
    [
        ("MiraVossVEVO", {}, [True]),
        ("Mira Voss", {"blocked": ["US"]}, [False]),
        ("Mira Voss", {"allowed": ["DE"]}, [False]),
        ("Mira Voss Fans", {}, []),
    ],
)
def test_a_video_is_a_candidate_only_on_the_artists_own_channel(replay, channel, regions, plays):
    snippet = {"title": "Mira Voss - Slow Tide", "channelTitle": channel}
    video = {"id": "a" * 11, "snippet": snippet, "contentDetails": {"regionRestriction": regions}}

    found = replay.serving(YouTubeData, {"items": [video]}).fetch("track-ids", ["a" * 11], "US")["a" * 11]

    assert [not music.unplayable for music in found] == plays
