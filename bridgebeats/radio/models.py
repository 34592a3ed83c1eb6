from django.core.exceptions import ValidationError
from django.db import models

from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.outcomes import ProbeFailed
from bridgebeats.radio.titles.types import is_charset


def validate_stream_url(url: str) -> None:
    try:
        Address.parse(url)
    except ProbeFailed as error:
        raise ValidationError(str(error)) from None


def validate_charset(name: str) -> None:
    if not is_charset(name):
        raise ValidationError("Not a known charset. Examples are cp1250, cp1253 and tis-620.")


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
        validators=[validate_stream_url],
        help_text="A stream or a playlist.",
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

    homepage = models.CharField(max_length=2000, blank=True)
    country = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=200, blank=True)
    genre = models.CharField(max_length=400, blank=True)
    codec = models.CharField(max_length=40, blank=True)
    bitrate = models.PositiveIntegerField(null=True, blank=True, help_text="In kbit/s.")

    # Probers reload the stations when this moves, so writing what is playing must leave it alone,
    # and a bulk change of settings must set it.
    edited_at = models.DateTimeField(auto_now=True, db_index=True)

    def __str__(self) -> str:
        return self.name
