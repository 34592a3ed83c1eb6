"""One side of a comparison: a track or album with its names parsed."""

from dataclasses import dataclass

from bridgebeats.music.matching.albums import Album
from bridgebeats.music.matching.credits import Credit, read_credit
from bridgebeats.music.matching.titles import Title
from bridgebeats.music.models import Music


@dataclass(slots=True)
class Side:
    """A candidate, or a source read in one of the ways that it can be."""

    music: Music
    title: Title
    artists: tuple[str, ...]
    album: Album
    guess: str | None = None
    """What had to be assumed to read the name this way."""
    video: bool = False
    _credit: Credit | None = None

    @property
    def credit(self) -> Credit:
        """Read on first use: most candidates fall at their title, or spell the artist as the source does."""
        if self._credit is None:
            self._credit = read_credit(self.artists, self.title.guests)
        return self._credit

    @property
    def is_informal(self) -> bool:
        """Written by a person, a station or an uploader rather than taken from a catalogue."""
        return not (self.music.code or self.music.album)
