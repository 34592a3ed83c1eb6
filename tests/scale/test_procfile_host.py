"""A host that gives a port, PostgreSQL behind PgBouncer, and Redis over TLS, but no disk."""

from contextlib import suppress

import psutil
import pytest
import requests

from benchmarks.faults.evidence import count
from bridgebeats.simulator.bluesky_records import post
from bridgebeats.simulator.stations import stations_thread
from bridgebeats.simulator.stations_schedule import Schedule
from bridgebeats.supervisor import processes
from tests.fixtures.certificate import write_certificate
from tests.fixtures.pgbouncer import pgbouncer
from tests.fixtures.redis_server import RedisServer
from tests.fixtures.service import ADMIN_PASSWORD
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import truth
from tests.scale.helpers import Api, beats, import_stations


@pytest.fixture
def host(hosted):
    (hosted.root / "a file").touch()
    with (
        RedisServer(durable=False).on_a_port(write_certificate(hosted.root / "redis.pem")) as hosted.redis,
        pgbouncer(hosted.environment["DATABASE_URL"]) as pooled,
    ):
        hosted.environment |= {
            "DATABASE_URL": pooled,
            "REDIS_URL": hosted.redis.url,
            "SECRET_KEY": "a secret key for tests",
            "BRIDGEBEATS_DATA_DIR": str(hosted.root / "a file" / "so nothing can be written here"),
            "BRIDGEBEATS_PROBE_INTERVAL_SECONDS": "0.5",
        }
        yield hosted


def test_a_release_and_a_restart_need_no_disk(host, simulator):
    first, second, third = map(simulator.catalogue.track, range(3))
    database = host.environment["DATABASE_URL"]
    built = host.run(
        "collectstatic", "--noinput", "--traceback", DATABASE_URL="postgres://127.0.0.1:1/unused"
    )
    assert built.returncode == 0, built.stderr
    # Every command migrates, so a host that starts them all at once has them race.
    release = host.spawn("release")
    running = {name: host.start(name) for name in (*processes.ALWAYS, *processes.ON_REQUEST)}
    assert release.process.wait() == 0, release.output
    headers = host.client().headers
    api, browser = Api(host.port, headers), signed_in(host)

    finished = api.start(first)
    assert api.links_of(finished) == truth(first)
    job = api.send("POST", "jobs", files={"file": ("links.txt", second.url("tidal"))}).json()["id"]
    assert api.links_of_job(job) == [truth(second)]
    with stations_thread(Schedule(1, servers=1)) as transmitters:
        transmitters.set_title(0, "Blur - Parklife")
        import_stations(host, transmitters)
        assert "Parklife" in api.titles("radios/1/events")
    listed = host.run("dlq", "list")  # reads with an iterator, which must not need a server's cursor
    assert listed.returncode == 0, listed.stderr

    def share_is_counted():  # shares each time, since the firehose may have yet to connect
        simulator.command("publish", record=post(link=first.url("spotify")))
        return api.get("trending")["items"]

    wait_until(share_is_counted, interval=0.2)

    simulator.stall("spotify")
    in_hand = api.start(third)
    simulator.wait_for_stalled()
    signal_every_process(host, running)
    simulator.release()
    running["worker"].process.wait()
    assert count(database, f"lookups_saga WHERE id = '{in_hand}' AND page_id IS NOT NULL")
    for process in running.values():
        process.process.wait()
        assert "Traceback" not in process.output

    host.redis.wipe()
    unverified = {"REDIS_URL": host.redis.url.partition("?")[0], "REDIS_URL_OPTIONS": "ssl_cert_reqs=none"}
    for name in ("web", "worker", "scheduler"):
        host.start(name, **unverified)
    api = Api(host.port, headers)
    assert api.links_of(finished) == truth(first)
    assert api.links_of_job(job) == [truth(second)]
    assert api.links_of(in_hand) == truth(third)
    assert browser.get(f"{host.url}/admin/", allow_redirects=False).status_code == 200


def test_a_certificate_that_is_not_trusted_is_refused_in_plain_words(bare_service):
    with RedisServer().on_a_port(write_certificate(bare_service.root / "redis.pem")) as server:
        refused = bare_service.run("up", REDIS_URL=server.url.partition("?")[0])

    assert refused.returncode == 1
    assert "certificate verify failed" in refused.stderr
    assert "Traceback" not in refused.stderr


def signed_in(service):
    session, url = requests.Session(), f"{service.url}/admin/login/"
    session.get(url)
    form = {"username": "admin", "password": ADMIN_PASSWORD}
    session.post(url, form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]}, allow_redirects=False)
    return session


def signal_every_process(service, running):
    """Forks too, as hosts do. The worker's fork then gets a second signal from its parent."""
    for fork in running["worker"].family()[1:]:
        with suppress(psutil.NoSuchProcess):
            fork.terminate()
    wait_until(lambda: not beats(service.redis.client(), "worker"), interval=0.05)
    for process in running.values():
        process.process.terminate()
    running["scheduler"].process.wait()
    running["web"].process.wait()
