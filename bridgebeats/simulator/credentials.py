"""The only credentials that the simulator accepts, and the settings that point a client at it."""

from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID = "simulated-client"
CLIENT_SECRET = "simulated-secret"
APPLE_TEAM_ID = "SIMTEAM001"
APPLE_KEY_ID = "SIMKEY0001"
YOUTUBE_KEY = "simulated-youtube-key"

PATHS = {
    "SPOTIFY_API_URL": "/spotify/v1",
    "SPOTIFY_TOKEN_URL": "/spotify/token",
    "SPOTIFY_AUTHORIZE_URL": "/spotify/authorize",
    "APPLEMUSIC_API_URL": "/applemusic/v1",
    "ITUNES_API_URL": "/itunes",
    "TIDAL_API_URL": "/tidal/v2",
    "TIDAL_TOKEN_URL": "/tidal/token",
    "TIDAL_AUTHORIZE_URL": "/tidal/authorize",
    "DEEZER_API_URL": "/deezer",
    "MUSICBRAINZ_API_URL": "/musicbrainz/ws/2",
    "YOUTUBE_API_URL": "/youtube/v3",
    "YOUTUBE_OEMBED_URL": "/youtube/oembed",
    "SPOTIFY_PAGES_URL": "/spotify_pages",
    "TIDAL_PAGES_URL": "/tidal_pages",
    "SOUNDCLOUD_OEMBED_URL": "/soundcloud/oembed",
    "LISTENBRAINZ_LABS_URL": "/listenbrainz",
    "SHORT_LINK_GATEWAY_URL": "/links",
    "BLUESKY_API_URL": "/bluesky",
}
JETSTREAM_PATHS = ("/jetstream/xrpc/network.bsky.jetstream.subscribeEvents", "/jetstream/subscribe")


@cache
def apple_key() -> ec.EllipticCurvePrivateKey:
    """The same in every process, so that a client needs nothing from the running simulator."""
    return ec.derive_private_key(int.from_bytes(b"opens only the simulator"), ec.SECP256R1())


def environment(base_url: str) -> dict[str, str]:
    """Every address, and credentials that work there."""
    pem = apple_key().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        **{variable: base_url + path for variable, path in PATHS.items()},
        "JETSTREAM_URL": ",".join(base_url.replace("http", "ws", 1) + path for path in JETSTREAM_PATHS),
        "SPOTIFY_CLIENT_ID": CLIENT_ID,
        "SPOTIFY_CLIENT_SECRET": CLIENT_SECRET,
        "TIDAL_CLIENT_ID": CLIENT_ID,
        "TIDAL_CLIENT_SECRET": CLIENT_SECRET,
        "APPLEMUSIC_TEAM_ID": APPLE_TEAM_ID,
        "APPLEMUSIC_KEY_ID": APPLE_KEY_ID,
        "APPLEMUSIC_PRIVATE_KEY": pem.decode().replace("\n", "\\n"),
        "YOUTUBE_API_KEY": YOUTUBE_KEY,
        "MUSICBRAINZ_CONTACT": base_url,
    }


def keyless_environment(base_url: str) -> dict[str, str]:
    """Every address, with the credentials blanked."""
    return {name: value if name.endswith("_URL") else "" for name, value in environment(base_url).items()}
