"""Which artists' genres are due, and the call that fetches them."""

from datetime import datetime, timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import Field, TypeAdapter, ValidationError

from bridgebeats import db
from bridgebeats.db import delete_in_pages, release_connection, writing
from bridgebeats.lookups.models import Artist, Page
from bridgebeats.lookups.worker import calling
from bridgebeats.providers.spotify import ARTIST_OPERATION, Spotify
from bridgebeats.queueing.delivery import Delivery
from bridgebeats.runtime import providers, tunables

PROVIDER = "spotify"  # the only one that fills `Music.artist_ids`
OPERATION = ARTIST_OPERATION

_arguments = TypeAdapter(tuple[Annotated[str, Field(pattern=r"^\w{1,64}$")]])


def due(since: datetime) -> dict[str, float]:
    """The artists of music with no genres, unless cached since then, with when each was last cached.

    Reading them from the pages costs a lookup nothing, and leaves Redis nothing to lose.
    """
    bare = Page.objects.exclude(refreshed_at=None).exclude(description__has_key="genres")
    credits = bare.values_list("description__artist_ids", flat=True).iterator()
    artists = {id: 0.0 for ids in credits for id in ids or ()}
    for id, cached_at in Artist.objects.values_list("id", "cached_at").iterator():
        if cached_at >= since:
            artists.pop(id, None)
        elif id in artists:
            artists[id] = cached_at.timestamp()
    return artists


def fetch(delivery: Delivery) -> None:
    """No genres is an answer and is cached. An artist that Spotify does not know is left for the next run."""
    valid = []
    for entry in delivery.entries:
        try:
            valid.append((entry, _arguments.validate_python(entry.message.args)[0]))
        except ValidationError:
            entry.dead_letter("its argument is not an artist's id")
    spotify = providers.music_services().get(PROVIDER)
    if not valid or not isinstance(spotify, Spotify):
        delivery.made_call = False
        return
    release_connection()
    with calling(delivery, OPERATION):
        replies = spotify.artist_genres(list({id: None for _, id in valid}))
    delivery.unanswered = [entry for entry, id in valid if id not in replies]
    now = timezone.now()
    with writing():
        db.upsert(Artist(id, list(artist.genres), now) for id, artist in replies.items() if artist)


def forget_old() -> None:
    oldest = timezone.now() - timedelta(tunables.DETAIL_DAYS.value)
    delete_in_pages(Artist.objects.filter(cached_at__lt=oldest))
