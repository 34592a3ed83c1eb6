"""Bearer tokens, shared by all of a provider's threads."""

import time
from base64 import b64encode
from collections.abc import Callable
from threading import Lock
from typing import Annotated

from pydantic import Field, SecretStr

from bridgebeats.providers.errors import AccessDeniedError, ProviderError
from bridgebeats.providers.http import Endpoint
from bridgebeats.providers.wire import Wire

USED_SHARE_OF_LIFETIME = 0.9
THROTTLE_SECONDS = 30.0

Issue = Callable[[], tuple[str, float]]
"""Gives a new token and its lifetime in seconds."""


class Token:
    """Issued once however many threads want it; those that waited for a failed attempt share its error."""

    def __init__(self, issue: Issue) -> None:
        self._issue = issue
        self._lock = Lock()
        self._value = ""
        self._renew_at = 0.0
        self._failure: ProviderError | None = None

    def get(self, refused: str | None = None) -> str:
        """The current token, or a newer one than that which was just refused."""
        earlier_failure = self._failure
        with self._lock:
            if self._value and self._value != refused and time.time() < self._renew_at:
                return self._value
            if self._failure and self._failure is not earlier_failure:
                raise self._failure
            try:
                self._value, lifetime = self._issue()
            except ProviderError as error:
                self._value, self._failure = "", error
                raise
            self._renew_at = time.time() + lifetime * USED_SHARE_OF_LIFETIME
            return self._value


class Grant(Wire):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: float = 3600


def client_credentials(label: str, url: str, client_id: str, secret: SecretStr) -> Token:
    """A token from OAuth's client-credentials grant."""
    basic = b64encode(f"{client_id}:{secret.get_secret_value().strip()}".encode()).decode()
    endpoint = Endpoint(label, url, {"Authorization": f"Basic {basic}"})

    def issue() -> tuple[str, float]:
        reply = endpoint.post("grant_type=client_credentials")
        if reply.status in (400, 401, 403):
            prefix = label.upper()
            raise AccessDeniedError(f"{label} refused {prefix}_CLIENT_ID and {prefix}_CLIENT_SECRET")
        if reply.status != 200:
            raise reply.failure(THROTTLE_SECONDS)
        grant = reply.parse(Grant)
        return grant.access_token, grant.expires_in

    return Token(issue)
