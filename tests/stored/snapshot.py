"""A database, a Redis and what the API said of them, kept as text.

A snapshot's times are all moved together: when it is saved, to a fixed day, and when it is opened, to a few
minutes ago. So it neither expires nor lies in the future, whatever the date.
"""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import psycopg
import requests

from bridgebeats.supervisor import ports
from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.waiting import wait_until

SNAPSHOTS = sorted(Path(__file__).parent.glob("version-*"))
SAVED_AT = datetime(2020, 2, 2, 12, tzinfo=UTC)
DOWNTIME = timedelta(minutes=12)  # longer than any lease, and than a later batch's linger
NEARBY = timedelta(days=3)

# Ticks in a second: of seconds, milliseconds, microseconds and play ids.
_CLOCKS = (1, 10**3, 10**6, 10**3 << 20)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d:\d\d))?|(?<![\w./])(\d{10,19})(?!\w)")

_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename != 'django_migrations'"
_MIGRATE_TO = """
import django
django.setup()
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
MigrationExecutor(connection).migrate({!r})
"""


def moved(text, origin, target):
    """The text with every time near `origin` moved as far as that is from `target`."""
    seconds = int((target - origin).total_seconds())

    def move(found):
        day, separator, clock, number = found.groups()
        if number:
            near = (
                ticks
                for ticks in _CLOCKS
                if abs(int(number) / ticks - origin.timestamp()) < NEARBY.total_seconds()
            )
            return str(int(number) + seconds * next(near, 0))
        if abs(date.fromisoformat(day) - origin.date()) > NEARBY:
            return found[0]
        if not clock:
            return str(date.fromisoformat(day) + (target.date() - origin.date()))
        return (datetime.fromisoformat(f"{day} {clock}") + timedelta(seconds=seconds)).isoformat(separator)

    return _TIME.sub(move, text)


def reply(service, key, route):
    """JSON Lines come as a list. The service's own address, which changes, is left out."""
    wait_until(lambda: ports.http_status(service.port, "/healthz"), timeout=90, interval=0.1)
    response = requests.get(f"{service.url}/api/v1/{route}", headers={"Authorization": f"Bearer {key}"})
    assert response.ok, response.text
    records = [json.loads(line) for line in response.text.replace(service.url, "").splitlines()]
    return records if "ndjson" in response.headers["Content-Type"] else records[0]


def save(folder, database, client, facts):
    with closing(sqlite3.connect(database)) as connection:
        texts = {"database.sql": "\n".join(connection.iterdump())}
    # A key that expires soon is a lease or a cache, and would be gone.
    lasting = [key for key in sorted(client.keys()) if not 0 <= client.ttl(key) < DOWNTIME.seconds]
    keys = (json.dumps([key, *_read_key(client, key)], default=bytes.decode) for key in lasting)
    texts |= {"redis.jsonl": "\n".join(keys), "facts.json": json.dumps(facts, indent=1)}
    folder.mkdir(exist_ok=True)
    now = datetime.now(UTC)
    for name, text in texts.items():
        (folder / name).write_text(moved(text, now, SAVED_AT) + "\n", encoding="utf-8")


class Snapshot:
    def __init__(self, folder=None):
        self._folder = folder or SNAPSHOTS[-1]
        self._stopped_at = datetime.now(UTC) - DOWNTIME
        self.facts = json.loads(self._read("facts.json"))

    def write_database(self, file):
        file.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(self._read("database.sql"))

    def open_in(self, service):
        """Stores it in the service's SQLite or PostgreSQL and its Redis, and migrates. Returns the latter."""
        self.write_database(service.folder.database)
        if "DATABASE_URL" in service.environment:
            _copy_to_postgres(service)
        service.release()
        self.fill(client := service.redis.client())
        return client

    def fill(self, client):
        """As the server that never stopped, or SQL would offer all work again and prove nothing of Redis."""
        for key, kind, value in map(json.loads, self._read("redis.jsonl").splitlines()):
            _write_key(client, key, kind, value)
        client.set("queue:server", client.info()["run_id"])

    def _read(self, name):
        return moved((self._folder / name).read_text(encoding="utf-8"), SAVED_AT, self._stopped_at)


def _copy_to_postgres(service):
    """Into the tables as that version made them, which `transfer` cannot do."""
    with closing(sqlite3.connect(service.folder.database)) as source:
        applied = source.execute("SELECT app, MAX(name) FROM django_migrations GROUP BY app").fetchall()
        variables = service.environment | {"DJANGO_SETTINGS_MODULE": "settings"}
        subprocess.run(
            [sys.executable, "-c", _MIGRATE_TO.format(applied)], cwd=CODE_ROOT, env=variables, check=True
        )
        with psycopg.connect(service.environment["DATABASE_URL"], options="-c timezone=UTC") as target:
            for (table,) in target.execute(_TABLES).fetchall():
                rows = source.execute(f"SELECT * FROM {table}")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                with target.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            for table, last in source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
                if table != "django_migrations":
                    target.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
    service.folder.database.unlink()


def _decoded(mapping):
    return {name.decode(): value for name, value in mapping.items()}


def _read_key(client, key):
    kind = client.type(key).decode()
    match kind:
        case "string":
            return kind, client.get(key)
        case "hash":
            return kind, _decoded(client.hgetall(key))
        case "set":
            return kind, sorted(client.smembers(key))
        case "zset":
            return kind, client.zrange(key, 0, -1, withscores=True, score_cast_func=bytes)
        case "stream":
            entries = [(id, _decoded(fields)) for id, fields in client.xrange(key)]
            groups = {
                group["name"].decode(): _claims(client, key, group) for group in client.xinfo_groups(key)
            }
            return kind, {"entries": entries, "groups": groups}
    raise ValueError(f"{key} is a {kind}")


def _claims(client, key, group):
    pending = client.xpending_range(key, group["name"], "-", "+", 1000)
    return {
        "last": group["last-delivered-id"],
        "claimed": [(one["message_id"], one["consumer"]) for one in pending],
    }


def _write_key(client, key, kind, value):
    match kind:
        case "string":
            client.set(key, value)
        case "hash":
            client.hset(key, mapping=value)
        case "set":
            client.sadd(key, *value)
        case "zset":
            client.zadd(key, dict(value))
        case "stream":
            for id, fields in value["entries"]:
                client.xadd(key, fields, id)
            idle = DOWNTIME.seconds * 1000
            for name, group in value["groups"].items():
                client.xgroup_create(key, name, group["last"], mkstream=True)
                for id, consumer in group["claimed"]:
                    client.xclaim(key, name, consumer, 0, [id], idle=idle, force=True)
