from typing import Any, cast

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property

from bridgebeats.db import public_id
from bridgebeats.lookups.stored import (
    Json,
    LinkResult,
    Progress,
    QueuedStep,
    music_from_json,
    query_from_json,
)
from bridgebeats.music.links import read_link
from bridgebeats.music.models import Music, Query
from bridgebeats.providers.registry import NAMES
from bridgebeats.queueing.callers import LOCAL, Caller


def ref_of(service: str | None, kind: str, id: str | None) -> str:
    """Names a record. Some services number tracks and albums apart, so the kind belongs in it."""
    return f"{service}:{kind}:{id}"


def name_of(music: Music) -> str:
    return " - ".join(filter(None, (", ".join(music.artists), music.title)))


class Reply(models.Model):
    """What a provider answered to one question. Only its next answer to that question replaces it."""

    id = models.TextField(primary_key=True)
    """A `Question`'s key."""
    stored_records = models.JSONField(db_column="records")
    reason = models.TextField(blank=True)
    """Why there is no record, if the provider said."""
    destination = models.TextField(blank=True)
    """Where a short link leads."""
    fetched_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.id

    @cached_property
    def records(self) -> list[Music]:
        return list(map(music_from_json, self.stored_records))


class TitleKey(models.Func):
    """The title's part of a name key, which reads `track|artist|title|version` or `album|...`."""

    template = "split_part(%(expressions)s, '|', 3)"
    output_field: Any = models.TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        rest = "substr(%(expressions)s, 7 + instr(substr(%(expressions)s, 7), '|'))"
        return self.as_sql(compiler, connection, template=f"substr({rest}, 1, instr({rest}, '|') - 1)")


class Page(models.Model):
    """The public id of a recording on an album, or of an album. No answer is ever taken from it."""

    id = models.CharField(max_length=20, primary_key=True, default=public_id)
    description = models.JSONField()
    code = models.CharField(max_length=20, blank=True)
    name_key = models.CharField(max_length=200)
    """For the console's search."""
    refreshed_at = models.DateTimeField(null=True, blank=True)
    """Null once its artwork and other details have expired."""

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["code"], name="page_code"),
            models.Index(TitleKey("name_key"), name="page_title"),
            models.Index(fields=["refreshed_at"], name="page_detailed", condition=~Q(refreshed_at=None)),
        ]

    def __str__(self) -> str:
        return name_of(self.music)

    @property
    def music(self) -> Music:
        return music_from_json(self.description)


class Listing(models.Model):
    """The link that a page shows for one service in one country."""

    id = models.CharField(max_length=64, primary_key=True)
    page = models.ForeignKey(Page, models.CASCADE, related_name="listings")
    provider = models.CharField(max_length=32)
    country = models.CharField(max_length=2)
    ref = models.TextField()
    url = models.TextField()
    matched_by = models.CharField(max_length=16)
    confidence = models.FloatField(default=0)
    reasons = models.JSONField(default=list)
    checked_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["ref"], name="listing_ref")]

    def __str__(self) -> str:
        return self.url

    @property
    def link(self) -> LinkResult:
        link: LinkResult = {
            "id": self.ref.split(":", 2)[-1],
            "url": self.url,
            "matched_by": self.matched_by,
            "confidence": self.confidence,
        }
        if self.reasons:
            link["reasons"] = self.reasons
        return link


class Correction(models.Model):
    """An operator's word on where some music is on one service or, with no `url`, that it is not."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="corrections")
    description = models.JSONField()
    anchor = models.TextField(blank=True)
    """The ref of the record that had identified the music."""
    provider = models.CharField(max_length=32)
    country = models.CharField(max_length=2)
    link_id = models.TextField(blank=True)
    url = models.TextField(blank=True)
    made_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.url or f"not on {self.provider}"


class CorrectionKey(models.Model):
    """The code of a correction's music, or the ref of one of its records."""

    correction = models.ForeignKey(Correction, models.CASCADE, related_name="keys")
    key = models.TextField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.key


class Artist(models.Model):
    """The genres of one of the `artist_ids` in a description."""

    id = models.CharField(max_length=64, primary_key=True)
    genres = models.JSONField()
    cached_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.id


class Saga(models.Model):
    """Everyone's lookup of one request. It holds no caller's raw input. Only `machine` changes it."""

    class Status(models.TextChoices):
        OPEN = "open"
        COMPLETE = "complete"
        PARTIAL = "partial"
        NOT_FOUND = "not_found"
        UNSUPPORTED = "unsupported"
        FAILED = "failed"

    id = models.CharField(max_length=20, primary_key=True, default=public_id)
    key = models.CharField(max_length=200, unique=True)
    stored_query = models.JSONField(db_column="query")
    stored_hint = models.JSONField(db_column="hint", null=True, blank=True)
    country = models.CharField(max_length=2)
    discovered = models.BooleanField(default=False)
    providers: "models.JSONField[list[str], list[str]]" = models.JSONField(default=list)
    """Those whose links are wanted."""
    lane = models.CharField(max_length=16)
    stored_callers = models.JSONField(db_column="callers", default=list)

    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    reason = models.TextField(blank=True)
    page = models.ForeignKey(Page, models.PROTECT, null=True, blank=True, related_name="sagas")
    title = models.TextField(blank=True)
    progress: "models.JSONField[Progress, Progress]" = models.JSONField(default=dict)
    failures: "models.JSONField[dict[str, str], dict[str, str]]" = models.JSONField(default=dict)
    """The questions that became dead letters, each with the reason."""
    timeline = models.JSONField(default=list)

    steps: "models.JSONField[dict[str, QueuedStep], dict[str, QueuedStep]]" = models.JSONField(default=dict)
    """By provider."""
    awaited = models.TextField(blank=True)
    """The providers that have a step or have yet to get one, with spaces between."""
    generation = models.IntegerField(default=0)
    """That of the latest step."""
    epoch = models.BigIntegerField(default=0)
    """The earliest Redis epoch in which one of the steps was enqueued; 0 until all certainly have been."""

    opened_at = models.DateTimeField()
    due_at = models.DateTimeField()
    """While open, when it expires. Afterwards, when it finished."""
    ignores_before = models.DateTimeField(null=True, blank=True)
    """When an operator had it looked up again. Earlier replies do not count."""

    class Meta:
        indexes = [
            models.Index(fields=["opened_at"], name="saga_opened"),
            models.Index(fields=["status", "due_at"], name="saga_due"),
        ]

    def __str__(self) -> str:
        return self.title or self.key

    @cached_property
    def query(self) -> Query:
        return query_from_json(self.stored_query)

    @cached_property
    def hint(self) -> Music | None:
        return music_from_json(self.stored_hint) if self.stored_hint else None

    @property
    def target(self) -> Query:
        """The query, or the link that a short link has turned out to lead to."""
        destination = self.progress.get("destination")
        return read_link(destination) if destination else self.query

    @property
    def callers(self) -> list[Caller]:
        """Those who want it in its lane. Each step waits in the line of each, and goes at the first turn."""
        return [Caller(*caller) for caller in self.stored_callers] or [LOCAL]

    @property
    def is_open(self) -> bool:
        return self.status == "open"

    @property
    def description(self) -> Json | None:
        """The record that identified the music, with its gaps filled by providers in order of preference."""
        if "music" not in self.progress:
            return None
        findings, description = self.progress["findings"], {}
        for name in reversed(NAMES):
            description.update(cast(Json, findings.get(name, {})).get("details", ()))
        return description | self.progress["music"]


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
