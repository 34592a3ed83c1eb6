"""An Exportify zip copied to Tidal by `playlist copy`, with every provider on and at its default pace."""

import csv
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from io import StringIO
from zipfile import ZipFile

import requests

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import Track
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

PLAYLISTS = 10


def exported(tracks: Sequence[Track]) -> str:
    rows = csv.writer(text := StringIO())
    rows.writerow(["Track URI", "Track Name", "Artist Name(s)", "Album Name", "ISRC", "Duration (ms)"])
    for it in tracks:
        names = it.title, ";".join(it.artists), it.album.title
        rows.writerow([f"spotify:track:{it.id('spotify')}", *names, it.code_on("spotify"), it.duration_ms])
    return text.getvalue()


def main(quick: bool) -> None:
    count = 100 if quick else 2_000
    with simulator_process() as simulator, Service(simulator.environment()) as service:
        catalogue = simulator.use(Catalogue(missing={"tidal": 0.05}))
        simulator.limit("tidal", 10, 9.5)
        tracks = [track for track in map(catalogue.track, range(2 * count)) if track.id("spotify")][:count]
        playlists = {f"List {number}": tracks[number::PLAYLISTS] for number in range(PLAYLISTS)}
        with ZipFile(service.root / "export.zip", "w") as archive:
            for name, songs in playlists.items():
                archive.writestr(f"{name}.csv", exported(songs))

        started = time.monotonic()
        flags = "--to", "tidal", "--yes", "--no-browser", "--port", "0"
        command = service.spawn("playlist", "copy", "export.zip", *flags)
        wait_until(lambda: "redirect address" in command.output or not command.running, 1800, interval=0.5)
        [address] = re.findall(r"http\S+/authorize\S+", command.output)
        requests.get(address, timeout=30)
        assert command.process.wait(1800) == 0, command.output
        seconds = time.monotonic() - started

        copied = simulator.playlists("tidal")
        assert {playlist.name for playlist in copied} == playlists.keys()
        for playlist in copied:
            songs = iter(playlists[playlist.name])
            for _, id in playlist.items:
                found = catalogue.identify(id, "tidal")
                assert found
                assert any(song.index == found.index for song in songs), f"{id} is wrong or out of order"
        added, calls = sum(len(playlist.items) for playlist in copied), simulator.calls()
        print(f"{count:,} songs in {PLAYLISTS} playlists: {added:,} copied, all in order")
        print(f"  {seconds / 60:.1f} minutes (target for 2,000: under 10)")
        print(f"  {calls / count:.3f} calls a song (target: under 0.25), {simulator.violations()} throttled")
        for call, made in Counter(f"{it.provider} {it.operation}" for it in simulator.log()).most_common():
            print(f"    {call}: {made}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
