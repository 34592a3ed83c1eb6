"""A backup is one SQLite file: a copy of the database, with one more table that holds the secret key."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bridgebeats.supervisor.environment import SetupError
from bridgebeats.supervisor.folder import DataFolder

BACKUP_TABLE = "bridgebeats_backup"
OUR_TABLE = "lookups_saga"  # every version's database has it


def back_up(folder: DataFolder, path: Path) -> None:
    """Safe while the service runs. An older backup at `path` stays until the new one is whole."""
    if not holds_data(folder):
        raise SetupError(
            f"There is nothing to back up in {folder.path}. BRIDGEBEATS_DATA_DIR chooses another."
        )
    if path.is_dir():
        raise SetupError(
            f"{path} is a folder. Name the backup's file, such as {path / 'bridgebeats.backup'}."
        )
    if path.exists() and not _has_table(path, BACKUP_TABLE):
        raise SetupError(f"{path} exists and is not a backup, so it was left alone. Choose another name.")
    with _replacing(path) as draft:
        with _open(folder.database, "rw") as database:
            database.execute("VACUUM INTO ?", [str(draft)])
        with _open(draft, "rw") as copy:
            copy.execute(f"CREATE TABLE {BACKUP_TABLE} AS SELECT ? AS secret_key", [folder.secret_key()])


def restore(folder: DataFolder, path: Path) -> None:
    """Nothing may be using the folder. A plain copy of a database will do too, with no secret key."""
    if not path.is_file():
        raise SetupError(f"There is no file {path}.")
    if not _has_table(path, OUR_TABLE):
        raise SetupError(f"{path} is not a BridgeBeats backup, or is damaged.")
    with _replacing(folder.database) as draft:
        with _open(path, "ro") as backup:
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise SetupError(f"{path} is damaged.")
            backup.execute("VACUUM INTO ?", [str(draft)])
        if _has_table(draft, BACKUP_TABLE):
            with _open(draft, "rw") as copy:
                [secret_key] = copy.execute(f"SELECT secret_key FROM {BACKUP_TABLE}").fetchone()
                copy.execute(f"DROP TABLE {BACKUP_TABLE}")
            folder.private_file("secret-key").write_text(secret_key)
        # Redis and SQLite's log both describe the database that is being replaced.
        if folder.redis_files.exists():
            shutil.rmtree(folder.redis_files)
        for ending in ("-wal", "-shm"):
            Path(f"{folder.database}{ending}").unlink(missing_ok=True)


def holds_data(folder: DataFolder) -> bool:
    return folder.database.exists() and folder.database.stat().st_size > 0


def _has_table(path: Path, name: str) -> bool:
    with _open(path, "ro") as database:
        try:
            return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())
        except sqlite3.DatabaseError:
            return False


def _open(path: Path, mode: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, timeout=60))


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """An empty, private file that takes the place of `path` if the block ends well."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.touch(mode=0o600)
        yield draft
        _sync(draft)
        draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
