"""Several of each process, on one Redis and one PostgreSQL."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from benchmarks.faults.evidence import count, plays
from bridgebeats.simulator.stations import stations_thread
from bridgebeats.simulator.stations_schedule import Schedule
from bridgebeats.supervisor import ports
from tests.fixtures.engine import STORES
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import truth
from tests.scale.helpers import Api, beats, import_stations

WORKERS = 3
THREADS, HELD_BY_ONE_QUEUE = 8, 5
PACE, WINDOW = 15, 2
HEADROOM = 1.8  # a busy simulator sees calls in bunches; a pace for each worker would need 3
TRACKS = 60
STATIONS = 24


def test_every_process_can_be_run_several_times_over(hosted, simulator):
    hosted.environment |= {f"{name.upper()}_REQUESTS_PER_SECOND": str(PACE) for name in STORES}
    hosted.environment["BRIDGEBEATS_PROBE_INTERVAL_SECONDS"] = "0.5"
    for _ in range(WORKERS):
        hosted.start("worker", "--threads", str(THREADS))
    for name in ("scheduler", "prober") * 2:
        hosted.start(name)
    web_ports = [hosted.port, ports.free_port()]
    for port in web_ports:
        hosted.start("web", PORT=str(port))
    headers = hosted.client().headers
    webs = [Api(port, headers) for port in web_ports]
    wait_until(lambda: len(beats(hosted.redis.client(), "worker")) == WORKERS, timeout=90, interval=0.1)

    check_lookups_are_paced_and_done_once(hosted, simulator, webs)
    with stations_thread(Schedule(STATIONS, servers=STATIONS)) as transmitters:
        check_plays_are_stored_once_and_pushed_by_every_web_process(hosted, transmitters, webs)
    check_the_second_scheduler_takes_over(hosted, simulator, webs[0])
    assert not any("Traceback" in process.output for process in hosted.processes)


def check_lookups_are_paced_and_done_once(service, simulator, webs):
    tracks = list(map(simulator.catalogue.track, range(TRACKS)))
    for name in STORES:
        simulator.limit(name, int(PACE * WINDOW * HEADROOM), WINDOW)
    simulator.stall("deezer")
    with ThreadPoolExecutor(8) as callers:
        begun = list(callers.map(lambda pair: pair[1].start(pair[0], "deezer"), product(tracks, webs)))
    simulator.wait_for_stalled((WORKERS - 1) * HELD_BY_ONE_QUEUE + 1)  # so every worker has a part
    simulator.release()
    job = webs[0].send("POST", "jobs", json={"inputs": [track.url("deezer") for track in tracks]}).json()

    assert begun[::2] == begun[1::2]
    assert webs[1].links_of_job(job["id"]) == list(map(truth, tracks))
    assert simulator.violations() == 0
    asked = Counter((call.provider, value) for call in simulator.log() for value in call.values)
    assert list(asked.values()) == [1] * TRACKS * len(STORES)
    tables = ("lookups_saga", "lookups_page", "lookups_listing")
    stored = [count(service.environment["DATABASE_URL"], table) for table in tables]
    assert stored == [TRACKS, TRACKS, TRACKS * len(STORES)]


def check_plays_are_stored_once_and_pushed_by_every_web_process(service, transmitters, webs):
    database, client = service.environment["DATABASE_URL"], service.redis.client()

    def play_everywhere(title):
        for station in range(STATIONS):
            transmitters.set_title(station, f"Blur - {title}")

    def wait_for_plays(title):
        wait_until(lambda: count(database, f"radio_play WHERE title = '{title}'") >= STATIONS, interval=0.1)

    def are_shared_out():
        shares = [beat["details"]["stations"] for beat in beats(client, "prober")]
        return len(shares) == 2 and all(shares) and sum(shares) == STATIONS

    play_everywhere("Parklife")
    import_stations(service, transmitters)
    wait_for_plays("Parklife")
    wait_until(are_shared_out, interval=0.1)
    streams = [web.titles("radios/1/events") for web in webs]
    assert all("Parklife" in stream for stream in streams)
    play_everywhere("Tender")
    assert [next(stream) for stream in streams] == ["Tender", "Tender"]
    wait_for_plays("Tender")
    assert sorted(plays(database)) == list(product(range(1, STATIONS + 1), ("Parklife", "Tender")))


def check_the_second_scheduler_takes_over(service, simulator, web):
    def leaders():
        return [beat for beat in beats(service.redis.client(), "scheduler") if beat["details"]["leading"]]

    [leader] = wait_until(leaders, interval=0.1)
    [process] = (one for one in service.processes if leader["process"].endswith(f":{one.pid}"))
    assert process.stop() == 0
    track = simulator.catalogue.track(TRACKS)  # alone in its batch, which only a scheduler sends off
    job = web.send("POST", "jobs", json={"inputs": [track.url("spotify")]}).json()
    assert web.links_of_job(job["id"]) == [truth(track)]
