"""Reading what a service sent: its status, its JSON, and which value each object answers."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Annotated, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from bridgebeats.music.models import Music
from bridgebeats.providers.base import Replies
from bridgebeats.providers.errors import (
    AccessDeniedError,
    ProviderError,
    RejectedError,
    ThrottledError,
    UnavailableError,
)

SHORTEST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 7 * 86400.0

# NUL cannot be stored and half a surrogate pair cannot be parsed. The group keeps what only looks like them.
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
_BAD_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\u0000|\\ud[89a-f]..", re.IGNORECASE)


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


class ErrorReport(Wire):
    errors: object = Field(None, validation_alias=AliasChoices("errors", "error", "errorMessage"))


@dataclass(frozen=True, slots=True)
class Reply:
    label: str
    status: int
    body: bytes
    retry_after: str | None = None
    limit_reset: str | None = None
    """`RateLimit-Reset`, whose unit differs from service to service."""

    def parse(self, model: type[W]) -> W:
        """The body of a success. One that also reports an error is none, whatever else it holds."""
        if b'"error' in self.body and self.decode(ErrorReport).errors:
            raise UnavailableError(f"{self.label} answered HTTP {self.status} with an error")
        return self.decode(model)

    def decode(self, model: type[W]) -> W:
        body = self.body
        if _SUSPECT_ESCAPE.search(body):
            body = _BAD_ESCAPE.sub(rb"\1", body)
        try:
            return model.model_validate_json(body)
        except ValidationError as error:
            if body.lstrip().startswith(b"<"):
                what = "HTML instead of JSON"
            elif error.errors()[0]["type"] == "json_invalid":
                what = "incomplete or invalid JSON"
            else:
                what = "JSON of an unexpected shape"
            raise UnavailableError(f"{self.label} answered with {what}") from None

    def says(self, status: int, words: str) -> bool:
        """Whether this is the API's own error of that wording. A gateway sends the same statuses."""
        return self.status == status and bool(re.search(words.encode(), self.body, re.IGNORECASE))

    def wait(self, default: float) -> float:
        """The seconds that `Retry-After` asks for, given as a number or a date."""
        hint = (self.retry_after or "").strip()
        try:
            seconds = (
                float(hint) if hint[:1].isdigit() else parsedate_to_datetime(hint).timestamp() - time.time()
            )
        except (ValueError, OverflowError):
            return default
        return min(max(seconds, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS)

    def throttled(self, default_wait: float, *, whole_provider: bool = True) -> ThrottledError:
        message = f"{self.label} is limiting our requests"
        return ThrottledError(message, self.wait(default_wait), whole_provider=whole_provider)

    def failure(self, default_wait: float, advice: str = "") -> ProviderError:
        """What this status means wherever a service has no meaning of its own for it."""
        if self.status == 429 or (self.status == 503 and self.retry_after):
            return self.throttled(default_wait)
        if self.status in (401, 403):
            return AccessDeniedError(f"{self.label} refused access (HTTP {self.status}){advice}")
        if self.status in (400, 414, 422):
            return RejectedError(f"{self.label} rejected the request (HTTP {self.status})")
        return UnavailableError(f"{self.label} answered HTTP {self.status}")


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


def hits(value: str, found: Sequence[Music], unreadable: Sequence[object]) -> Replies:
    """The reply to one value. Nothing but unreadable objects is no answer, rather than "not found"."""
    return {value: found} if found or not unreadable else {}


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
    return {value: music for value, music in replies.items() if music or value not in doubtful}


def milliseconds(duration: timedelta | None) -> int | None:
    return round(duration.total_seconds() * 1000) if duration else None


def web_address(url: str | None) -> str | None:
    """An address that is safe to put in a page."""
    return url if url and url.startswith(("https://", "http://")) and url.isprintable() else None


def with_version(title: str, version: str | None) -> str:
    """A title that holds its version once, whether or not the service already put it there."""
    version = (version or "").strip()
    # Only after a bracket or a dash, or the live "Long Live" would pass for the studio one.
    if not version or re.search(
        rf"(?:[(\[]|- ){re.escape(version.strip('()[]- '))}(?!\w)", title, re.IGNORECASE
    ):
        return title
    return f"{title} {version}" if version[0] in "([" else f"{title} ({version})"
