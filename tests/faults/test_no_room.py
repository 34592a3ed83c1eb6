"""With no room left, new work is refused clearly, and all that was accepted finishes once there is."""

import subprocess
from contextlib import contextmanager, suppress

import pytest
import redis

from tests.fixtures.service import Service

STORES = ("spotify", "tidal")


@contextmanager
def full_disk(service):
    ballast = service.folder.path / "ballast"
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    yield
    ballast.unlink()


@contextmanager
def full_redis(service):
    with redis.Redis.from_url(service.folder.redis_url) as client:
        client.config_set("maxmemory", 1)
        yield
        client.config_set("maxmemory", 0)


@pytest.fixture
def on_a_small_disk(simulator):
    """A service whose SQLite and Redis share 64 MB."""
    with Service(simulator.environment() | {"BRIDGEBEATS_PROVIDERS": ",".join(STORES)}) as service:
        service.environment |= {f"{name.upper()}_REQUESTS_PER_SECOND": "100" for name in STORES}
        service.folder.path.mkdir()
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=64m", "small", service.folder.path]
        ).returncode:
            pytest.skip("Making a small disk needs root")
        try:
            yield service
        finally:
            subprocess.run(["umount", "--lazy", service.folder.path], check=True)


@pytest.mark.parametrize("no_room", [full_disk, full_redis])
def test_new_work_is_refused_and_accepted_work_finishes(on_a_small_disk, simulator, wait_until, no_room):
    service, tracks = on_a_small_disk, map(simulator.catalogue.track, range(10_000))
    up = service.up()
    api, known, accepted = service.client(), next(tracks), {}

    def ask(track, wait=0):
        answer = api.get(f"{service.url}/api/v1/lookup", params={"q": track.code, "wait": wait})
        if answer.ok:
            accepted[answer.json()["id"]] = {name: track.id(name) for name in STORES}
        return answer

    def links(id):
        result = api.get(f"{service.url}/api/v1/lookups/{id}").json()
        return {name: link["id"] for name, link in result.get("links", {}).items()}

    ask(known, wait=30)
    simulator.latency(0.5)
    ask(next(tracks))
    with no_room(service):
        refusal = next(answer for answer in map(ask, tracks) if not answer.ok)
        command = service.run("lookup", next(tracks).code)
        still_known = ask(known)
    simulator.latency(0)

    assert (refusal.status_code, "Retry-After" in refusal.headers) == (503, True)
    assert "full" in refusal.json()["detail"] or "out of memory" in refusal.json()["detail"]
    assert (command.returncode, "Traceback" in command.stderr) == (1, False), command.stderr
    assert still_known.json()["status"] == "complete"
    wait_until(lambda: ask(next(tracks)).ok, interval=0.2)
    wait_until(lambda: {id: links(id) for id in accepted} == accepted, interval=0.2)
    assert "Restarting" not in up.output
    assert "Traceback" not in up.output
    asked = [value for call in simulator.log("tidal") for value in call.values]
    assert len(asked) == len(set(asked))
