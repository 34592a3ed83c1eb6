"""What a caller wants looked up, and the key under which equal requests share a saga."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import orjson
from django.conf import settings

from bridgebeats.lookups.models import ref_of
from bridgebeats.lookups.stored import music_to_json
from bridgebeats.music.countries import read_country
from bridgebeats.music.models import Music, Query
from bridgebeats.music.services import LABELS
from bridgebeats.providers.registry import NAMES
from bridgebeats.queueing.callers import LOCAL, Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers

LONGEST_QUERY_KEY = 170


class BadRequestError(ValueError):
    """The caller's mistake, in words for the caller."""


@dataclass(frozen=True)
class LookupRequest:
    """`providers` and `country` come from `read_providers` and `read_country_or_default`."""

    query: Query
    providers: tuple[str, ...]
    country: str
    lane: Lane = Lane.INTERACTIVE
    hint: Music | None = None
    """Whatever else the caller says about the music, such as the rest of a file's row."""
    discovered: bool = False
    """Found by the firehose or the radio, so best effort."""
    postponed: tuple[str, ...] = ()
    """Those of `providers` that have no room for it yet. The caller will repeat the request when they do."""
    caller: Caller = LOCAL
    """Whose turns and share of the budget it uses. It has no effect on the answer."""

    @property
    def supported(self) -> bool:
        return self.query.kind not in ("unsupported", "not_music")

    @cached_property
    def useful_hint(self) -> Music | None:
        """The hint, unless it adds nothing to the query."""
        query, hint = self.query, self.hint
        if hint is None or query.kind == "short_link":
            return None
        if query.kind not in ("track", "album"):
            merged = _merge(subject_of(query), hint)
            return None if merged == subject_of(query) else merged
        return hint if hint.kind == query.kind and (hint.code or (hint.title and hint.artists)) else None

    @cached_property
    def key(self) -> str:
        """Holds all that an answer depends on, so that nobody gets an answer to another's request."""
        query, hint = self.query, self.useful_hint
        rest = (self.country, query.storefront, query.url, sorted(self.providers), self.discovered)
        name = query_key(query) + ("\talbum too" if query.or_album else "")
        digest = hashlib.blake2b(orjson.dumps([name, rest, hint and music_to_json(hint)]), digest_size=12)
        return key_prefix(name) + digest.hexdigest()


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


def key_prefix(query_key: str) -> str:
    """What the keys of all requests for one query start with."""
    return f"{query_key[:LONGEST_QUERY_KEY]}#"


def subject_of(query: Query) -> Music:
    """What a code or a name says about the music."""
    if query.kind == "text":
        return Music(title=query.title or "", artists=(query.artist,) if query.artist else ())
    return Music(kind="album" if query.kind == "upc" else "track", code=query.id)


def read_providers(names: str | Iterable[str] | None, *, for_job: bool = False) -> tuple[str, ...]:
    """The providers that a caller names, or else all that can be searched.

    A job's default leaves out the slow bridges, unless there is nothing else.
    """
    listed = [names or ""] if names is None or isinstance(names, str) else names
    wanted = {name for text in listed for name in text.lower().replace(",", " ").split()}
    for name in sorted(wanted - set(providers.searchable())):
        if name not in NAMES:
            raise BadRequestError(
                f"Unknown provider {name[:40]!r}. Choose from {', '.join(providers.searchable())}."
            )
        if name in providers.music_services():
            raise BadRequestError(f"{LABELS[name]} cannot be searched. Any links come by way of musicbrainz.")
        raise BadRequestError(f"{LABELS[name]} is not enabled: {providers.how_to_enable(name)}.")
    chosen = [
        providers.music_services()[name] for name in providers.searchable() if name in wanted or not wanted
    ]
    if for_job:
        if refused := next((one for one in chosen if one.name in wanted and not one.serves_jobs), None):
            raise BadRequestError(
                f"{refused.label} allows too few searches for a job. Any links come by way of musicbrainz."
            )
        chosen = [one for one in chosen if one.serves_jobs]
        chosen = [one for one in chosen if wanted or not one.supplementary] or chosen
    return tuple(one.name for one in chosen)


def read_country_or_default(country: str | None) -> str:
    """The country that a caller names, or the installation's."""
    try:
        return read_country(country) if country else settings.COUNTRY
    except ValueError as error:
        raise BadRequestError(str(error)) from None


def _merge(asked: Music, hint: Music) -> Music:
    kind = asked.kind if asked.code else hint.kind
    names = asked if asked.title and not hint.title else hint
    return replace(hint, kind=kind, code=asked.code or hint.code, title=names.title, artists=names.artists)
