"""What a caller wants looked up, and the key under which equal wishes share a saga."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings

from bridgebeats.lookups.models import ref_of
from bridgebeats.music.countries import read_country
from bridgebeats.music.models import Music, Query
from bridgebeats.music.services import LABELS
from bridgebeats.providers.registry import NAMES
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers

LONGEST_KEY = 200


class BadAskError(ValueError):
    """The caller's mistake, in words for the caller."""


@dataclass(frozen=True)
class Ask:
    """`providers` and `country` come from `read_providers` and `read_market`."""

    query: Query
    providers: tuple[str, ...]
    country: str
    lane: Lane = Lane.INTERACTIVE
    claim: Music | None = None
    """Whatever else the caller says about the music, such as the rest of a file's row."""
    discovered: bool = False
    """Found by the firehose or the radio, so best effort."""
    lead: str = ""
    """The provider to try first for a name."""

    @property
    def supported(self) -> bool:
        return self.query.kind not in ("unsupported", "not_music")

    @cached_property
    def useful_claim(self) -> Music | None:
        """The claim, unless it adds nothing to the query."""
        query, claim = self.query, self.claim
        if claim is None or query.kind == "short_link":
            return None
        if query.kind not in ("track", "album"):
            merged = _merge(subject_of(query), claim)
            return None if merged == subject_of(query) else merged
        return claim if claim.kind == query.kind and (claim.code or (claim.title and claim.artists)) else None

    @cached_property
    def key(self) -> str:
        key = f"{self.country}:{query_key(self.query)}"
        if self.query.storefront not in (None, self.country):
            key += f"@{self.query.storefront}"
        if self.useful_claim or len(key) > LONGEST_KEY:
            digest = hashlib.blake2b(f"{key}{self.useful_claim}".encode(), digest_size=12).hexdigest()
            return f"{key[: LONGEST_KEY - 30]}#{digest}"
        return key


def query_key(query: Query) -> str:
    match query.kind:
        case "text":
            return f"text:{query.artist}\t{query.title}".casefold()
        case "isrc" | "upc":
            return f"{query.kind}:{query.id}"
        case "short_link":
            return f"short:{query.url}"
        case _:
            return ref_of(query.provider, query.kind, query.id)


def subject_of(query: Query) -> Music:
    """What a code or a name says about the music."""
    if query.kind == "text":
        return Music(title=query.title or "", artists=(query.artist or "",))
    return Music(kind="album" if query.kind == "upc" else "track", code=query.id)


def read_providers(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """The providers that a caller names, or all that can be searched."""
    listed = [names or ""] if names is None or isinstance(names, str) else names
    wanted = {name for text in listed for name in text.lower().replace(",", " ").split()}
    for name in sorted(wanted - set(providers.searchable())):
        if name not in NAMES:
            raise BadAskError(
                f"Unknown provider {name[:40]!r}. Choose from {', '.join(providers.searchable())}."
            )
        if name in providers.music_services():
            raise BadAskError(f"{LABELS[name]} cannot be searched. Its links come by way of musicbrainz.")
        raise BadAskError(f"{LABELS[name]} is not enabled: {providers.how_to_enable(name)}.")
    return tuple(name for name in providers.searchable() if name in wanted or not wanted)


def read_market(country: str | None) -> str:
    """The country that a caller names, or the installation's."""
    try:
        return read_country(country) if country else settings.COUNTRY
    except ValueError as error:
        raise BadAskError(str(error)) from None


def _merge(asked: Music, claim: Music) -> Music:
    kind = asked.kind if asked.code else claim.kind
    names = asked if asked.title and not claim.title else claim
    return replace(claim, kind=kind, code=asked.code or claim.code, title=names.title, artists=names.artists)
