"""The parts of a service's JSON that we use, and which value each object answers."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from bridgebeats.music.models import Music
from bridgebeats.providers.base import Replies


class Wire(BaseModel):
    """Part of a reply, with only the fields that we use."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class CamelWire(Wire):
    model_config = ConfigDict(alias_generator=to_camel)


W = TypeVar("W", bound=Wire)

Items = list[Annotated[W | object, Field(union_mode="left_to_right")]]
"""A list in which an unreadable object stays raw instead of failing the others."""
Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Name = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Duration = Annotated[timedelta, Field(ge=timedelta(0), le=timedelta(days=20))]


class Named(Wire):
    name: str


def sift(items: Iterable[object], model: type[W]) -> tuple[list[W], list[object]]:
    """The readable objects of some `Items`, and the rest. A null is among the rest."""
    readable: list[W] = []
    unreadable: list[object] = []
    for item in items:
        if isinstance(item, model):
            readable.append(item)
        else:
            unreadable.append(item)
    return readable, unreadable


def hits(operation: str, value: str, found: Sequence[Music], unreadable: Sequence[object]) -> Replies:
    """The reply to one value. Nothing but unreadable objects is no answer, rather than "not found"."""
    if unreadable and not found:
        return {}
    return {value: _playable(found) if operation.endswith("-search") else _playable(found) or found}


def pair(
    values: Sequence[str],
    found: Iterable[tuple[str | None, Music]],
    unreadable: Sequence[object],
    key: Callable[[str], str | None] = str,
) -> Replies:
    """Give each value the music filed under its key, for services that leave unknown values out.

    An unreadable object withholds "not found" from the values it mentions, or from all if it mentions none.
    """
    filed: dict[str | None, list[Music]] = {}
    for name, music in found:
        if name:
            filed.setdefault(name, []).append(music)
    doubtful: set[str] = set()
    for text in map(repr, unreadable):
        doubtful.update([value for value in values if value.lstrip("0") in text] or values)
    replies = {value: filed.get(key(value), []) for value in values}
    return {value: _playable(it) or it for value, it in replies.items() if it or value not in doubtful}


def _playable(found: Sequence[Music]) -> list[Music]:
    return [music for music in found if not music.unplayable]


def milliseconds(duration: timedelta | None) -> int | None:
    return round(duration.total_seconds() * 1000) if duration else None


def web_address(url: str | None) -> str | None:
    """An address that is safe to put in a page."""
    return url if url and url.startswith(("https://", "http://")) and url.isprintable() else None


def cursor_in(next_address: str | None, parameter: str) -> str:
    """Only this is taken from the address of a next page, so that no reply can send our token elsewhere."""
    return dict(parse_qsl((next_address or "").partition("?")[2])).get(parameter, "")


def with_version(title: str, version: str | None) -> str:
    """A title that holds its version once, whether or not the service already put it there."""
    version = (version or "").strip()
    # Only after a bracket or a dash, or the live "Long Live" would pass for the studio one.
    if not version or re.search(
        rf"(?:[(\[]|- ){re.escape(version.strip('()[]- '))}(?!\w)", title, re.IGNORECASE
    ):
        return title
    return f"{title} {version}" if version[0] in "([" else f"{title} ({version})"


def ids_in(values: Sequence[str]) -> list[str]:
    """The distinct ids in values that may each hold several, joined by commas."""
    return list(dict.fromkeys(id for value in values for id in value.split(",")))


def regroup(values: Sequence[str], by_id: Replies) -> Replies:
    """Give each such value the records of all its ids, if each of them has an answer."""
    groups = {value: [by_id.get(id) for id in value.split(",")] for value in values}
    return {
        value: [record for answer in answers if isinstance(answer, Sequence) for record in answer]
        for value, answers in groups.items()
        if None not in answers
    }
