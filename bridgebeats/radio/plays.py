"""Turns a station's probes into its state and its plays. Nothing here touches a store."""

from typing import NamedTuple

from bridgebeats.radio.events import NowPlayingProbed
from bridgebeats.radio.models import Airing, NowPlaying, Play, Song, milliseconds, play_id, song_id, time_of

Status = NowPlaying.Status

FLICKER_MS = 150_000
"""A song that returns this soon is the same play. At a probe a minute, that allows one stray title."""
LONGEST_BREAK_MS = 900_000
"""A song that returns after more adverts or talk than this is a new play."""
MISSED_PROBES = 3
SHORTEST_SILENCE = 120  # seconds

_NOT_A_SONG = (Status.AD, Status.STATION, Status.OTHER, Status.NO_METADATA)


class Timing(NamedTuple):
    """The settings that say how long a title is believed, in seconds."""

    title_expiry: float
    probe_interval: float = 60
    longest_back_off: float = 1800

    def stale_at(self, state: NowPlaying) -> int:
        """When, with no further probe, the station counts as not heard lately."""
        seconds = max(SHORTEST_SILENCE, MISSED_PROBES * self.probe_interval)
        if state.source == "push":  # it speaks only when its title changes
            seconds = self.title_expiry
        elif state.failures or state.status == Status.NO_METADATA:  # the prober may be backing off
            seconds += self.longest_back_off
        return milliseconds(state.probed_at) + round(seconds * 1000)


class PlayTracker:
    """Applies probes to stations' states, and collects the plays to store and the ones to delete."""

    def __init__(self, timing: Timing) -> None:
        self.plays: dict[int, Play] = {}
        self.songs: dict[str, Song] = {}
        self.withdrawn: set[int] = set()
        self._stored_before: set[int] = set()
        self._timing = timing
        self._expiry = timing.title_expiry * 1000

    @property
    def new_plays(self) -> list[Play]:
        """Without those that are stored again only because they have ended."""
        return [play for id, play in self.plays.items() if id not in self._stored_before]

    def apply(self, state: NowPlaying, probe: NowPlayingProbed) -> None:
        """A probe that is no later than the last one changes nothing."""
        now = milliseconds(probe.probed_at)
        if now <= milliseconds(state.probed_at):
            return
        before, airing = (state.status, state.song_id), state.airing
        was_stale = now > self._timing.stale_at(state)
        _note_health(state, probe, now)
        if not probe.preroll:
            state.status, state.raw = _status_of(probe), probe.raw_icy_title
            if state.status == Status.TRACK:
                self._apply_song(state, _airing_of(probe, now))
            elif state.airings and state.status in _NOT_A_SONG:
                state.airings[0]["interrupted"] = True
        if airing and airing is not state.airing and not was_stale:
            self._end(state.pk, airing, now)
        if state.airing and now - state.airing["started"] > self._expiry:
            state.status = Status.EXPIRED
        state.song_id = state.airing["song"] if state.airing else None
        if before != (state.status, state.song_id) or (state.airing and state.airing["started"] == now):
            state.changed_at = state.probed_at

    def _apply_song(self, state: NowPlaying, new: Airing) -> None:
        match state.airings:
            case [last, *_] if self._goes_on(last, new):
                last["heard"], last["interrupted"] = new["heard"], False
                last["digest"] = new.get("digest", "")
                if last["song"] != new["song"]:
                    last["song"], last["artist"], last["title"] = new["song"], new["artist"], new["title"]
                    last["raw"], last["corrected"] = new["raw"], new["heard"]
                    last["stated"] = new.get("stated", {})
                    self._record(state.pk, last)
            case [last, earlier] if _flickers_back(earlier, new):
                # When two titles alternate, the newer is a play only while it is the one last reported.
                if earlier["started"] < last["started"]:
                    self._withdraw(state.pk, last)
                else:
                    self._record(state.pk, earlier)
                earlier["heard"], earlier["interrupted"] = new["heard"], False
                state.airings = [earlier, last]
            case _:
                self._record(state.pk, new)
                state.airings = [new, *state.airings[:1]]

    def _goes_on(self, last: Airing, new: Airing) -> bool:
        """One title that reads as two songs means that the station's settings have been corrected."""
        if last["song"] != new["song"] and not _was_sent_alike(last, new):
            return False
        if own_id := _own_id(new):
            return own_id == _own_id(last)
        was_away = last.get("interrupted") or "stated" in new  # one that pushes is silent during a programme
        return not (was_away and new["heard"] - last["heard"] > min(LONGEST_BREAK_MS, self._expiry))

    def _record(self, station_id: int, airing: Airing) -> Play:
        stated = airing.get("stated", {})
        play = Play(
            id=play_id(airing["started"], station_id),
            station_id=station_id,
            song_id=airing["song"],
            artist=airing["artist"],
            title=airing["title"],
            raw=airing["raw"],
            started_at=time_of(airing["started"]),
            label=stated.get("label"),
        )
        self.songs[play.song_id] = Song(
            play.song_id,
            play.artist,
            play.title,
            play.started_at,
            isrc=stated.get("isrc"),
            album=stated.get("album"),
        )
        self.plays[play.id] = play
        self.withdrawn.discard(play.id)
        return play

    def _end(self, station_id: int, airing: Airing, now: int) -> None:
        id = play_id(airing["started"], station_id)
        if id not in self.plays:
            self._stored_before.add(id)
        if id not in self.withdrawn:
            self._record(station_id, airing).seconds = round((now - airing["started"]) / 1000)

    def _withdraw(self, station_id: int, airing: Airing) -> None:
        id = play_id(airing["started"], station_id)
        self.plays.pop(id, None)
        self.withdrawn.add(id)


def song_of(probe: NowPlayingProbed) -> str:
    stated = probe.stated or {}
    return song_id(
        probe.parsed_artist or "", probe.parsed_track or "", stated.get("isrc"), stated.get("album")
    )


def _was_sent_alike(last: Airing, new: Airing) -> bool:
    has_same_bytes = "digest" in new and last.get("digest") == new["digest"]
    return has_same_bytes or bool(new["raw"] and last["raw"] == new["raw"])


def _own_id(airing: Airing) -> str | None:
    return airing.get("stated", {}).get("play")


def _flickers_back(earlier: Airing, new: Airing) -> bool:
    is_same = earlier["song"] == new["song"] and _own_id(earlier) == _own_id(new)
    return is_same and new["heard"] - earlier["heard"] <= FLICKER_MS


def _note_health(state: NowPlaying, probe: NowPlayingProbed, now: int) -> None:
    state.probed_at = time_of(now)
    state.failures = 0 if probe.status in ("ok", "no_metadata") else state.failures + 1
    state.detail, state.latency_ms, state.source = probe.detail, probe.probe_latency_ms, probe.source


def _status_of(probe: NowPlayingProbed) -> str:
    if probe.status != "ok":
        return probe.status
    return Status.NO_METADATA if probe.kind == "empty" else probe.kind


def _airing_of(probe: NowPlayingProbed, now: int) -> Airing:
    artist, title = probe.parsed_artist or "", probe.parsed_track or ""
    song = song_of(probe)
    airing = Airing(song=song, artist=artist, title=title, raw=probe.raw_icy_title, started=now, heard=now)
    if probe.tag_digest:
        airing["digest"] = probe.tag_digest
    if probe.stated is not None:
        airing["stated"] = probe.stated
    return airing
