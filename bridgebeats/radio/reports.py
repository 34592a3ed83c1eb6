"""A station's plays in a period, as a table for a rights society or for its own records."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple

from django.conf import settings
from django.db.models import Max, QuerySet
from django.utils import timezone

from bridgebeats import db
from bridgebeats.lookups.models import Page
from bridgebeats.radio import reads
from bridgebeats.radio.models import Play, Song, Station, first_id_at, start_of, time_of
from bridgebeats.runtime import tunables
from bridgebeats.tables import MAX_SHEET_ROWS, csv_lines, in_groups, workbook_chunks

Format = Literal["csv", "xlsx"]

HEADER = ("time", "seconds", "artist", "title", "album", "isrc", "isrc_source", "label")
PAGE = 5000  # plays
MOST_IN_WORKBOOK = MAX_SHEET_ROWS - 2  # plays, beside the header and a notice
EARLIEST, LATEST = date(1971, 1, 1), date(2200, 1, 1)


class PeriodError(ValueError):
    """The caller's mistake, in words for the caller."""


class Details(NamedTuple):
    album: str = ""
    isrc: str = ""
    isrc_source: str = ""


class Report:
    """From the start of the first day to the end of the last, in the station's time zone."""

    def __init__(self, station: Station, first: date, last: date) -> None:
        if last < first:
            raise PeriodError(f"The period ends on {last}, before it starts on {first}.")
        self.station, self.name = station, f"plays-{station.id}-{first}-to-{last}"
        self._start, self._end = (
            datetime.combine(min(max(day, EARLIEST), LATEST) + timedelta(after), time(), station.zone)
            for day, after in ((first, 0), (last, 1))
        )
        self.notice = self._notice()
        """Empty unless retention has cut the period short."""

    def render(self, format: Format) -> Iterator[bytes]:
        if format == "csv":
            return map(b"".join, in_groups(csv_lines(self.rows()), 1000))
        if self._plays().count() > MOST_IN_WORKBOOK:
            raise PeriodError(
                f"A workbook holds {MOST_IN_WORKBOOK:,} plays. Choose a shorter period, or CSV."
            )
        return workbook_chunks("Plays", self.rows())

    def rows(self) -> Iterator[Sequence[object]]:
        yield HEADER
        details: dict[str, Details] = {}
        after, zone = 0, self.station.zone
        columns = "id", "song", "seconds", "artist", "title", "label"
        while page := list(self._plays(after).values_list(*columns)[:PAGE]):
            after = page[-1][0]
            details |= _details_of({row[1] for row in page} - details.keys())
            db.release_connection()  # the reader may be slow
            for id, song, seconds, artist, title, label in page:
                at = datetime.fromtimestamp(start_of(id) // 1000, zone).isoformat(" ")
                yield at, seconds, artist, title, *details[song], label
        if self.notice:
            yield (self.notice,)

    def _plays(self, after: int = 0) -> QuerySet[Play]:
        after, before = max(after, first_id_at(self._start) - 1), first_id_at(self._end)
        return reads.plays_of(self.station.id).filter(id__gt=after, id__lt=before).order_by("id")

    def _notice(self) -> str:
        """Counts show which plays were deleted, but are themselves deleted in the end."""
        deleted = reads.counts_since(self.station.id, self._start)
        if deleted.filter(period__lte=self._end.astimezone(UTC).date()).exists():
            until = time_of(start_of(deleted.aggregate(id=Max("last_play"))["id"])) + timedelta(minutes=1)
        else:
            until = timezone.now() - timedelta(tunables.PLAY_DAYS.value)
            is_whole = reads.plays_of(self.station.id).filter(id__lt=first_id_at(self._start)).exists()
            if is_whole or until <= self._start:
                return ""
        local = until.astimezone(self.station.zone)
        return (
            f"Retention has cut this period short: plays from before {local:%Y-%m-%d %H:%M} may be missing."
        )


def _details_of(song_ids: set[str]) -> dict[str, Details]:
    """What the station stated comes first. The rest is from the recording that the song's name found."""
    songs = db.select(Song, "id", song_ids, using=settings.READ_DATABASE)
    page_ids = {song.page_id for song in songs if song.page_id}
    pages = {
        page.id: page.description for page in db.select(Page, "id", page_ids, using=settings.READ_DATABASE)
    }
    details = dict.fromkeys(song_ids, Details())
    for song in songs:
        found = pages.get(song.page_id or "", {})
        isrc = song.isrc or found.get("code", "")
        album = song.album or (found.get("album", "") if found.get("code", "") == isrc else "")
        details[song.id] = Details(album, isrc, "station" if song.isrc else "name" if isrc else "")
    return details
