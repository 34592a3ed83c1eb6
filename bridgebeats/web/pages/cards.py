"""A result, in the words and the order in which a page shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.utils.timesince import timeuntil

from bridgebeats import lookups
from bridgebeats.music.playlist_links import PlaylistLink, read_playlist_link
from bridgebeats.music.services import LABELS

ARTWORK_PIXELS = 600
"""Nominal, for formats that insist on a size. Covers are square, and each service has its own size."""

_BEST_KNOWN_FIRST = tuple(
    sorted(
        dict.fromkeys(("spotify", "applemusic", "youtube", "tidal", "deezer", *LABELS)),
        key=lambda name: name == "musicbrainz",  # nothing plays there
    )
)


@dataclass(frozen=True)
class Service:
    name: str
    state: str
    url: str = ""
    note: str = ""
    reason: str = ""

    @property
    def label(self) -> str:
        return LABELS[self.name]


@dataclass(frozen=True)
class Card:
    result: lookups.Result

    @property
    def artists(self) -> str:
        return ", ".join(self.result["artists"])

    @property
    def name(self) -> str:
        return " by ".join(filter(None, (self.result["title"], self.artists)))

    @property
    def playlist(self) -> PlaylistLink | None:
        return read_playlist_link(self.result["input"]) if self.result["status"] == "unsupported" else None

    @property
    def details(self) -> list[str]:
        seconds = round((self.result["duration_ms"] or 0) / 1000)
        album = self.result["album"] if self.result["kind"] == "track" else None
        length = f"{seconds // 60}:{seconds % 60:02}" if seconds and self.result["kind"] == "track" else None
        return [text for text in (album, length, "Explicit" if self.result["explicit"] else None) if text]

    @property
    def services(self) -> list[Service]:
        """In a fixed order, so that none moves as the others answer."""
        links, states = self.result["links"], self.result["providers"]
        return [_service(name, links, states) for name in _BEST_KNOWN_FIRST if name in {*links, *states}]

    @property
    def found(self) -> list[Service]:
        return [service for service in self.services if service.url]

    @property
    def searches(self) -> list[tuple[str, str]]:
        """The label and search address of each service that has no link and is not being waited for."""
        urls = self.result["search_urls"]
        asked = {service.name for service in self.services if service.state == "pending"}
        return [(LABELS[name], urls[name]) for name in _BEST_KNOWN_FIRST if name in urls.keys() - asked]

    @property
    def may_gain_links(self) -> bool:
        return any(
            one["state"] == "pending" or "retry_at" in one for one in self.result["providers"].values()
        )

    @property
    def summary(self) -> str:
        """For a screen reader, which hears this in place of every change."""
        if not self.result["kind"]:
            return f"{self.result['status'].replace('_', ' ').capitalize()}."
        return f"{self.name}: found on {len(self.found)} of {len(self.services)} services."


def _service(
    name: str, links: Mapping[str, lookups.LinkResult], states: Mapping[str, lookups.ProviderResult]
) -> Service:
    if name in links:
        return Service(name, "found", links[name]["url"], "View" if name == "musicbrainz" else "Listen")
    provider = states[name]
    state, reason = provider["state"], provider.get("reason", "")
    match state:
        case "rate_limited":
            return Service(name, state, note="Busy", reason=f"trying again {_when(provider['retry_at'])}")
        case "pending":
            return Service(name, state, note="Delayed" if reason else "Looking…", reason=reason)
        case "failed" if "retry_at" in provider:
            again = f"{reason.rstrip('.')}. Trying again {_when(provider['retry_at'])}"
            return Service(name, state, note="No answer", reason=again)
        case "failed":
            return Service(name, state, note="No answer", reason=reason)
    return Service(name, "not_found", note="Not found", reason=reason)


def _when(retry_at: str) -> str:
    at = datetime.fromisoformat(retry_at)
    return (
        "within a minute"
        if at - datetime.now(UTC) <= timedelta(minutes=1)
        else f"in {timeuntil(at, depth=1)}"
    )
