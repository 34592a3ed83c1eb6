"""Puts a job's songs into playlists in a person's account.

Nothing is remembered between runs. The account itself says what is there, so only the rest is added.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bridgebeats.jobs.outcomes import has_failed, is_doubtful, outcome_of, reasons_of
from bridgebeats.jobs.output import Answered, name_in
from bridgebeats.music.inputs import tidy
from bridgebeats.providers.accounts import Account, Place, PlaylistItem
from bridgebeats.tables import in_groups

DESCRIPTION = "Copied by BridgeBeats"
"""Marks the playlists that we may add to."""
LONGEST_NAME = 190
MOST_SONGS = 10_000
"""In one playlist, on either service."""


class FoundSong(NamedTuple):
    id: str
    code: str | None
    name: str


@dataclass
class Selection:
    """What a job found on one service. The lists hold lines for people."""

    playlists: dict[str, list[FoundSong]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    failed: int = 0
    """Of the rows that were left out, those that asking again could find."""


def select(rows: Iterable[Answered], service: str, default_name: str) -> Selection:
    selection, found = Selection(), defaultdict(list)
    for row in rows:
        wanted, result = row.read(), row.result
        playlist, name = tidy(wanted.playlist or default_name)[:LONGEST_NAME].strip(), name_in(wanted, result)
        if result["kind"] == "album":
            selection.left_out.append(f"{playlist}: {name} (an album, not a song)")
        elif outcome_of(result, service) != "found":
            why = next((why for about, why in reasons_of(result) if about in (None, service)), "not found")
            selection.left_out.append(f"{playlist}: {name} ({tidy(why)})")
            selection.failed += has_failed(result)
        else:
            link = result["links"][service]
            found[playlist].append(FoundSong(link["id"], link.get("code"), name))
            if is_doubtful(link):
                selection.doubtful.append(f"{playlist}: {name} as {link['url']}")
    for playlist, songs in found.items():
        for number, part in enumerate(in_groups(songs, MOST_SONGS), 1):
            selection.playlists[playlist if number == 1 else f"{playlist}, part {number}"] = list(part)
    return selection


@dataclass
class Copy:
    """What one playlist still needs."""

    name: str
    id: str | None
    """None until it is created."""
    items: Sequence[PlaylistItem]
    additions: dict[int, list[FoundSong]]
    """By the position of the item that they go before, or by the number of items for the end."""

    @property
    def count(self) -> int:
        return sum(map(len, self.additions.values()))

    def make(self, account: Account) -> list[FoundSong]:
        """Gives the songs that the service would not take."""
        self.id = self.id or account.create(self.name, DESCRIPTION)
        refused, added = [], 0
        for position, songs in sorted(self.additions.items()):
            for batch in in_groups(songs, account.batch_size):
                place = Place(self.items[position], position + added) if position < len(self.items) else None
                skipped = account.add(self.id, [song.id for song in batch], place)
                refused += [song for song in batch if song.id in skipped]
                added += len(batch) - len(skipped)
        return refused


def plan(account: Account, selection: Selection) -> Iterator[Copy]:
    """Only reads. A playlist that the person made is never touched, whatever its name."""
    ours = {tidy(it.name): it.id for it in account.playlists() if DESCRIPTION in it.description}
    for name, songs in selection.playlists.items():
        items = list(account.items(ours[name])) if name in ours else []
        yield Copy(name, ours.get(name), items, additions_to(items, songs))


def additions_to(items: Sequence[PlaylistItem], songs: Sequence[FoundSong]) -> dict[int, list[FoundSong]]:
    """Each absent song goes before the next one that is there. A song that is listed twice is added twice.

    A code counts as well as an id, since Spotify may show a track under the id of another copy.
    """
    code_of = {song.id: song.code for song in songs}
    positions: dict[str, deque[int]] = defaultdict(deque)
    for position, item in enumerate(items):
        key = code_of.get(item.track_id, item.code) or item.track_id
        positions[key].append(position)
    additions: dict[int, list[FoundSong]] = {}
    absent: list[FoundSong] = []
    for song in songs:
        if there := positions[code_of[song.id] or song.id]:
            additions[there.popleft()], absent = absent, []
        else:
            absent.append(song)
    additions[len(items)] = absent
    return {position: songs for position, songs in additions.items() if songs}
