"""The Redis that lives in the data folder when REDIS_URL is unset."""

import shutil
import socket
from functools import partial
from pathlib import Path

from bridgebeats.supervisor.errors import SetupError
from bridgebeats.supervisor.folder import DataFolder
from bridgebeats.supervisor.shared import SharedServer, is_running

IN_MEMORY_URL = "fakeredis://"


def program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def url(folder: DataFolder) -> str:
    """Where this process finds Redis: inside itself, if none is running and none can be started."""
    return folder.redis_url if program() or is_running("redis", folder) else IN_MEMORY_URL


def require_program() -> str:
    if found := program():
        return found
    raise SetupError(
        "Neither redis-server nor valkey-server is installed. Install one "
        "(`apt-get install redis-server`, `brew install redis`), or set REDIS_URL."
    )


def server(folder: DataFolder) -> SharedServer:
    files = folder.path / "redis"
    files.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = {
        "port": "0",
        "unixsocket": str(folder.redis_socket),
        "unixsocketperm": "600",
        "dir": str(files),
        "appendonly": "yes",
        "save": "",
        "maxmemory-policy": "noeviction",
        "loglevel": "warning",
        "hz": "5",  # its housekeeping rounds are a good part of what an idle service costs
    }
    return SharedServer(
        "redis",
        folder,
        [require_program(), *(word for name, value in options.items() for word in (f"--{name}", value))],
        answers=partial(_answers, folder.redis_socket),
        advice=f"If its files are damaged, delete {files}. Accepted lookups are safe in the database.",
    )


def _answers(address: Path) -> bool:
    # By hand, because the client library would double the supervisor's memory.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        try:
            connection.connect(str(address))
            connection.sendall(b"PING\r\n")
            return connection.recv(64).startswith(b"+PONG")
        except OSError:
            return False
