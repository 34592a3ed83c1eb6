"""The ids of songs and plays. Both follow from what was heard, so hearing it again makes nothing new."""

from datetime import UTC, datetime, timedelta
from hashlib import blake2b

STATION_BITS = 20
EPOCH = datetime.fromtimestamp(0, UTC)
MILLISECOND = timedelta(milliseconds=1)


def song_id(artist: str, title: str) -> str:
    return blake2b(f"{artist}\t{title}".casefold().encode(), digest_size=10).hexdigest()


def play_id(started: int, station_id: int = 0) -> int:
    """With no station, the lowest id of any play that started then."""
    return started << STATION_BITS | station_id % (1 << STATION_BITS)


def start_of(play_id: int) -> int:
    return play_id >> STATION_BITS


def milliseconds(time: datetime) -> int:
    return (time - EPOCH) // MILLISECOND


def time_of(milliseconds: int) -> datetime:
    return EPOCH + milliseconds * MILLISECOND
