import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import psutil
import pytest
import redis

from bridgebeats.supervisor.environment import SetupError
from bridgebeats.supervisor.folder import DataFolder
from bridgebeats.supervisor.local_servers import local_servers, redis_url
from tests.supervisor.helpers import alive


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path / "my music #1")


@pytest.fixture
def environment(folder):
    return {"BRIDGEBEATS_DATA_DIR": str(folder.path)}


@pytest.fixture
def client(folder):
    with redis.Redis.from_url(folder.redis_url, retry=None, decode_responses=True) as client:
        yield client


def server_process(client):
    return psutil.Process(client.info()["process_id"])


def test_the_private_redis_is_durable_unlisted_and_never_evicts(environment, client):
    with local_servers(environment):
        assert client.config_get("appendonly", "maxmemory-policy", "port") == {
            "appendonly": "yes",
            "maxmemory-policy": "noeviction",
            "port": "0",
        }
        client.set("work", "waiting")
    with local_servers(environment):
        assert client.get("work") == "waiting"


def test_it_lasts_until_the_last_user_leaves_whoever_started_it(environment, client):
    with ExitStack() as first, ExitStack() as second:
        first.enter_context(local_servers(environment))
        server = server_process(client)
        second.enter_context(local_servers(environment))
        first.close()
        assert server_process(client) == server
    assert not alive([server])


def test_users_that_come_and_go_at_once_always_find_it(environment, folder):
    def use():
        for _ in range(3):
            with local_servers(environment), redis.Redis.from_url(folder.redis_url, retry=None) as client:
                client.incr("visits")

    threads = [threading.Thread(target=use) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with local_servers(environment):
        assert redis.Redis.from_url(folder.redis_url).get("visits") == b"12"


@pytest.mark.parametrize("victim", [lambda server: server, psutil.Process.parent], ids=["server", "watchdog"])
def test_it_is_started_again_after_kill_9(environment, client, wait_until, victim):
    def replaced():
        try:
            return server_process(client) != server
        except (redis.ConnectionError, psutil.NoSuchProcess):
            return False

    with local_servers(environment):
        server = server_process(client)
        victim(server).kill()
        wait_until(replaced)
        assert not alive([server])


def test_it_stops_when_its_only_user_is_killed(environment, client, wait_until):
    script = (
        "from bridgebeats.supervisor.local_servers import local_servers\n"
        f"with local_servers({environment!r}): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as user:
        user.stdout.readline()
        server = server_process(client)
        user.send_signal(signal.SIGKILL)
    assert wait_until(lambda: not alive([server]))


def test_damaged_files_are_reported_with_what_to_do(environment, folder):
    (folder.path / "redis" / "appendonlydir").mkdir(parents=True)
    (folder.path / "redis" / "appendonlydir" / "appendonly.aof.manifest").write_text("nonsense\n")
    with pytest.raises(SetupError, match=r"(?s)Redis did not start.*delete"), local_servers(environment):
        pass


def test_nothing_is_started_when_redis_is_named(environment, folder):
    with local_servers(environment | {"REDIS_URL": "unix:///unused"}):
        assert not folder.path.exists()


def test_without_a_redis_program_lookups_use_memory_and_take_turns(
    environment, folder, monkeypatch, capsys, wait_until
):
    def second_lookup():
        with local_servers(environment):
            order.append("second")

    monkeypatch.setenv("PATH", os.devnull)
    assert redis_url(folder) == "fakeredis://"
    order = []
    second = threading.Thread(target=second_lookup)
    with local_servers(environment):
        second.start()
        wait_until(lambda: "Waiting for another lookup" in capsys.readouterr().err)
        order.append("first")
    second.join()
    assert order == ["first", "second"]


def test_a_running_redis_is_found_even_when_its_program_is_off_the_path(
    environment, folder, client, monkeypatch
):
    with local_servers(environment):
        monkeypatch.setenv("PATH", os.devnull)
        with local_servers(environment):
            assert redis_url(folder) == folder.redis_url
            assert client.ping()
