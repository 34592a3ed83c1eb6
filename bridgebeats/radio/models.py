"""Stations, songs and plays.

The id of a song or a play is worked out from the probe, so storing a probe twice adds nothing.
"""

import secrets
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import blake2b
from typing import Any, NotRequired, TypedDict, cast
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.db import models

from bridgebeats.radio.events import Stated
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.results import ProbeFailed
from bridgebeats.radio.titles.text import alphabet_of_languages, fold
from bridgebeats.radio.titles.types import Order, Rules, is_charset

STATION_BITS = 20
EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)
PROBED = models.Q(enabled=True, push_digest="") & ~models.Q(url="")
"""The stations that probers read."""


def song_id(artist: str, title: str, isrc: str | None = None, album: str | None = None) -> str:
    """What one station states about a song makes another song of it, so that it changes no other's links."""
    stated = f"\t{isrc or ''}\t{album or ''}" if isrc or album else ""
    return blake2b(f"{artist}\t{title}{stated}".casefold().encode(), digest_size=10).hexdigest()


def play_id(started: int, station_id: int = 0) -> int:
    """With no station, the lowest id of any play that started then."""
    return started << STATION_BITS | station_id % (1 << STATION_BITS)


def first_id_at(time: datetime) -> int:
    """The lowest id of any play that started then or later."""
    return play_id(max(0, milliseconds(time)))


def start_of(play_id: int) -> int:
    return play_id >> STATION_BITS


def milliseconds(time: datetime) -> int:
    return (time - EPOCH) // MILLISECOND


def time_of(milliseconds: int) -> datetime:
    return EPOCH + milliseconds * MILLISECOND


time_zones = cache(available_timezones)


def rules_from(name: str, order: str, charset: str, ignore: str, language: str) -> Rules:
    charset = charset if charset and is_charset(charset) else ""
    return Rules(
        (name,), cast(Order, order), charset, tuple(ignore.splitlines()), alphabet_of_languages(language)
    )


def validate_stream_url(url: str) -> None:
    try:
        Address.parse(url)
    except ProbeFailed as error:
        raise ValidationError(str(error)) from None


def validate_charset(name: str) -> None:
    if not is_charset(name):
        raise ValidationError("Not a known charset. Examples are cp1250, cp1253 and tis-620.")


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("Not a known time zone. Examples are Europe/Berlin and America/Chicago.")


def new_webhook_secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


class SearchField(models.TextField):
    """A station's name, genre and country, folded. SQLite ignores case only in ASCII, and never accents."""

    def pre_save(self, model_instance: Any, add: bool) -> str:
        return fold(f"{model_instance.name} {model_instance.genre} {model_instance.country}")


class Station(models.Model):
    class Order(models.TextChoices):
        ARTIST_TITLE = "artist-title", "Artist - Title"
        TITLE_ARTIST = "title-artist", "Title - Artist"

    external_id = models.CharField(
        max_length=100, null=True, blank=True, unique=True, help_text="Its id in the list that it came from."
    )
    name = models.CharField(max_length=400)
    url = models.CharField(
        "stream address",
        max_length=2000,
        blank=True,
        validators=[validate_stream_url],
        help_text="A stream or a playlist. A station that pushes its titles needs none.",
    )
    enabled = models.BooleanField(default=True)

    order = models.CharField(max_length=12, choices=Order, default=Order.ARTIST_TITLE)
    charset = models.CharField(
        max_length=40,
        blank=True,
        validators=[validate_charset],
        help_text="Leave empty for UTF-8, Western European or Cyrillic titles.",
    )
    ignore = models.TextField(
        "ignore list",
        max_length=4000,
        blank=True,
        help_text="One phrase a line. A title that contains one is not a song.",
    )

    time_zone = models.CharField(
        max_length=60, default="UTC", validators=[validate_time_zone], help_text="That of its play reports."
    )
    widget = models.BooleanField(
        default=False, help_text="Lets anyone see, and any site frame, what is on air."
    )
    push_digest = models.CharField(max_length=64, default="", editable=False)
    """The hash of the secret with which it pushes its titles. While it has one, it is not probed."""

    homepage = models.CharField(max_length=2000, blank=True)
    country = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=200, blank=True)
    genre = models.CharField(max_length=400, blank=True)
    codec = models.CharField(max_length=40, blank=True)
    bitrate = models.PositiveIntegerField(null=True, blank=True, help_text="In kbit/s.")
    search_text = SearchField(editable=False, default="")

    # Probers reload the stations when this moves, so writing what is playing must leave it alone,
    # and a bulk change of settings must set it.
    edited_at = models.DateTimeField(auto_now=True, db_index=True)

    def __str__(self) -> str:
        return self.name

    @property
    def rules(self) -> Rules:
        return rules_from(self.name, self.order, self.charset, self.ignore, self.language)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Song(models.Model):
    """An artist and title, on however many stations, and their share page."""

    id = models.CharField(max_length=20, primary_key=True)
    artist = models.TextField()
    title = models.TextField()
    played_at = models.DateTimeField(db_index=True)
    page = models.ForeignKey(
        "lookups.Page", models.DO_NOTHING, null=True, blank=True, db_index=False, related_name="+"
    )
    saga_id = models.CharField(max_length=20, blank=True)
    """Its lookup, for as long as that runs."""
    asked_at = models.DateTimeField(null=True, blank=True)
    asked_for_listener = models.BooleanField(default=False)
    isrc = models.CharField(max_length=12, null=True, blank=True)
    album = models.TextField(null=True, blank=True)
    """With `isrc`, as a station stated it."""

    class Meta:
        indexes = [models.Index(fields=["saga_id"], name="song_awaited", condition=models.Q(saga_id__gt=""))]

    def __str__(self) -> str:
        return f"{self.artist} - {self.title}"


