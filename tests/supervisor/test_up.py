import json
import re
import signal
import socket

import pytest
import requests

from bridgebeats.supervisor import ports
from tests.supervisor.helpers import alive

pytestmark = pytest.mark.timeout(240)

SERVICES = "spotify,applemusic,tidal,deezer"
OTHER_LOOPBACK = "127.0.0.2"


def named(up, word):
    return [p for p in alive(up.family()) if any(part.endswith(word) for part in p.cmdline())]


def test_up_survives_the_death_of_a_process_and_of_itself_and_leaves_nothing(bare_service, wait_until):
    service = bare_service
    first = service.up(BRIDGEBEATS_ADMIN_PASSWORD="", MUSICBRAINZ_CONTACT="")
    assert "set MUSICBRAINZ_CONTACT" in first.output
    assert re.search(r"Password: +\S{16}\n", first.output)
    assert not named(first, "firehose")
    assert not named(first, "bot")
    listeners = [c.laddr for p in alive(first.family()) for c in p.net_connections() if c.status == "LISTEN"]
    assert listeners == [(ports.LOOPBACK, service.port)]

    rival = service.run("up", PORT=str(ports.free_port()))
    assert (rival.returncode, "already running" in rival.stderr) == (2, True)

    worker = named(first, "dramatiq")
    worker[0].kill()  # Dramatiq's parent process alone
    wait_until(lambda: not alive(worker))
    wait_until(lambda: "The worker process ended" in first.output and named(first, "dramatiq"), timeout=90)

    first_run = first.family()
    first.process.kill()  # `up` alone
    second = service.up("--host", OTHER_LOOPBACK, BRIDGEBEATS_ADMIN_PASSWORD="", DISCORD_BOT_TOKEN="a-token")
    assert named(second, "bot")
    assert ports.http_status(service.port, "/healthz") is None
    assert "Password" not in second.output
    assert "Restarting" not in second.output
    assert not alive(first_run)

    refused = requests.get(f"http://{OTHER_LOOPBACK}:{service.port}/api/v1/lookup?q=x&key=a-secret-key")
    assert refused.status_code == 401, "its own address is an allowed host"
    second_run = second.family()
    second.process.send_signal(signal.SIGINT)
    assert second.process.wait(60) == 0
    wait_until(lambda: not alive(second_run), timeout=2)
    assert "a-secret-key" not in second.output
    assert "Traceback" not in second.output


def test_the_demo_prints_links_that_resolve_and_keeps_off_the_real_stores(bare_service, wait_until):
    service = bare_service
    real = service.root / "real.sqlite3"
    service.environment |= {
        "DATABASE_URL": f"sqlite:///{real}",
        "REDIS_URL": f"unix://{service.root}/real.sock",
        "DISCORD_BOT_TOKEN": "a real token",
    }
    up = service.up("--demo")
    link = wait_until(lambda: re.search(r"(https://\S+)\n", up.output), timeout=90)[1]
    assert named(up, "firehose")
    assert not named(up, "bot")

    created = service.run("apikey", "create", "visitor", "--demo")
    reply = requests.get(
        f"{service.url}/api/v1/lookup", {"q": link, "to": SERVICES, "key": created.stdout.strip(), "wait": 30}
    )
    assert reply.json()["links"].keys() >= set(SERVICES.split(","))
    result = json.loads(service.run("lookup", "--demo", "--json", "--to", SERVICES, link).stdout)
    assert result["page_url"].endswith(reply.json()["page_url"].rpartition("/")[2])

    family = up.family()
    assert up.stop() == 0
    wait_until(lambda: not alive(family), timeout=2)
    assert not real.exists()
    assert not service.folder.database.exists()


def test_a_busy_port_is_named(bare_service):
    with socket.create_server((ports.LOOPBACK, bare_service.port)):
        result = bare_service.run("up")
    assert result.returncode == 2
    assert f"port {bare_service.port}: address already in use" in result.stderr


def test_without_a_redis_program_up_says_what_to_install(bare_service):
    result = bare_service.run("up", PATH=str(bare_service.root))
    assert (result.returncode, "apt-get install redis-server" in result.stderr) == (2, True)
