"""Questions to ask, and the music that each one means."""

from dataclasses import dataclass
from random import Random
from typing import Any

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.identifiers import make_url
from bridgebeats.simulator.music import Album, Track

Music = Track | Album

BATCHING = ("spotify", "applemusic", "tidal")
STORES = (*BATCHING, "deezer")
WHOLE_SECONDS = ("tidal", "deezer")


@dataclass(frozen=True)
class Question:
    text: str
    music: Music
    source: str | None = None
    """The provider of a link, which may be one that does not list the music."""
    is_name: bool = False
    """A name stands for any studio recording of its song."""


def catalogue_for(seed: int) -> Catalogue:
    return Catalogue(size=300_000, seed=seed)


def invent(
    catalogue: Catalogue, draw: Random, count: int, sources: tuple[str, ...], *, links_only: bool = False
) -> list[Question]:
    """About different music, in any edition: a tenth albums; 60% links, 35% codes and 5% names."""
    albums = draw.sample(range(catalogue.album_count), count // 10)
    songs = map(catalogue.track, draw.sample(range(catalogue.size), count - len(albums)))
    chosen: list[Music] = [*map(catalogue.album, albums), *(draw.choice(song.editions) for song in songs)]
    draw.shuffle(chosen)
    questions = []
    for music in chosen:
        form = 0 if links_only else draw.random()
        if form < 0.6:
            source = draw.choice(sources)
            questions.append(
                Question(make_url(source, music.kind, music.wire_id(source), "us"), music, source)
            )
        elif form < 0.95 or music.kind == "album":
            questions.append(Question(music.code, music))
        else:
            questions.append(
                Question(f"{music.artists[0]} - {music.name}", catalogue.track(music.index), None, True)
            )
    return questions


def question_of(catalogue: Catalogue, query: dict[str, Any]) -> Question:
    """What a stored lookup was about, whoever asked it."""
    if query["kind"] == "text":
        [song, *_] = Catalogue.tidy(catalogue.size, catalogue.seed).search("", "track", query["title"])
        return Question(query["title"], catalogue.track(song.index), None, True)
    text = query.get("url") or query["id"]
    return Question(text, catalogue.identify(text), query.get("provider"))


def music_meant(question: Question, code: str | None) -> Music:
    """For a name, the recording that the answer says it is, if the name can stand for that one."""
    said = question.music.catalogue.identify(code) if question.is_name and code else None
    return (
        said if said and said in question.music.editions and said.edition != "live_album" else question.music
    )


def is_link_to(music: Music, provider: str, id: str) -> bool:
    """Only a store says whether a copy plays, and Deezer does not say it of albums."""
    says_if_it_plays = provider in STORES and (provider, music.kind) != ("deezer", "album")
    return _linked(music, provider, id) in (music.listings(provider) if says_if_it_plays else music.copies)


def is_lookalike(music: Music, provider: str, id: str) -> bool:
    """Another studio recording of the song, which this provider's reply cannot tell from this one.

    That is a clean edition where it does not say what is explicit: the stores say it of tracks, but not all
    of albums. Or it is a re-recording from the same two years, whose 2 s are lost in whole seconds.
    """
    linked = _linked(music, provider, id)
    if isinstance(music, Album):
        return linked == Album(music.catalogue, music.index, "clean")
    if linked is None or linked not in music.editions:
        return False
    recordings = {linked.original.edition, music.original.edition}
    if provider not in STORES:
        return recordings == {"main", "clean"}
    years = abs(int(linked.album.release_date[:4]) - int(music.album.release_date[:4]))
    is_unclear = provider in WHOLE_SECONDS and years < 2
    return is_unclear and recordings == {"main", "rerecording"} and linked.plays_on(provider)


def _linked(music: Music, provider: str, id: str) -> Music | None:
    """Qobuz exists only in the simulated MusicBrainz's links, with Tidal's ids."""
    return music.catalogue.identify(id, "tidal" if provider == "qobuz" else provider)
