"""Titles that a station sends us itself. Each becomes a probe, and takes the same way from there."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from typing import Any, cast

from django.utils import timezone

from bridgebeats.db import writing
from bridgebeats.music.codes import read_isrc
from bridgebeats.radio.events import NowPlayingProbed, Stated
from bridgebeats.radio.models import Station
from bridgebeats.radio.titles.parsing import MAX_NAME_LENGTH, raw_text, read_title
from bridgebeats.radio.titles.text import decode, repair
from bridgebeats.radio.titles.types import Rules, Tag

TITLE_FIELDS = ("title", "song", "text")


class NoTitleError(ValueError):
    """The message says what a push must hold."""


def new_secret(station: Station) -> str:
    """It replaces any earlier one, and cannot be had again."""
    secret = f"bb_{secrets.token_hex(24)}"
    station.push_digest = _digest(secret)
    with writing():
        station.save(update_fields=["push_digest", "edited_at"])
    return secret


def is_secret_of(station: Station, secret: str) -> bool:
    return hmac.compare_digest(station.push_digest, _digest(secret))


def read_push(station: Station, fields: Mapping[str, Any]) -> NowPlayingProbed:
    """`fields` are those of a query, a form or a JSON object, AzuraCast's included."""
    probe = NowPlayingProbed(
        radio_id=station.id, stream_url="", status="ok", source="push", probed_at=timezone.now()
    )
    if isinstance(play := fields.get("now_playing"), dict) and isinstance(play.get("song"), dict):
        if fields.get("is_online") is False or play.get("sh_id") == 0:
            return probe.model_copy(
                update={"status": "offline", "detail": "AzuraCast says that it is offline."}
            )
        fields = {**play["song"], "play_id": play.get("sh_id")}
    given = {
        name: value if isinstance(value, bytes) else str(value)
        for name in (*TITLE_FIELDS, "artist", "album", "isrc", "label", "play_id")
        if isinstance(value := fields.get(name), str | bytes | int)
    }
    if given.keys().isdisjoint(TITLE_FIELDS):
        raise NoTitleError("Send `title` as `Artist - Title`, or `artist` and `title`.")
    return _with_title(probe, given, station.rules)


def _with_title(probe: NowPlayingProbed, given: Mapping[str, bytes | str], rules: Rules) -> NowPlayingProbed:
    tag = Tag(next(filter(None, map(given.get, TITLE_FIELDS)), ""), given.get("artist", "").strip())
    kind, artist, title = read_title(tag, rules)
    isrc, album, label, play = (
        repair(decode(given.get(name, ""), rules.charset, rules.alphabet)[:MAX_NAME_LENGTH])
        for name in ("isrc", "album", "label", "play_id")
    )
    stated = {"isrc": read_isrc(isrc), "album": album, "label": label, "play": play}
    return probe.model_copy(
        update={
            "kind": kind,
            "raw_icy_title": raw_text(tag, rules.charset, rules.alphabet),
            "tag_digest": tag.digest,
            "parsed_artist": artist,
            "parsed_track": title,
            "stated": cast(Stated, {name: value for name, value in stated.items() if value}),
        }
    )


def _digest(secret: str) -> str:
    """A secret is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
