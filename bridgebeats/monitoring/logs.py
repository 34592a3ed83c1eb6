"""Log lines, plain or as JSON, that name their saga and hold no secret.

Django builds these before its apps are ready, so nothing here may import a model at the top.
"""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import cast

import orjson
from dramatiq import Broker, MessageProxy, Middleware

from bridgebeats.queueing.delivery import Delivery
from bridgebeats.runtime.redaction import Redactor

_delivery: ContextVar[Delivery | None] = ContextVar("delivery", default=None)


class SagaContext(Middleware):
    """Remembers each worker thread's latest delivery, so that its log lines can name the sagas."""

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        _delivery.set(cast(Delivery, message))


class PlainFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self.hide = Redactor()

    def format(self, record: logging.LogRecord) -> str:
        return self.hide(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = _saga_ids(record)
        more = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        return super().formatMessage(record) + (f" (saga {ids[0]}{more})" if ids else "")


class JsonFormatter(PlainFormatter):
    def format(self, record: logging.LogRecord) -> str:
        ids = _saga_ids(record)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": self._text(record.getMessage()),
            "saga_id": ids[0] if len(ids) == 1 else None,
            "saga_ids": ids or None,
            "exception": self._text(self.formatException(record.exc_info)) if record.exc_info else None,
        }
        known = {name: value for name, value in line.items() if value is not None}
        return orjson.dumps(known, option=orjson.OPT_UTC_Z).decode()

    def _text(self, text: str) -> str:
        return self.hide(text).encode(errors="backslashreplace").decode()


def _saga_ids(record: logging.LogRecord) -> list[str]:
    if saga_id := getattr(record, "saga_id", None):
        return [saga_id]
    if not (delivery := _delivery.get()):
        return []
    from bridgebeats.lookups.store import read_ticket

    tickets = (read_ticket(entry.message) for entry in delivery.entries)
    return list(dict.fromkeys(ticket.saga_id for ticket in tickets if ticket))
