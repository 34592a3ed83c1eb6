"""SQLite and PostgreSQL, each tuned for many threads in several processes."""

from pathlib import Path
from typing import Any

import dj_database_url

BUSY_TIMEOUT_SECONDS = 60
PRAGMAS = {
    "journal_mode": "WAL",
    "synchronous": "NORMAL",
    "journal_size_limit": 64 * 2**20,
    # Random ids scatter a batch over many pages. With these two, each is written less often.
    "cache_spill": "off",
    "wal_autocheckpoint": 8000,
}


def sqlite(path: Path | str) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A transaction that begins as a reader cannot wait for the write lock: it fails at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": BUSY_TIMEOUT_SECONDS,
            "init_command": ";".join(f"PRAGMA {name}={value}" for name, value in PRAGMAS.items()),
        },
    }


def from_url(url: str, pool_size: int) -> dict[str, Any]:
    database = dj_database_url.parse(url)
    if url.startswith("sqlite:"):
        return sqlite(database["NAME"])
    # The pool backs off until `reconnect_timeout`; a short one notices soon that the server is back.
    pool = {"min_size": 1, "max_size": pool_size, "max_idle": 60, "timeout": 10, "reconnect_timeout": 4}
    return {
        **database,
        "ENGINE": "settings.postgresql",
        "DISABLE_SERVER_SIDE_CURSORS": True,  # behind PgBouncer, nothing may outlast its transaction
        "OPTIONS": {"connect_timeout": 5, **database.get("OPTIONS", {}), "pool": pool},
    }
