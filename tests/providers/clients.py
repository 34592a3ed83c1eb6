"""One row per client. Adding a provider here puts it through the whole contract."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from bridgebeats.providers.applemusic import AppleMusic
from bridgebeats.providers.base import AccessDeniedError, RejectedError, ThrottledError, UnavailableError
from bridgebeats.providers.deezer import Deezer
from bridgebeats.providers.itunes import ITunes
from bridgebeats.providers.listenbrainz import ListenBrainz
from bridgebeats.providers.musicbrainz import MusicBrainz
from bridgebeats.providers.previews import SoundCloudOEmbed, SpotifyPreviews, TidalPreviews
from bridgebeats.providers.spotify import Spotify
from bridgebeats.providers.tidal import Tidal
from bridgebeats.providers.youtube import YouTubeData, YouTubeOEmbed


@dataclass(frozen=True)
class Row:
    client: type
    service: str
    """Its name in the simulator and the folder of its recorded replies."""
    states: tuple = ()
    """The fields that a full record of a track has, beyond its names and link."""
    by_country: bool = False
    faults: dict = field(default_factory=dict)
    recorded: tuple = ()
    """File, operation, and for each value asked what its first candidate holds, or None for a miss."""


def recorded(service, file):
    folder = os.environ.get("BRIDGEBEATS_PUBLIC_DATA") or pytest.skip("BRIDGEBEATS_PUBLIC_DATA is unset")
    return (Path(folder) / "recorded" / (file if "/" in file else f"{service}/{file}.json")).read_bytes()


REFUSALS = {"bad_request": RejectedError, "forbidden": AccessDeniedError}
KEYED = {**REFUSALS, "unauthorized": AccessDeniedError}
FULL = ("album", "code", "duration_ms", "explicit", "artwork_url", "release_date")
SMILE = {"title": "Die With A Smile", "artists": ("Lady Gaga", "Bruno Mars")}
SMILE_TRACK = {**SMILE, "code": "USUM72409273", "album": "Die With A Smile"}
SMILE_ALBUM = {**SMILE, "code": "602475093060", "track_count": 1, "album_type": "single"}

ROWS = [
    Row(
        Spotify,
        "spotify",
        (*FULL, "artist_ids"),
        by_country=True,
        faults={**KEYED, "quota": ThrottledError, "no_premium": AccessDeniedError},
        recorded=(
            ("track", "track-id", {"3jfr0TF6DQcOLat8gGn7E2": {"artists": ("Arctic Monkeys",)}}),
            ("track_with_market", "track-id", {"6fi8e1nv4QBqODf9puRcyX": {"kind": "track"}}),
            (
                "tracks_batch_with_null",
                "track-id",
                {"0eGsygTp906u18L0Oimnem": {"title": "Mr. Brightside"}, "1lDWb6b6iecccdsdckTC3G": None},
            ),
            ("album_die_with_a_smile", "album-id", {"10FLjwfpbxLmW8c25Xyc2N": SMILE_ALBUM}),
            (
                "album_unavailable_paged",
                "album-id",
                {"32nryzA6XBCX9ZUspVc1yz": {"album_type": "compilation"}},
            ),
            (
                "albums_batch",
                "album-id",
                {
                    "41MnTivkwTO3UUJ8DrqEJJ": {"kind": "album"},
                    "6JWc4iAiJ9FjyK0B59ABb4": {"kind": "album"},
                    "6UXCm6bOO4gFlDQZV5yL37": {"kind": "album"},
                    "0X8vBD8h1Ga9eLT8jx9VCC": {"title": "Mirrored"},
                },
            ),
            ("search_upc_14_digits_hit", "upc", {"00602475093060": SMILE_ALBUM}),
            ("search_upc_12_digits_empty", "upc", {"602475093060": None}),
            ("search_text_hit", "track-search", {"Happy": {"artists": ("Pharrell Williams",)}}),
            ("search_text_empty", "track-search", {"nothing": None}),
        ),
    ),
    Row(
        AppleMusic,
        "applemusic",
        (*FULL, "genres"),
        by_country=True,
        faults=KEYED,
        recorded=(
            ("song", "track-id", {"900032829": {"code": "NLH851300057", "duration_ms": 327693}, "1": None}),
            ("song", "isrc", {"NLH851300057": {"title": "Something For the Pain"}}),
            ("search", "album-search", {"james brown": {"artists": ("James Brown",), "track_count": 20}}),
            ("search", "track-search", {"james brown": None}),
        ),
    ),
    Row(
        Tidal,
        "tidal",
        FULL,
        by_country=True,
        faults=KEYED,
        recorded=(
            ("albums_filter_id_die_with_a_smile", "album-id", {"381265361": SMILE_ALBUM, "1": None}),
            ("albums_filter_id_die_with_a_smile", "upc", {"0602475093060": SMILE_ALBUM}),
            ("albums_filter_id_paged", "album-id", {"396698918": {"kind": "album"}}),
            ("albums_filter_id_missing_includes", "album-id", {"443692756": {"kind": "album"}}),
            (
                "track",
                "track-id",
                {
                    "58756128": {
                        "title": "7 Years",
                        "artists": ("Lukas Graham",),
                        "code": "USWB11506516",
                        "duration_ms": 237000,
                        "album": "Lukas Graham (Blue Album) (International Version)",
                    }
                },
            ),
        ),
    ),
    Row(
        Deezer,
        "deezer",
        FULL,
        faults={**REFUSALS, "busy": UnavailableError, "blocked": ThrottledError},
        recorded=(
            (
                "track_die_with_a_smile.redacted",
                "track-id",
                {"2947516331": {**SMILE_TRACK, "duration_ms": 250000}},
            ),
            (
                "album_die_with_a_smile.redacted",
                "album-id",
                {"629506181": {**SMILE_ALBUM, "genres": ("Pop",)}},
            ),
            ("album_die_with_a_smile.redacted", "upc", {"602475093060": SMILE_ALBUM}),
            ("album_die_with_a_smile.redacted", "upc", {"602475093077": None}),
            ("track_by_isrc.redacted", "isrc", {"USRC18207933": {"title": "Maneater"}}),
            ("track", "track-id", {"3135556": {"artists": ("Daft Punk",)}}),
            ("album", "album-id", {"302127": {"title": "Discovery", "track_count": 14}}),
            ("search_track_fields", "track-search", {"Joke": {"title": "The joke", "code": None}}),
            ("search_text_paged", "track-search", {"Billy Jean": {"kind": "track"}}),
            ("search_album", "album-search", {"Daft Punk": {"title": "Discovery"}}),
            ("list_empty", "track-search", {"nothing": None}),
            ("error_800_not_found", "track-id", {"1": None}),
        ),
    ),
    Row(
        ITunes,
        "itunes",
        ("album", "duration_ms", "explicit", "artwork_url", "genres"),
        by_country=True,
        faults={"bad_request": RejectedError, "too_many_requests": ThrottledError},
        recorded=(
            ("lookup_upc", "upc", {"5024545486520": {"title": "Untrue", "code": "5024545486520"}}),
            ("lookup_album_ep", "album-id", {"1728639278": {"album_type": "ep"}}),
            ("lookup_album_multidisc", "album-id", {"1441458047": {"kind": "album"}}),
            ("lookup_album_missing_tracks", "album-id", {"255636575": {"kind": "album"}}),
            ("lookup_album_ep", "track-search", {"songs": {"album_type": "ep"}}),
            ("search_text", "track-search", {"only videos": None}),
        ),
    ),
    Row(
        MusicBrainz,
        "musicbrainz",
        ("code", "duration_ms", "genres", "elsewhere"),
        faults={**REFUSALS, "busy": ThrottledError},
        recorded=(
            ("recording", "track-id", {"b9ad642e-b012-41c7-b72a-42cf4911f9ff": {"code": "JPB600760301"}}),
            (
                "recording_url_rels.excerpt",
                "track-id",
                {
                    "4c57fabd-ea1b-41e5-b795-d276225f82d6": {
                        "artists": ("Linkin Park",),
                        "duration_ms": 187933,
                    }
                },
            ),
            (
                "search_recording_isrc",
                "track-search",
                {"Mwah": {"title": "Blow Your Mind (Mwah)", "explicit": True}},
            ),
            ("search_release", "upc", {"007599251581": {"track_count": 9, "album_type": "album"}}),
            ("url_bare", "link", {"https://www.arvopart.ee/": None}),
        ),
    ),
    Row(
        YouTubeData,
        "youtube",
        ("album", "duration_ms"),
        faults={**KEYED, "quota": ThrottledError},
        recorded=(
            (
                "videos_batch",
                "track-id",
                {"D-lhorsDlUQ": {"artists": ("Google Developers",)}, "x" * 11: None},
            ),
            ("search_page1", "track-search", {"surfing": {"kind": "track"}}),
        ),
    ),
    Row(YouTubeOEmbed, "youtube", faults={"blocked": ThrottledError}),
    Row(
        SpotifyPreviews,
        "spotify_pages",
        ("album", "duration_ms", "artwork_url", "release_date"),
        faults={"blocked": ThrottledError, "shell": ThrottledError},
        recorded=(
            (
                "previews/spotify/track-3AhXZa8sUQht0UEdBJgpGc.html",
                "track-id",
                {
                    "3AhXZa8sUQht0UEdBJgpGc": {
                        "title": "Like a Rolling Stone",
                        "artists": ("Bob Dylan",),
                        "album": "Highway 61 Revisited",
                        "duration_ms": 372_000,
                        "unplayable": False,
                    }
                },
            ),
            (
                "previews/spotify/track-2024-66opmIXhZIaPtyiSH3Ucix.html",
                "track-id",
                {"66opmIXhZIaPtyiSH3Ucix": {"title": "Canon (Live / AAA)", "album": None}},
            ),
            (
                "previews/spotify/album-7dqftJ3kas6D0VAdmt3k3V.html",
                "album-id",
                {
                    "7dqftJ3kas6D0VAdmt3k3V": {
                        "title": "Stories",
                        "artists": ("Avicii",),
                        "track_count": 14,
                        "album_type": "album",
                    }
                },
            ),
        ),
    ),
    Row(
        TidalPreviews,
        "tidal_pages",
        ("duration_ms", "artwork_url", "release_date"),
        faults={"blocked": ThrottledError, "shell": ThrottledError},
        recorded=(
            (
                "previews/tidal/track-240175608.html",
                "track-id",
                {"240175608": {"title": "DESPECHÁ", "artists": ("ROSALÍA",), "duration_ms": 157_000}},
            ),
        ),
    ),
    Row(
        SoundCloudOEmbed,
        "soundcloud",
        faults={"blocked": ThrottledError},
        recorded=(
            (
                "previews/soundcloud/oembed-track.json",
                "track-id",
                {"zedsdead/lost-you": {"title": "Zeds Dead feat. Twin Shadow & D'Angelo Lacy - Lost You"}},
            ),
            (
                "previews/soundcloud/oembed-track-2021.json",
                "track-id",
                {"ididthat-1/lowe": {"title": "LOWE CT Cape Times - World Cup", "artists": ("IDIDTHAT.co",)}},
            ),
        ),
    ),
]

LISTENBRAINZ = Row(
    ListenBrainz, "listenbrainz", faults={"bad_request": UnavailableError, "forbidden": AccessDeniedError}
)
"""It has no music of its own, so only the tests of faults apply. `test_keyless.py` has the rest."""
