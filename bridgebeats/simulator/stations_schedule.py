"""Invented radio stations: which of them work, and what each plays when. Checks compare against this."""

from dataclasses import dataclass, field
from typing import Literal

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import Track

Health = Literal["playing", "dead", "hanging"]

_PLACES = ("Harbour", "Lantern", "Copper", "Nightowl", "Meadow", "Summit", "Orchard", "Tideline", "Ember")
_STYLES = ("{} FM", "Radio {}", "{} Sound")


@dataclass(frozen=True)
class Schedule:
    """Stations are numbered from 0. Times are Unix times."""

    stations: int = 24
    servers: int = 3
    """Host and port pairs. Station N is on server N modulo this."""
    song_seconds: float = 210.0
    broken: float = 0.0
    """The share of stations that do not work: half of them dead, half hanging."""
    status_pages: bool = False
    burst_bytes: int = 65_536
    bitrate: int = 128
    catalogue: Catalogue = field(default_factory=Catalogue)

    def name(self, station: int) -> str:
        series, index = divmod(station, len(_PLACES) * len(_STYLES))
        name = _STYLES[(index + index // len(_PLACES)) % len(_STYLES)].format(_PLACES[index % len(_PLACES)])
        return f"{name} {series + 1}" if series else name

    def external_id(self, station: int) -> str:
        return f"simulated-{station}"

    def health(self, station: int) -> Health:
        draw = (station + 1) * 2**0.5 % 1
        return "playing" if draw >= self.broken else "dead" if draw < self.broken / 2 else "hanging"

    def started_at(self, station: int, at: float) -> float:
        """When the song that is on at that time began."""
        return self._turn(station, at) * self.song_seconds + self._offset(station)

    def track(self, station: int, at: float) -> Track:
        return self.catalogue.track((station * 7919 + self._turn(station, at) * 37) % self.catalogue.size)

    def title(self, station: int, at: float) -> str:
        """A station has tags of its own, so it names even a song that the services list untitled."""
        track = self.track(station, at)
        return f"{', '.join(track.artists)} - {track.name}"

    def _turn(self, station: int, at: float) -> int:
        return int((at - self._offset(station)) // self.song_seconds)

    def _offset(self, station: int) -> float:
        return station * 3**0.5 % 1 * self.song_seconds
