"""The songs in the XML, JSON and M3U that players and services export."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any
from urllib.parse import unquote, unquote_plus
from xml.etree.ElementTree import Element

from bridgebeats import tables
from bridgebeats.jobs.cells import read_length
from bridgebeats.jobs.songs import Song, in_playlists, song, text_of
from bridgebeats.music.inputs import tidy
from bridgebeats.music.links import read_link
from bridgebeats.tables import TableError

Json = dict[str, Any]

AUDIO_FILE = re.compile(r"\.(?:mp3|m4[abp]|flac|wav|aiff?|ogg|opus|wma|aac|alac|ape|wv)\s*$", re.IGNORECASE)
_APPLE_TYPES = ("Podcast", "Audiobook", "Movie", "TV Show")
_APPLE_OWN_PLAYLIST = {"Master", "Distinguished Kind", "Folder"}
_EXTINF = re.compile(r'([0-9.]*)(?:[^,"]|"[^"]*")*+,?(.*)')
_TRACK_NUMBER = re.compile(r"(?:[0-9]-)?(?:0[0-9]\.?|[0-9]{1,2}\.|[0-9]{1,2} -(?=.* - )) (?:- )?")

# XML


def read_xml(file: IO[bytes]) -> Iterator[Song]:
    root = tables.xml_root(file)
    if root not in _XML_FORMATS:
        raise TableError(
            f"the file is XML of <{root[:40]}>, not an Apple library, XSPF, Rekordbox or Traktor"
        )
    return _XML_FORMATS[root](file)


def _apple_library(file: IO[bytes]) -> Iterator[Song]:
    tracks, playlists = dict[str, Song](), []
    for path, element in tables.xml_elements(file, "dict/dict/dict", "dict/array/dict"):
        fields = {key.text: value for key, value in zip(element[::2], element[1::2], strict=False)}
        text = {key: value.text or value.tag.replace("string", "") for key, value in fields.items()}.get
        if path == "dict/dict/dict":
            tracks[text("Track ID") or f"number {len(tracks)}"] = song(
                title=text("Name"),
                artist=text("Artist") or text("Album Artist"),
                album=text("Album"),
                duration_ms=text("Total Time"),
                type=next((name.lower() for name in _APPLE_TYPES if text(name) == "true"), ""),
            )
        elif "Playlist Items" in fields and not _APPLE_OWN_PLAYLIST & fields.keys():
            keys = [number.text or "" for number in fields["Playlist Items"].iter("integer")]
            playlists.append((text("Name", ""), keys))
    return in_playlists(tracks, playlists)


def _rekordbox(file: IO[bytes]) -> Iterator[Song]:
    tracks, playlists, keys_by_location = dict[str, Song](), [], {}
    for _, element in tables.xml_elements(file, "COLLECTION/TRACK", "PLAYLISTS"):
        if element.tag == "TRACK":
            key = keys_by_location[element.get("Location")] = element.get("TrackID", f"number {len(tracks)}")
            tracks[key] = song(
                title=_with_mix(element.get("Name", ""), element.get("Mix", "")),
                artist=element.get("Artist"),
                album=element.get("Album"),
                duration_ms=read_length(element.get("TotalTime", ""), "s"),
            )
        for node in element.iter("NODE"):
            keys = [track.get("Key", "") for track in node.findall("TRACK")]
            playlists.append((node.get("Name", ""), [keys_by_location.get(key, key) for key in keys]))
    return in_playlists(tracks, playlists)


def _traktor(file: IO[bytes]) -> Iterator[Song]:
    tracks, playlists = dict[str, Song](), []
    for _, element in tables.xml_elements(file, "COLLECTION/ENTRY", "PLAYLISTS"):
        if element.tag == "ENTRY":
            key = "".join(_attribute(element, "LOCATION", part) for part in ("VOLUME", "DIR", "FILE"))
            tracks[key or f"number {len(tracks)}"] = song(
                title=_with_mix(element.get("TITLE", ""), _attribute(element, "INFO", "MIX")),
                artist=element.get("ARTIST"),
                album=_attribute(element, "ALBUM", "TITLE"),
                duration_ms=read_length(_attribute(element, "INFO", "PLAYTIME"), "s"),
            )
        for node in element.iter("NODE"):
            keys = [one.get("KEY", "") for one in node.findall("PLAYLIST/ENTRY/PRIMARYKEY")]
            playlists.append((node.get("NAME", ""), keys))
    return in_playlists(tracks, playlists)


def _xspf(file: IO[bytes]) -> Iterator[Song]:
    playlist = ""
    for path, element in tables.xml_elements(file, "title", "trackList/track"):
        if path == "title":
            playlist = element.text or ""
        else:
            fields: Json = {child.tag: child.text for child in element}
            for name in ("location", "identifier"):
                fields[name] = [child.text for child in element.findall(name)]
            yield _xspf_track(playlist, fields)


def _xspf_track(playlist: object, track: Json) -> Song:
    """XSPF and JSPF have the same fields."""
    places = [
        place.strip() for name in ("location", "identifier") for place in text_of(track.get(name)).split("; ")
    ]
    return song(
        playlist=playlist,
        title=track.get("title") or _name_of_file(unquote(places[0])),
        artist=track.get("creator"),
        album=track.get("album"),
        duration_ms=track.get("duration"),
        isrc=next((place.rpartition(":")[2] for place in places if "isrc:" in place.lower()), ""),
        link=next((place for place in places if read_link(place).id), ""),
        file="" if read_link(places[0]).id else places[0],
    )


def _attribute(element: Element, child: str, name: str) -> str:
    found = element.find(child)
    return "" if found is None else found.get(name, "")


def _with_mix(title: str, mix: str) -> str:
    """DJ software has a field of its own for the version."""
    return title if mix.casefold() in title.casefold() else f"{title} ({mix})"


_XML_FORMATS: dict[str, Callable[[IO[bytes]], Iterator[Song]]] = {
    "plist": _apple_library,
    "DJ_PLAYLISTS": _rekordbox,
    "NML": _traktor,
    "playlist": _xspf,
}

# JSON


def read_json(document: object) -> Iterator[Song] | None:
    """None unless it is JSPF, or the playlists or the library of Spotify's data export."""
    if not isinstance(document, dict):
        return None
    if isinstance(jspf := document.get("playlist"), dict) and "track" in jspf:
        return (_xspf_track(jspf.get("title"), track) for track in objects(jspf["track"]))
    if any("items" in playlist for playlist in objects(document.get("playlists"))):
        return (
            _spotify_item(item)._replace(playlist=text_of(playlist.get("name")))
            for playlist in objects(document["playlists"])
            for item in objects(playlist.get("items"))
        )
    if any(
        {"artist", "album", "uri"} <= one.keys()
        for key in ("tracks", "albums")
        for one in objects(document.get(key))
    ):
        return _spotify_library(document)
    return None


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


