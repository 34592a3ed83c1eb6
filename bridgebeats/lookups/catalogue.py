"""The providers' replies, which are the facts that every answer is worked out from."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from bridgebeats import db
from bridgebeats.lookups.models import Reply
from bridgebeats.lookups.stored import record_to_json
from bridgebeats.music.models import Music
from bridgebeats.providers.base import Missing, Redirect
from bridgebeats.runtime import tunables

DAY = 86_400
SHORT_LINK_MISS = 300  # seconds; a prerelease link starts to work without notice


class Question(NamedTuple):
    provider: str
    operation: str
    country: str
    value: str

    @classmethod
    def parse(cls, key: str) -> Self:
        return cls(*key.split(":", 3))

    @property
    def key(self) -> str:
        return ":".join(self)


def reply_to(question: str, fetched: Sequence[Music] | Missing | Redirect, at: datetime) -> Reply:
    records = fetched if isinstance(fetched, Sequence) else ()
    reply = db.new(
        Reply,
        id=question,
        stored_records=list(map(record_to_json, records)),
        reason=fetched.reason if isinstance(fetched, Missing) else "",
        destination=fetched.url if isinstance(fetched, Redirect) else "",
        fetched_at=at,
    )
    reply.records = list(records)
    return reply


class Catalogue:
    """The replies that one unit of work has needed. They are loaded for many sagas at once."""

    def __init__(self) -> None:
        self._replies: dict[str, Reply | None] = {}
        self._new: dict[str, Reply] = {}
        self._hit_lifetime = tunables.FRESH_DAYS.value * DAY
        self._miss_lifetime = tunables.MISS_DAYS.value * DAY

    def get(self, question: str) -> Reply | None:
        """None if there is none, or if it has not been loaded."""
        return self._replies.get(question)

    def load(self, questions: Iterable[str]) -> set[str]:
        """Returns those that `get` had no reply to and now has."""
        unloaded = {question for question in questions if question not in self._replies}
        found = {reply.id: reply for reply in db.select(Reply, "id", unloaded)}
        self._replies |= dict.fromkeys(unloaded) | found
        return set(found)

    def add(self, reply: Reply) -> None:
        self._replies[reply.id] = self._new[reply.id] = reply

    def save(self) -> None:
        db.upsert(self._new.values())

    def lifetime(self, provider: str, *, hit: bool) -> float:
        """The seconds for which a provider's word is fresh."""
        if hit:
            return self._hit_lifetime
        return SHORT_LINK_MISS if provider == "links" else self._miss_lifetime
