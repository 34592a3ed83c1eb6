"""How reading a library grows with its size, and how quickly a large job's review page answers."""

import json
import plistlib
import statistics
import sys
import time
from pathlib import Path

from benchmarks.batching import UNPACED, stores
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.client import SimulatorClient
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.tables import workbook_chunks
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

SERVICES = ("spotify", "applemusic", "tidal")
SONGS = 1_000  # that the reviewed job's rows repeat: the page reads stored results, whatever their songs
ROUNDS = 9
TARGET_MS = 300

STORE_JOB = """
import json, psutil, threading, time
import openpyxl
from bridgebeats.jobs import files, lifecycle

process, done = psutil.Process(), threading.Event()
sizes = [process.memory_info().rss]

def measure():
    while not done.wait(0.02):
        sizes.append(process.memory_info().rss)

threading.Thread(target=measure, daemon=True).start()
started = time.process_time()
with open({path!r}, "rb") as file:
    job = lifecycle.create(files.read_files([("library", file)]), owner="benchmark")
done.set()
print(json.dumps([job.total, time.process_time() - started, (max(sizes) - sizes[0]) / 1e6]))
lifecycle.delete(job)
"""


def write_libraries(folder: Path, size: int) -> list[Path]:
    """The same tracks in both formats, with fields that are of no use to us, as real libraries have."""
    tracks = [
        {
            "Track ID": number,
            "Name": track.title,
            "Artist": track.artists[0],
            "Album": track.album.title,
            "Total Time": track.duration_ms,
            "Genre": track.genre,
            "Kind": "Apple Music AAC audio file",
            "Size": 8_000_000 + number,
            "Persistent ID": f"{number:016X}",
            "Location": f"file:///Music/{number}.m4a",
        }
        for number, track in enumerate(map(Catalogue.tidy(size).track, range(size)))
    ]
    playlists = [
        {"Name": f"Playlist {at}", "Playlist Items": [{"Track ID": id} for id in range(at, at + 100)]}
        for at in range(0, size, 200)
    ]
    xml, xlsx = folder / "Library.xml", folder / "Library.xlsx"
    xml.write_bytes(
        plistlib.dumps({"Tracks": {str(one["Track ID"]): one for one in tracks}, "Playlists": playlists})
    )
    with xlsx.open("wb") as file:
        file.writelines(workbook_chunks("Songs", [list(tracks[0]), *(list(one.values()) for one in tracks)]))
    return [xml, xlsx]


def time_reading(service: Service, sizes: tuple[int, int]) -> None:
    print("From the file to a stored job: CPU time, and the most memory that it added")
    costs: dict[str, list[tuple[float, float]]] = {}
    for size in sizes:
        for path in write_libraries(service.root, size):
            done = service.run("shell", "--no-imports", "-c", STORE_JOB.format(path=str(path)), timeout=900)
            assert done.returncode == 0, done.stderr
            rows, seconds, megabytes = json.loads(done.stdout)
            assert rows == size
            costs.setdefault(path.name, []).append((seconds, megabytes))
            print(f"  {path.name:<13}{size:>8,} tracks {seconds:6.1f} s {megabytes:6.0f} MB")
    for name, (small, large) in costs.items():
        print(
            f"  {name}: {large[0] / small[0]:.1f} times the time and {large[1] / max(small[1], 1):.1f} times "
            f"the memory (target: at most {sizes[1] // sizes[0]})"
        )


def time_review(service: Service, simulator: SimulatorClient, size: int) -> None:
    tracks = [track for track in map(simulator.catalogue.track, range(SONGS)) if track.id("spotify")]
    inputs = [tracks[number % len(tracks)].url("spotify") for number in range(size)]
    for name in ("web", "worker", "scheduler"):
        service.start(name)
    service.wait_until_healthy()
    api, console, jobs = service.client(), service.signed_in(), f"{service.url}/api/v1/jobs"
    id = api.post(jobs, json={"inputs": inputs}).json()["id"]
    wait_until(lambda: api.get(f"{jobs}/{id}").json()["finished"], timeout=1800, interval=1)
    print(f"The review page of {size:,} rows, median of {ROUNDS} (target: under {TARGET_MS} ms)")
    for query in ("", "?page=999999", "?show=missing", "?show=missing&page=999999", "?show=doubtful"):
        times = []
        for _ in range(ROUNDS):
            started = time.perf_counter()
            page = console.get(f"{service.url}/admin/jobs/{id}/{query}")
            times.append(time.perf_counter() - started)
            assert page.ok, page.status_code
        rows = page.text.count('<td class="number soft"')
        print(f"  {query or 'the first page':<28}{rows:3} rows {statistics.median(times) * 1000:5.0f} ms")


def main(quick: bool) -> None:
    sizes = (1_000, 10_000) if quick else (10_000, 100_000)
    with simulator_process() as simulator, stores(simulator, SERVICES, UNPACED) as service:
        time_reading(service, sizes)
        time_review(service, simulator, sizes[1])


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