class ApplePrivacyExport:
    """Its songs and its playlists are in two files, which may come in either order."""

    def __init__(self) -> None:
        self.tracks: dict[str, Song] = {}
        self.playlists: list[tuple[str, list[str]]] = []

    @property
    def size(self) -> int:
        return len(self.tracks) + len(self.playlists)

    def take(self, records: list[Json]) -> bool:
        """False if these are the records of neither file."""
        playlists = [one for one in records if isinstance(one.get("Playlist Item Identifiers"), list)]
        for one in playlists:
            self.playlists.append(
                (text_of(one.get("Title")), list(map(text_of, one["Playlist Item Identifiers"])))
            )
        tracks = [one for one in records if {"Track Identifier", "Title"} <= one.keys()]
        for one in tracks:
            self.tracks[text_of(one["Track Identifier"])] = song(
                title=one["Title"],
                artist=one.get("Artist") or one.get("Album Artist"),
                album=one.get("Album"),
                duration_ms=one.get("Track Duration"),
                type=one.get("Content Type"),
            )
        return bool(playlists or tracks)


def _spotify_library(document: Json) -> Iterator[Song]:
    for one in objects(document.get("tracks")):
        names = {"title": one.get("track"), "artist": one.get("artist"), "album": one.get("album")}
        yield song(playlist="Liked Songs", link=one.get("uri"), **names)
    for one in objects(document.get("albums")):
        names = {"artist": one.get("artist"), "album": one.get("album")}
        yield song(playlist="Saved albums", link=one.get("uri"), type="album", **names)


