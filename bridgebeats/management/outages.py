"""Plain words for a store that cannot be used, in place of a traceback."""

import redis
from django.conf import settings
from django.db import DatabaseError, OperationalError


def describe(error: Exception) -> str | None:
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        if "REDIS_URL" in settings.ENVIRONMENT:
            return f"Cannot reach Redis: {error} Check REDIS_URL."
        return "BridgeBeats is not running. Start it with `up`."
    # SQLite reports a damaged file with the bare base class.
    if isinstance(error, OperationalError) or type(error) is DatabaseError:
        where = "DATABASE_URL" if "DATABASE_URL" in settings.ENVIRONMENT else settings.DATA_DIR
        return f"Cannot use the database: {error}. Check {where}."
    return None
