"""A service's address, with the headers and token that every call to it carries."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from bridgebeats.providers.wire import Reply

if TYPE_CHECKING:
    from bridgebeats.providers.tokens import Token
    from bridgebeats.providers.transport import Transport

USER_AGENT = "BridgeBeats/0.1"

Parameters = Mapping[str, str | int | Sequence[str]]
"""A list of values repeats its parameter."""


class Endpoint:
    def __init__(
        self, label: str, url: str, headers: Mapping[str, str] | None = None, token: "Token | None" = None
    ) -> None:
        self._label = label
        self._url = url.rstrip("/")
        self._headers = {"User-Agent": USER_AGENT, "Accept": "application/json", **(headers or {})}
        self._token = token

    @cached_property
    def _transport(self) -> "Transport":
        from bridgebeats.providers.transport import Transport

        return Transport(self._label, self._url)

    def get(self, *path: str, query: Parameters | None = None) -> Reply:
        """One call, repeated once with a new token if the old one is refused."""
        url = "/".join([self._url, *(quote(part, safe=":", errors="ignore") for part in path)])
        if query:
            url += "?" + urlencode(query, doseq=True, safe=",:/", errors="ignore", quote_via=quote)
        if self._token is None:
            return self._transport.send(url, self._headers)
        token = self._token.get()
        reply = self._send_with(token, url)
        return self._send_with(self._token.get(refused=token), url) if reply.status == 401 else reply

    def post(self, form: str) -> Reply:
        return self._transport.send(self._url, self._headers, form)

    def _send_with(self, token: str, url: str) -> Reply:
        return self._transport.send(url, {**self._headers, "Authorization": f"Bearer {token}"})
