"""Odesli's names and shapes. Some clients fail on an extra key in an entity or a link, so there is none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bridgebeats import lookups
from bridgebeats.music.inputs import identify_barcode, identify_isrc, identify_typed
from bridgebeats.music.links import link_to, read_link
from bridgebeats.music.models import Kind, Query
from bridgebeats.web.pages.cards import ARTWORK_PIXELS


@dataclass(frozen=True)
class Service:
    api_provider: str
    platforms: tuple[str, ...]
    song: str = "SONG"
    album: str = "ALBUM"


SERVICES = {
    "spotify": Service("spotify", ("spotify",)),
    "applemusic": Service("itunes", ("appleMusic", "itunes")),
    "tidal": Service("tidal", ("tidal",)),
    "deezer": Service("deezer", ("deezer",)),
    "youtube": Service("youtube", ("youtube", "youtubeMusic"), "VIDEO", "PLAYLIST"),
    "amazonmusic": Service("amazon", ("amazonMusic",)),
    "soundcloud": Service("soundcloud", ("soundcloud",), album="PLAYLIST"),
}

_PROVIDERS = {platform.lower(): name for name, service in SERVICES.items() for platform in service.platforms}
_KINDS: dict[str, Kind] = {"song": "track", "video": "track", "album": "album", "playlist": "album"}
_CODES = {"isrc": identify_isrc, "upc": identify_barcode}


def read_query(parameters: Mapping[str, Any], country: str) -> Query:
    if url := parameters.get("url"):
        return identify_typed(url)
    platform, type, id = (parameters.get(name, "").strip() for name in ("platform", "type", "id"))
    if id and platform.lower() in _CODES:
        return _CODES[platform.lower()](id)
    if not (platform and id and type.lower() in _KINDS):
        return Query("unsupported", reason="give `url`, or `platform`, `id` and a `type` of song or album")
    try:
        link = link_to(_PROVIDERS[platform.lower()], _KINDS[type.lower()], id, country)
    except KeyError:
        return Query("unsupported", reason="music cannot be looked up by an id on that platform")
    query = read_link(link.url)
    return query if query.id == id else Query("unsupported", reason="that is not an id on that platform")


def answer(result: lookups.Result) -> dict[str, Any] | None:
    """None if the music is on no platform that Odesli has a name for."""
    entities, links = {}, {}
    for name, link in result["links"].items():
        if service := SERVICES.get(name):
            suffix = service.album if result["kind"] == "album" else service.song
            key = f"{service.api_provider.upper()}_{suffix}::{link['id']}"
            entities[key] = _entity(result, service, link)
            for platform in service.platforms:
                addresses = _addresses(platform, link, result)
                links[platform] = {"country": result["country"], **addresses, "entityUniqueId": key}
    if not entities:
        return None
    return {
        "entityUniqueId": next(iter(entities)),  # a result lists its source first
        "userCountry": result["country"],
        "pageUrl": result["page_url"],
        "entitiesByUniqueId": entities,
        "linksByPlatform": links,
    }


def _entity(result: lookups.Result, service: Service, link: lookups.LinkResult) -> dict[str, Any]:
    entity: dict[str, Any] = {
        "id": link["id"],
        "type": "album" if result["kind"] == "album" else "song",
        "title": result["title"],
        "artistName": ", ".join(result["artists"]),
    }
    if artwork := result["artwork_url"]:
        entity.update(thumbnailUrl=artwork, thumbnailWidth=ARTWORK_PIXELS, thumbnailHeight=ARTWORK_PIXELS)
    return {**entity, "apiProvider": service.api_provider, "platforms": service.platforms}


def _addresses(platform: str, link: lookups.LinkResult, result: lookups.Result) -> dict[str, str]:
    url = link["url"]
    match platform:
        case "spotify":
            return {"url": url, "nativeAppUriDesktop": f"spotify:{result['kind']}:{link['id']}"}
        case "youtube":
            return {"url": url.replace("//music.youtube.", "//www.youtube.", 1)}
        case "appleMusic":
            return _apple(url, mobile_scheme="music")
        case "itunes":
            return _apple(f"{url}{'&' if '?' in url else '?'}app=itunes", mobile_scheme="itmss")
    return {"url": url}


def _apple(url: str, mobile_scheme: str) -> dict[str, str]:
    rest = url.partition(":")[2]
    return {
        "url": url,
        "nativeAppUriMobile": f"{mobile_scheme}:{rest}",
        "nativeAppUriDesktop": f"itmss:{rest}",
    }