class Play(models.Model):
    id = models.BigIntegerField(primary_key=True)
    """From `play_id`: ids are in order of time, and a play that is written twice is one row."""
    station = models.ForeignKey(Station, models.CASCADE, db_index=False, related_name="plays")
    song = models.ForeignKey(Song, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    artist = models.TextField()
    title = models.TextField()
    raw = models.TextField("raw title", blank=True)
    started_at = models.DateTimeField()
    seconds = models.IntegerField("seconds on air", null=True, blank=True)
    """None until it has ended, and if its end was not heard."""
    label = models.TextField(null=True, blank=True)
    """The record label, if the station stated it."""

    class Meta:
        indexes = [models.Index(fields=["station", "id", "song"], name="play_history")]

    def __str__(self) -> str:
        return f"{self.artist} - {self.title}"


class PlayCount(models.Model):
    """How often a station played a song in one day or month, for plays that retention has deleted."""

    station = models.ForeignKey(Station, models.CASCADE, db_index=False, related_name="+")
    song = models.ForeignKey(Song, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")
    period = models.DateField(db_index=True)
    """The day, or the first day of the month."""
    plays = models.IntegerField()
    last_play = models.BigIntegerField()
    """The id that the latest of them had."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["station", "period", "song"], name="one_play_count")]

    def __str__(self) -> str:
        return f"{self.plays} from {self.period}"


class IgnoredSong(models.Model):
    """A song in a station's history that its ignore list matches. Its plays are kept, but not shown."""

    station = models.ForeignKey(Station, models.CASCADE, related_name="+")
    song = models.ForeignKey(Song, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")

    def __str__(self) -> str:
        return self.song_id


class Airing(TypedDict):
    """A recent play, as JSON in its station's row. Times are Unix times in milliseconds."""

    song: str
    artist: str
    title: str
    raw: str
    started: int
    heard: int
    digest: NotRequired[str]
    """The probe's `tag_digest`."""
    stated: NotRequired[Stated]
    interrupted: NotRequired[bool]
    """The station has aired something other than a song since it was last heard."""
    corrected: NotRequired[int]
    """When its title was read again, under new settings, as another song."""


class NowPlaying(models.Model):
    """A station's state and health. It has a row of its own, so that the writer never overwrites an edit."""

    class Status(models.TextChoices):
        TRACK = "track", "Playing"
        AD = "ad", "Advert"
        STATION = "station", "Station announcement"
        OTHER = "other", "Talk or a programme"
        EXPIRED = "expired", "The title has stopped changing"
        NO_METADATA = "no_metadata", "On air, with no title"
        UNSUPPORTED = "unsupported", "The stream cannot be read"
        OFFLINE = "offline", "Offline"
        REFUSED = "refused", "The address is not allowed"
        UNKNOWN = "unknown", "Not heard lately"

    station = models.OneToOneField(
        Station, models.CASCADE, primary_key=True, db_column="id", related_name="now_playing"
    )
    status = models.CharField(max_length=12, choices=Status, default=Status.UNKNOWN)
    song = models.ForeignKey(
        Song, models.DO_NOTHING, null=True, blank=True, db_index=False, db_constraint=False, related_name="+"
    )
    """Set only while the status is `track`."""
    airings = models.JSONField(default=list)
    """The latest `Airing` and the one before it, whatever has interrupted them."""
    raw = models.TextField("raw title", blank=True)
    changed_at = models.DateTimeField()
    probed_at = models.DateTimeField()

    detail = models.TextField(blank=True)
    failures = models.IntegerField("failed probes in a row", default=0)
    latency_ms = models.IntegerField(default=0)
    source = models.CharField(max_length=12, blank=True)

    class Meta:
        indexes = [models.Index(fields=["song"], name="now_playing_song")]

    def __str__(self) -> str:
        airing = self.airing
        return f"{airing['artist']} - {airing['title']}" if airing else self.get_status_display()

    @property
    def airing(self) -> Airing | None:
        return self.airings[0] if self.status == self.Status.TRACK else None


class Webhook(models.Model):
    station = models.ForeignKey(Station, models.CASCADE, related_name="webhooks")
    url = models.CharField("address", max_length=2000, validators=[validate_stream_url])
    secret = models.CharField(max_length=100, default=new_webhook_secret, editable=False)
    enabled = models.BooleanField(default=True)

    def __str__(self) -> str:
        """Only the host, since the rest of the address may be secret."""
        try:
            return Address.parse(self.url).server.host
        except ProbeFailed:  # a form is showing what was typed
            return "webhook"


class WebhookDelivery(models.Model):
    class Status(models.TextChoices):
        AWAITING_LINKS = "awaiting_links"
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.CharField(max_length=40, primary_key=True)
    """Its `webhook-id`. It is worked out from the play, so a probe that is written twice sends it once."""
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=20)
    data = models.JSONField()
    song = models.ForeignKey(Song, models.DO_NOTHING, db_constraint=False, related_name="+")
    created_at = models.DateTimeField(db_index=True)
    status = models.CharField(max_length=16, choices=Status)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    """When it is next tried. Only a pending one has this."""
    answer = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.id
