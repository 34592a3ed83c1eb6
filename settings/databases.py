"""SQLite and PostgreSQL, each tuned for many threads in several processes."""

from pathlib import Path
from typing import Any

import dj_database_url

BUSY_TIMEOUT_SECONDS = 60


def sqlite(path: Path | str) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A transaction that begins as a reader cannot wait for the write lock: it fails at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": BUSY_TIMEOUT_SECONDS,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=67108864"
            ),
        },
    }


def from_url(url: str, pool_size: int) -> dict[str, Any]:
    database = dj_database_url.parse(url, conn_health_checks=True)
    if url.startswith("sqlite:"):
        return sqlite(database["NAME"])
    pool = {"min_size": 1, "max_size": pool_size, "max_idle": 60, "timeout": 10}
    return {**database, "OPTIONS": {"connect_timeout": 5, **database.get("OPTIONS", {}), "pool": pool}}
