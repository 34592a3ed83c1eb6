"""Songs for the enricher to look at. Each note is a song's id and how many new plays it stands for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from bridgebeats.lookups.models import Saga
from bridgebeats.music.models import Music
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane
from bridgebeats.radio.events import ENRICHMENT_QUEUE
from bridgebeats.radio.models import NowPlaying, song_id
from bridgebeats.runtime.periodic import wake

STREAM = "radio:songs"
MOST_NOTES = 50_000
PAGE = 200
GATHER_SECONDS = 0.2


def wake_enricher(delay: float = GATHER_SECONDS) -> None:
    wake("enrich_songs", queue=ENRICHMENT_QUEUE, lane=Lane.BACKGROUND, delay=delay)


def add(song_ids: Collection[str]) -> None:
    if not song_ids:
        return
    with get_broker().client.pipeline(transaction=False) as pipe:
        for id in song_ids:
            pipe.xadd(STREAM, {id: 0}, maxlen=MOST_NOTES)
        pipe.execute()
    wake_enricher()


def add_from_lookups(sagas: Iterable[Saga], **_: object) -> None:
    """Receives `sagas_changed`, so that a song's links show as soon as they are found."""
    asked = [(saga.query, saga.hint or Music()) for saga in sagas if saga.discovered and saga.page_id]
    add({song_id(it.artist, it.title, hint.code, hint.album) for it, hint in asked if it.artist and it.title})


def add_all_playing(**_: object) -> None:
    """Receives `corrections_changed`, which does not say whose links have changed."""
    add(set(NowPlaying.objects.filter(song__page__isnull=False).values_list("song", flat=True)))


@contextmanager
def oldest() -> Iterator[Counter[str]]:
    """New plays by song. The notes are deleted once the block has succeeded."""
    client = get_broker().client
    notes: Any = client.xrange(STREAM, count=PAGE)
    plays: Counter[str] = Counter()
    for _, note in notes:
        plays.update({id.decode(): int(count) for id, count in note.items()})
    yield plays
    if notes:
        client.xdel(STREAM, *(id for id, _ in notes))
    if len(notes) == PAGE:
        wake_enricher(delay=0)
