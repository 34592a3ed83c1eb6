"""The refusals and failures. `tests/scale/test_backup.py` backs up and restores a running service."""

import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from bridgebeats.supervisor.environment import SetupError
from bridgebeats.supervisor.folder import DataFolder


def query(folder, statement):
    with closing(sqlite3.connect(folder.database, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


@pytest.fixture
def folder(tmp_path, settings):
    folder = DataFolder(tmp_path / "data")
    settings.DATA_DIR, settings.ENVIRONMENT = folder.path, {}
    folder.secret_key()
    query(folder, "PRAGMA journal_mode=WAL")
    query(folder, "CREATE TABLE lookups_saga AS SELECT 'first' AS id, zeroblob(50000) AS filling")
    return folder


@pytest.fixture
def backup(folder, tmp_path):
    call_command("backup", path := tmp_path / "new folder" / "50% of ?.backup")
    return path


def test_a_second_backup_replaces_the_first_and_restores_on_another_machine(
    folder, backup, tmp_path, settings
):
    query(folder, "UPDATE lookups_saga SET id = 'second'")
    call_command("backup", backup)
    assert [(file, file.stat().st_mode & 0o777) for file in backup.parent.iterdir()] == [(backup, 0o600)]

    other = DataFolder(tmp_path / "other")
    settings.DATA_DIR = other.path
    call_command("restore", backup)
    assert query(other, "SELECT id FROM lookups_saga") == [("second",)]
    assert other.secret_key() == folder.secret_key()
    call_command("backup", backup)


def test_a_failed_backup_leaves_the_older_one(folder, backup):
    before = backup.read_bytes()
    folder.database.write_text("damaged")
    with pytest.raises(CommandError, match="Cannot back up"):
        call_command("backup", backup)
    assert [file.read_bytes() for file in backup.parent.iterdir()] == [before]


def test_only_a_backup_is_written_over(folder, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for path, cause in ((notes, "not a backup"), (folder.database, "not a backup"), (tmp_path, "a folder")):
        with pytest.raises(SetupError, match=cause):
            call_command("backup", path)
    assert notes.read_text() == "mine"


def test_a_restore_that_is_refused_or_fails_changes_nothing(folder, backup, tmp_path):
    query(folder, "UPDATE lookups_saga SET id = 'newer'")
    with pytest.raises(CommandError, match="already holds data"):
        call_command("restore", backup)
    for lock in ("up", "queue", "redis"):
        with folder.lock(lock).acquire(), pytest.raises(CommandError, match="Stop it first"):
            call_command("restore", backup, replace=True)
    whole = backup.read_bytes()
    for content in (b"", b"some text", whole[:20_000], whole[:8192] + b"\xff" * (len(whole) - 8192)):
        backup.write_bytes(content)
        with pytest.raises((SetupError, CommandError), match=r"damaged|malformed"):
            call_command("restore", backup, replace=True)
    assert query(folder, "SELECT id FROM lookups_saga") == [("newer",)]


def test_a_database_elsewhere_is_not_mistaken_for_the_folders(folder, backup, settings):
    settings.ENVIRONMENT = {"DATABASE_URL": "postgres://127.0.0.1/music"}
    for command in ("backup", "restore"):
        with pytest.raises(CommandError, match="pg_dump"):
            call_command(command, backup)