def _spotify_item(item: Json) -> Song:
    match item:
        case {"track": dict(track)}:
            return song(
                title=track.get("trackName"),
                artist=track.get("artistName"),
                album=track.get("albumName"),
                link=track.get("trackUri"),
            )
        case {"localTrack": {"uri": str(uri)}} if uri.count(":") == 5:
            artist, album, title, seconds = map(unquote_plus, uri.split(":")[2:])
            return song(title=title, artist=artist, album=album, duration_ms=read_length(seconds, "s"))
        case {"episode": dict(episode)}:
            return song(title=episode.get("episodeName"), artist=episode.get("showName"), type="podcast")
        case _:
            return Song(file="an item with no song")


# M3U


def read_m3u(lines: Iterable[str]) -> Iterator[Song]:
    playlist, tags = "", dict[str, str]()
    for line in filter(None, map(str.strip, lines)):
        name, _, value = line.partition(":")
        if not line.startswith("#"):
            yield _m3u_entry(playlist, tags, line)
            tags = {}
        elif name.startswith("#EXT-X-"):
            raise TableError("the file is an HLS stream, not a list of songs")
        elif name.upper() == "#PLAYLIST":
            playlist = value.strip()
        else:
            if name.upper() == "#EXTINF" and "#EXTINF" in tags:  # the one before had no location
                yield _m3u_entry(playlist, tags, "")
                tags = {}
            tags[name.upper()] = value.strip()
    if "#EXTINF" in tags:
        yield _m3u_entry(playlist, tags, "")


def _m3u_entry(playlist: str, tags: dict[str, str], location: str) -> Song:
    described = _EXTINF.match(tags.get("#EXTINF", ""))
    assert described
    is_link = bool(read_link(location).id)
    path = "" if is_link else unquote(location) if "://" in location else location
    artist, title = _split_names(tidy(described[2]) or _name_of_file(path), path)
    return song(
        playlist=playlist,
        title=title,
        artist=artist or tags.get("#EXTART"),
        album=tags.get("#EXTALB"),
        duration_ms=read_length(described[1], "s"),
        link=location if is_link else "",
        file=path,
    )


def _split_names(name: str, path: str) -> tuple[str, str]:
    """Apple's players write `Title - Artist`, which shows in their `Artist/Album/01 Title` paths."""
    artist, dash, title = name.partition(" - ")
    *folders, file = re.split(r"[/\\]", path)
    apple_title, _, apple_artist = name.rpartition(" - ")
    if (
        dash
        and artist not in folders[-2:-1]
        and (apple_artist in folders[-2:-1] or (apple_title in file and apple_artist not in path))
    ):
        return apple_artist, apple_title
    return (artist, title) if dash else ("", name)


def _name_of_file(path: str) -> str:
    """`Artist - Title`, if that is how the file is named."""
    name, is_audio = AUDIO_FILE.subn("", re.split(r"[/\\]", path)[-1])
    if number := _TRACK_NUMBER.match(name):
        name = name[number.end() :]
    artist, dash, _ = name.partition(" - ")
    return name if is_audio and dash and not re.fullmatch("[0-9]{1,2}", artist) else ""
