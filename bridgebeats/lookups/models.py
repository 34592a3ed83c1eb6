from dataclasses import replace
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property

from bridgebeats.db import public_id
from bridgebeats.lookups.title_key import TitleKey
from bridgebeats.music.models import Link, Music, Query
from bridgebeats.providers.base import Step


def ref_of(provider: str | None, kind: str, id: str | None) -> str:
    """Names a listing. Some services number tracks and albums apart, so the kind belongs in it."""
    return f"{provider}:{kind}:{id}"


def to_json(record: Music | Query) -> dict[str, Any]:
    """What a description or a query knows, without its links."""
    of_link = ("link", "elsewhere", "unplayable")
    values = ((name, getattr(record, name)) for name in record.__slots__ if name not in of_link)
    return {name: value for name, value in values if value is not None and value != ()}


def music_from_json(stored: dict[str, Any]) -> Music:
    values: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
    return Music(**values)


class Item(models.Model):
    """A recording or album. Its id is our own, because codes collide and one recording can have two."""

    id = models.CharField(max_length=20, primary_key=True, default=public_id)
    description = models.JSONField()
    described_by = models.CharField(max_length=32, blank=True)
    """The provider whose description this is; blank once only the name is kept."""
    code = models.CharField(max_length=20, blank=True)
    name_key = models.CharField(max_length=200)
    refreshed_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["code"], name="item_code"),
            models.Index(fields=["name_key"], name="item_name"),
            models.Index(TitleKey("name_key"), name="item_title"),
            models.Index(fields=["refreshed_at"], name="item_detailed", condition=~Q(described_by="")),
        ]

    def __str__(self) -> str:
        return name_of(self.music)

    @cached_property
    def music(self) -> Music:
        return music_from_json(self.description)

    def describe(self, music: Music) -> None:
        self.music = replace(music, link=None, elsewhere=())
        self.description = to_json(music)
        self.code = music.code or ""


class Listing(models.Model):
    """Where one provider lists an item in one country or, with no `url`, that it does not."""

    id = models.CharField(max_length=64, primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="listings")
    provider = models.CharField(max_length=32)
    country = models.CharField(max_length=2)
    ref = models.TextField(blank=True)
    url = models.TextField(blank=True)
    matched_by = models.CharField(max_length=16, blank=True)
    confidence = models.FloatField(default=0)
    reasons = models.JSONField(default=list)
    via = models.CharField(max_length=32, blank=True)
    """The other provider that gave this link, for a service that we cannot ask."""
    pinned = models.BooleanField(default=False)
    """An operator's correction, which nothing else overwrites."""
    checked_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["ref"], name="listing_ref"),
            models.Index(fields=["checked_at"], name="listing_corrected", condition=Q(pinned=True)),
        ]

    def __str__(self) -> str:
        return self.url or f"not on {self.provider}"

    @property
    def link(self) -> Link:
        return Link(self.provider, self.ref.split(":", 2)[-1], self.url)


class Artist(models.Model):
    """The genres of one of the `artist_ids` in an item's description."""

    id = models.CharField(max_length=64, primary_key=True)
    genres = models.JSONField()
    cached_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.id


class Saga(models.Model):
    """Everyone's lookup of one query in one country. It holds no caller's raw input."""

    class Status(models.TextChoices):
        OPEN = "open"
        COMPLETE = "complete"
        PARTIAL = "partial"
        NOT_FOUND = "not_found"
        UNSUPPORTED = "unsupported"
        FAILED = "failed"

    id = models.CharField(max_length=20, primary_key=True, default=public_id)
    key = models.CharField(max_length=200, unique=True)
    asked = models.JSONField()
    claimed = models.JSONField(null=True, blank=True)
    """What a file's row or a video says the music is. It guides the search and never enters the catalogue."""
    country = models.CharField(max_length=2)
    lane = models.CharField(max_length=16)
    discovered = models.BooleanField(default=False)
    lead = models.CharField(max_length=32, blank=True)
    """The provider to try first for a name."""
    item = models.ForeignKey(Item, models.PROTECT, null=True, blank=True, related_name="sagas")
    title = models.TextField(blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    reason = models.TextField(blank=True)
    opened_at = models.DateTimeField()
    due_at = models.DateTimeField()
    """While open, when it expires. Afterwards, when it finished."""

    class Meta:
        indexes = [
            models.Index(fields=["opened_at"], name="saga_opened"),
            models.Index(fields=["status", "due_at"], name="saga_due"),
        ]

    def __str__(self) -> str:
        return self.title or self.key

    @cached_property
    def query(self) -> Query:
        return Query(**self.asked)

    @cached_property
    def hint(self) -> Music | None:
        return music_from_json(self.claimed) if self.claimed else None


class ProviderState(models.Model):
    """How far one provider has climbed the ladder for one saga."""

    class State(models.TextChoices):
        WAITING = "waiting"  # for the music to be identified; it has no step
        PENDING = "pending"  # its step is in a queue
        FOUND = "found"
        NOT_FOUND = "not_found"
        FAILED = "failed"

    id = models.CharField(max_length=64, primary_key=True)
    saga = models.ForeignKey(Saga, models.CASCADE, related_name="states")
    provider = models.CharField(max_length=32)
    wanted = models.BooleanField(default=False)
    """Someone wants its link; otherwise it is asked only to identify the music."""
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    reason = models.TextField(blank=True)
    operation = models.CharField(max_length=32, blank=True)
    value = models.TextField(blank=True)
    by = models.CharField(max_length=16, blank=True)
    country = models.CharField(max_length=2, blank=True)
    lane = models.CharField(max_length=16, blank=True)
    generation = models.IntegerField(default=0)
    """Rises with every step and promotion. A delivery of another generation is stale."""
    epoch = models.BigIntegerField(default=0)
    """The Redis epoch in which the step was enqueued; 0 until that is certain."""
    tried = models.JSONField(default=list)
    timeline = models.JSONField(default=list)
    since = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["epoch"], name="state_offered", condition=Q(state="pending"))]

    def __str__(self) -> str:
        return f"{self.provider}: {self.state}"

    @property
    def step(self) -> Step:
        return Step(self.operation, self.value, self.by, self.country)  # type: ignore[arg-type]


class DeadLetter(models.Model):
    queue = models.CharField(max_length=64)
    entry_id = models.CharField(max_length=40)
    stream = models.TextField()
    payload = models.BinaryField()
    reason = models.TextField()
    saga_id = models.CharField(max_length=20, blank=True)
    died_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "entry_id"], name="one_letter_per_entry")]
        indexes = [
            models.Index(fields=["queue", "id"], name="letter_queue"),
            models.Index(fields=["saga_id"], name="letter_saga"),
        ]

    def __str__(self) -> str:
        return f"{self.queue}: {self.reason}"

    @property
    def payload_text(self) -> str:
        return bytes(self.payload).decode(errors="backslashreplace")


def name_of(music: Music) -> str:
    return " - ".join(filter(None, (", ".join(music.artists), music.title)))
