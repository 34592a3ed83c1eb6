"""Django's PostgreSQL backend, with a pool that recovers from a server restart at once."""

import logging
from typing import Any

import psycopg
from django.db.backends.postgresql import base

REPEAT_SECONDS = 60


class RepeatFilter(logging.Filter):
    """While the server is away, the pool logs every attempt of every connection. One of each kind will do."""

    def __init__(self) -> None:
        super().__init__()
        self._next_allowed: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.created < self._next_allowed.get(record.msg, 0):
            return False
        self._next_allowed[record.msg] = record.created + REPEAT_SECONDS
        return True


logging.getLogger("psycopg.pool").addFilter(RepeatFilter())


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if not self.pool:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            # A restart breaks every pooled connection. The pool's own check would find them one by one,
            # with a doubling sleep after each, and time out first.
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection
