"""Questions to ask, and the music that each one means."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import Album, Track

Music = Track | Album

BATCHING = ("spotify", "applemusic", "tidal")
STORES = (*BATCHING, "deezer")


@dataclass(frozen=True)
class Question:
    text: str
    music: Music
    source: str | None = None
    """The provider of a link, which may be one that does not list the music."""


def catalogue_for(seed: int) -> Catalogue:
    return Catalogue.tidy(size=300_000, seed=seed, missing=0.02, refiled=0.02, decoys=True)


def invent(
    catalogue: Catalogue, draw: Random, count: int, sources: tuple[str, ...], *, links_only: bool = False
) -> list[Question]:
    """About different music: a tenth albums; 60% links, 35% codes and 5% names."""
    albums = draw.sample(range(catalogue.album_count), count // 10)
    tracks = draw.sample(range(catalogue.size), count - len(albums))
    chosen: list[Music] = [*map(catalogue.album, albums), *map(catalogue.track, tracks)]
    draw.shuffle(chosen)
    everywhere = replace(catalogue, missing=0)
    questions = []
    for music in chosen:
        form = 0 if links_only else draw.random()
        if form < 0.6:
            source = draw.choice(sources)
            questions.append(Question(replace(music, catalogue=everywhere).url(source), music, source))
        elif form < 0.95 or music.kind == "album":
            questions.append(Question(music.code, music))
        else:
            questions.append(Question(f"{music.artists[0]} - {music.title}", music))
    return questions


def question_of(catalogue: Catalogue, asked: dict[str, Any]) -> Question:
    """What a stored lookup was about, whoever asked it."""
    plain = replace(catalogue, missing=0, refiled=0)
    match asked["kind"]:
        case "text":
            [music] = (one for one in plain.search("", "track", asked["title"]) if one.edition == "main")
        case "isrc" | "upc":
            music = plain.identify(asked["id"])
        case kind:
            music = plain.by_id(asked["provider"], kind, asked["id"])
    text = asked.get("url") or asked.get("id") or asked["title"]
    return Question(text, replace(music, catalogue=catalogue), asked.get("provider"))


def is_link_to(music: Music, provider: str, id: str) -> bool:
    """Qobuz and Bandcamp exist only as links that the simulated MusicBrainz gives."""
    if provider == "bandcamp":
        return re.findall(r"\w+", id.rpartition("/")[2]) == re.findall(r"\w+", music.title.lower())
    return id == music.wire_id("tidal" if provider == "qobuz" else provider)
