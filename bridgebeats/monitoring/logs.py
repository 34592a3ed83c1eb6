"""Log lines, plain or as JSON, that name their saga and hold no secret.

Django builds these before its apps are ready, so nothing here may import a model at the top.
"""

import logging
import re
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import cast
from urllib.parse import quote, quote_plus, unquote

import orjson
from django.conf import settings
from dramatiq import Broker, MessageProxy, Middleware

from bridgebeats.queueing.delivery import Delivery

HIDDEN = "[hidden]"
SHORTEST_SECRET = 6  # a shorter one would blank out ordinary words

_SECRET_VARIABLE = re.compile(r"SECRET|PASSWORD|_KEY$")
_PASSWORD_IN_ADDRESS = re.compile(r"(://[^\s:/@]{0,200}:)([^\s/]{1,500})(?=@)")
_LABELLED_SECRET = re.compile(
    r"((?:key|token|secret|password)(?:=|%3D)|\bBearer |\bAuthorization\W{1,4}Basic |\bbb_(?=\w{40}))"
    r"[^\s&'\"]+",
    re.IGNORECASE,
)

_delivery: ContextVar[Delivery | None] = ContextVar("delivery", default=None)


class SagaContext(Middleware):
    """Lets whatever a worker thread logs name the sagas of its delivery, until it takes the next."""

    def before_process_message(self, broker: Broker, message: MessageProxy) -> None:
        _delivery.set(cast(Delivery, message))


class PlainFormatter(logging.Formatter):
    """Hides the secrets among the settings, and anything else that is labelled as one."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = _secrets_in({**settings.ENVIRONMENT, "SECRET_KEY": settings.SECRET_KEY})

    def format(self, record: logging.LogRecord) -> str:
        return self.hide(super().format(record))

    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = _saga_ids(record)
        more = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        return super().formatMessage(record) + (f" (saga {ids[0]}{more})" if ids else "")

    def hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return _LABELLED_SECRET.sub(rf"\1{HIDDEN}", _PASSWORD_IN_ADDRESS.sub(rf"\1{HIDDEN}", text))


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
    from bridgebeats.lookups.offers import read_ticket

    tickets = (read_ticket(entry.message) for entry in delivery.entries)
    return list(dict.fromkeys(ticket.saga_id for ticket in tickets if ticket))


def _secrets_in(environment: Mapping[str, str]) -> list[str]:
    """In each form in which a library might print them, the longest first."""
    secrets = set()
    for name, value in environment.items():
        if _SECRET_VARIABLE.search(name):
            secrets |= {quote(value, safe="", errors="replace"), quote_plus(value, errors="replace")}
            secrets |= {line.strip() for line in value.replace("\\n", "\n").splitlines()}
        elif found := _PASSWORD_IN_ADDRESS.search(value):
            secrets |= {found[2], unquote(found[2])}
    return sorted((secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)
