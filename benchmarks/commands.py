"""Commands and routes, on a usual input and on one ten times as large."""

import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.supervisor import ports
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

CASES = CODE_ROOT / "tests/matching/more-cases.jsonl"
WITHOUT_INPUT = (["--version"], ["apikey", "list"], ["dlq", "list"], ["status"])

Work = Callable[[], object]


def seconds_for(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def works(service: Service, size: int) -> Iterator[tuple[str, Work]]:
    """No worker runs, so a job is only stored, and its results are read as they stand."""
    api, jobs = service.client(), []
    links = [track.url("spotify") for track in map(Catalogue.tidy(size).track, range(size))]
    cases = write(service, "cases.jsonl", list(islice(cycle(CASES.read_text().splitlines()), size // 10)))
    rows = (f"Station {n},http://127.0.0.1:9/{n}" for n in range(size))
    stations = write(service, "stations.csv", ["name,url", *rows])

    def command(*arguments: str) -> Work:
        return lambda: service.run(*arguments, timeout=600).check_returncode()

    def route(path: str) -> Work:
        return lambda: api.get(f"{service.url}/api/v1/{path}").raise_for_status()

    def submit() -> None:
        jobs.append(api.post(f"{service.url}/api/v1/jobs", json={"inputs": links}).json()["id"])

    yield f"identify, {size // 10:,} links", command("identify", "--json", *links[: size // 10])
    yield f"match, {size // 10:,} cases", command("match", "--json", str(cases))
    yield f"stations import, {size:,} rows", command("stations", "import", str(stations))
    yield "  the same again", command("stations", "import", str(stations))
    yield "GET /radios, a page", route("radios")
    yield "GET /radios, a search", route("radios?q=nowhere")
    yield f"POST /jobs, {size:,} links", submit
    yield "GET /jobs/{id}", route(f"jobs/{jobs[0]}")
    yield "GET /jobs/{id}/results", route(f"jobs/{jobs[0]}/results?format=csv")


def write(service: Service, name: str, lines: list[str]) -> Path:
    (service.root / name).write_text("\n".join(lines))
    return service.root / name


def time_all(size: int) -> dict[str, float]:
    with Service() as service:
        service.start("web")
        wait_until(lambda: ports.http_status(service.port, "/api/openapi.json") == 200, interval=0.1)
        times = {name: seconds_for(work) for name, work in works(service, size)}
        for arguments in WITHOUT_INPUT:
            times[" ".join(arguments)] = seconds_for(lambda: service.run(*arguments))  # noqa: B023
        return times


def main(quick: bool) -> None:
    size = 1_000 if quick else 10_000
    usual, large = time_all(size), time_all(10 * size)
    print(f"{'Seconds':<32}{'usual':>8}{'10x':>8}")
    for (name, seconds), more in zip(usual.items(), large.values(), strict=True):
        print(f"{name:<32}{seconds:8.2f}{more:8.2f}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
