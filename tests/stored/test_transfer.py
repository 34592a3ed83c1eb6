"""`transfer`, from the latest snapshot to a real PostgreSQL."""

import json
import sqlite3
from contextlib import closing

import pytest

from benchmarks.faults.evidence import count, query
from tests.stored.reading import VARIABLES, Reader
from tests.stored.snapshot import Snapshot

AWKWARD = "tab\t, line\n, return\r, \\N, \\., 🎵"


@pytest.fixture
def snapshot():
    return Snapshot()


@pytest.fixture
def service(bare_service, simulator, snapshot, postgres_server):
    """With the snapshot in its data folder, and DATABASE_URL naming an empty database."""
    snapshot.write_database(bare_service.folder.database)
    assert bare_service.run("migrate").returncode == 0
    bare_service.environment |= simulator.environment() | VARIABLES
    bare_service.environment["DATABASE_URL"] = postgres_server.create_database()
    return bare_service


def change(service, statement, *values):
    with closing(sqlite3.connect(service.folder.database)) as source, source:
        source.execute(statement, values)


def everything(service, **variables):
    """Every row of every table, as Django reads it."""
    dumped = service.run("dumpdata", "--format", "jsonl", **variables)
    assert dumped.returncode == 0, dumped.stderr
    rows = [json.loads(line) for line in dumped.stdout.splitlines()]
    return {(row["model"], row["pk"]): row["fields"] for row in rows}


def refusal(service, *arguments, **variables):
    refused = service.run("transfer", *arguments, **variables)
    assert refused.returncode == 2, refused.stderr
    return refused.stderr


def test_everything_arrives_and_the_service_carries_on(service, snapshot):
    url, reader = service.environment["DATABASE_URL"], Reader(service, snapshot.facts)
    change(service, "UPDATE radio_station SET genre = ?", AWKWARD)
    before = everything(service, DATABASE_URL="")

    copied = service.run("transfer")
    assert copied.returncode == 0, copied.stderr
    assert everything(service) == before
    assert before["radio.station", 1]["genre"] == AWKWARD

    service.start("web")  # on an empty Redis
    reader.check_replies()
    for name in ("worker", "scheduler"):
        service.start(name)
    service.client()
    assert query(url, "SELECT id FROM web_apikey ORDER BY id") == [(1,), (3,)], "2 was a deleted key's"
    reader.check_lookups_finish()
    reader.check_job_finishes()

    sequences = "pg_sequences WHERE sequencename LIKE '%_id_seq'"
    for name, last in query(url, f"SELECT sequencename, COALESCE(last_value, 0) FROM {sequences}"):
        assert not count(url, f"{name.removesuffix('_id_seq')} WHERE id > {last}"), name


def test_a_database_in_use_is_replaced_only_when_asked_and_only_by_a_whole_copy(service):
    url, names = service.environment["DATABASE_URL"], "SELECT name FROM web_apikey"
    service.client()
    held = query(url, names)
    assert "already has rows in web_apikey. --replace" in refusal(service)

    change(service, "UPDATE radio_station SET codec = ?", "too long" * 10)
    assert "Nothing was copied, because PostgreSQL refused radio_station" in refusal(service, "--replace")
    assert query(url, names) == held

    change(service, "UPDATE radio_station SET codec = ''")
    assert service.run("transfer", "--replace").returncode == 0
    assert query(url, names) == [("Stored",)]


def test_a_source_that_cannot_be_copied_whole_is_refused(service):
    assert "Set DATABASE_URL" in refusal(service, DATABASE_URL="")
    assert "There is no database at missing" in refusal(service, "missing")
    (service.root / "notes").write_text("not a database")
    assert "Cannot read notes" in refusal(service, "notes")

    with closing(sqlite3.connect(service.folder.database)) as idle_process:
        idle_process.execute("SELECT 1 FROM web_apikey").fetchall()
        assert "Stop BridgeBeats first" in refusal(service)

    change(service, "DELETE FROM django_migrations WHERE app = 'radio'")
    assert "another version" in refusal(service)
    assert count(service.environment["DATABASE_URL"], "lookups_saga") == 0
