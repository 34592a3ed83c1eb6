"""Reading the address of a playlist."""

import re
from typing import NamedTuple

from bridgebeats.music.inputs import MAX_INPUT_LENGTH, identify

# For each service: where the id is in a link, and the playlist's canonical address.
_FORMS = {
    "spotify": (r"playlists?[/:]([0-9A-Za-z]{22})\b", "https://open.spotify.com/playlist/{}"),
    "deezer": (r"playlist/([0-9]{1,19})\b", "https://www.deezer.com/playlist/{}"),
    "tidal": (r"playlist/([0-9A-Za-z-]{8,64})", "https://tidal.com/playlist/{}"),
    "applemusic": (r"playlist/(?:[^/\s]*/)?(pl\.[0-9A-Za-z-]{1,64})", "https://music.apple.com/playlist/{}"),
    "youtube": (r"(?:[?&;]list=|browse/VL)([0-9A-Za-z_-]{2,64})", "https://www.youtube.com/playlist?list={}"),
}
_STOREFRONT = re.compile(r"apple\.com/([A-Za-z]{2})/")


class PlaylistLink(NamedTuple):
    provider: str
    id: str
    storefront: str | None = None
    """The upper-case country in an Apple Music link."""

    @property
    def url(self) -> str:
        url = _FORMS[self.provider][1].format(self.id)
        return url.replace(".com/", f".com/{self.storefront.lower()}/") if self.storefront else url


def read_playlist_link(text: str) -> PlaylistLink | None:
    """The playlist that a link names, even if the link is to a video that plays in it."""
    provider = identify(text).provider
    if provider not in _FORMS or not (id := re.search(_FORMS[provider][0], text[:MAX_INPUT_LENGTH])):
        return None
    storefront = _STOREFRONT.search(text)
    return PlaylistLink(provider, id[1], storefront[1].upper() if storefront else None)
