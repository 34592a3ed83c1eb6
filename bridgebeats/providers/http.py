"""Calling a service: one bounded HTTP call, the token that it carries, and what its response means."""

import re
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, urlencode

import orjson
from pydantic import AliasChoices, Field, ValidationError

from bridgebeats.providers.base import (
    AccessDeniedError,
    ProviderError,
    RejectedError,
    ThrottledError,
    UnavailableError,
)
from bridgebeats.providers.wire import W, Wire

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse

USER_AGENT = "BridgeBeats/0.1"

CONNECT_SECONDS = 5.0
READ_SECONDS = 15.0
TOTAL_SECONDS = 30.0
"""For a whole call, with any token that it needs and its one repeat."""
MAX_BYTES = 32 * 2**20
"""After decompression. A hundred Apple Music albums with their tracks take a few megabytes."""
KEPT_CONNECTIONS = 64
CHUNK_BYTES = 2**16

USED_SHARE_OF_LIFETIME = 0.9
TOKEN_THROTTLE_SECONDS = 30.0
SHORTEST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 7 * 86400.0

# NUL cannot be stored and half a surrogate pair cannot be parsed. The group keeps what only looks like them.
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
_BAD_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\u0000|\\ud[89a-f]..", re.IGNORECASE)

Parameters = Mapping[str, str | int | Sequence[str]]
"""A list of values repeats its parameter."""
Issue = Callable[[], tuple[str, float]]
"""Gives a new token and its lifetime in seconds."""


class ErrorReport(Wire):
    errors: object = Field(None, validation_alias=AliasChoices("errors", "error", "errorMessage"))


@dataclass(frozen=True, slots=True)
class HttpResponse:
    label: str
    status: int
    body: bytes
    retry_after: str | None = None
    limit_reset: str | None = None
    """`RateLimit-Reset` or `X-RateLimit-Reset`, whose unit differs from service to service."""

    def parse(self, model: type[W]) -> W:
        """The body of a success. One that also reports an error is none, whatever else it holds."""
        if b'"error' in self.body and self.decode(ErrorReport).errors:
            raise UnavailableError(f"{self.label} answered HTTP {self.status} with an error")
        return self.decode(model)

    def decode(self, model: type[W]) -> W:
        body = self.body
        if _SUSPECT_ESCAPE.search(body):
            body = _BAD_ESCAPE.sub(rb"\1", body)
        try:
            return model.model_validate_json(body)
        except ValidationError as error:
            if body.lstrip().startswith(b"<"):
                what = "HTML instead of JSON"
            elif error.errors()[0]["type"] == "json_invalid":
                what = "incomplete or invalid JSON"
            else:
                what = "JSON of an unexpected shape"
            raise UnavailableError(f"{self.label} answered with {what}") from None

    def says(self, status: int, words: str) -> bool:
        """Whether this is the API's own error of that wording. A gateway sends the same statuses."""
        return self.status == status and bool(re.search(words.encode(), self.body, re.IGNORECASE))

    def wait(self, default: float) -> float:
        """The seconds that `Retry-After` asks for, given as a number or a date."""
        hint = (self.retry_after or "").strip()
        try:
            seconds = (
                float(hint) if hint[:1].isdigit() else parsedate_to_datetime(hint).timestamp() - time.time()
            )
        except (ValueError, OverflowError):
            return default
        return min(max(seconds, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS)

    def throttled(self, default_wait: float, *, whole_provider: bool = True) -> ThrottledError:
        in_doubt = self.status in (401, 403) and not self.retry_after
        what = f"refused the request (HTTP {self.status})" if in_doubt else "is limiting our requests"
        return ThrottledError(
            f"{self.label} {what}", self.wait(default_wait), whole_provider=whole_provider, in_doubt=in_doubt
        )

    def failure(self, default_wait: float, advice: str = "") -> ProviderError:
        """What this status means wherever a service has no meaning of its own for it."""
        if self.status == 429 or (self.status == 503 and self.retry_after):
            return self.throttled(default_wait)
        if self.status in (401, 403):
            return AccessDeniedError(f"{self.label} refused access (HTTP {self.status}){advice}")
        if self.status in (400, 414, 422):
            return RejectedError(f"{self.label} rejected the request (HTTP {self.status})")
        return UnavailableError(f"{self.label} answered HTTP {self.status}")


_collected: ContextVar[list[HttpResponse] | None] = ContextVar("collected", default=None)


@contextmanager
def collect_responses() -> Iterator[list[HttpResponse]]:
    """The responses to this thread's calls meanwhile. Those that issue a token are never among them."""
    responses: list[HttpResponse] = []
    before = _collected.set(responses)
    try:
        yield responses
    finally:
        _collected.reset(before)


def _collect(response: HttpResponse) -> HttpResponse:
    if (responses := _collected.get()) is not None:
        responses.append(response)
    return response


class Transport:
    """Calls one service. It follows no redirect, so credentials reach no other host.

    A `requests.Session` would re-read the proxy variables and merge cookies on every call, which costs more
    than the call itself. Here they are read once and requests go straight to the adapter.
    """

    def __init__(self, label: str, address: str, first_bytes: int | None = None) -> None:
        import requests  # slow to import, and only a process that makes a call needs it

        from bridgebeats.providers.timed_http import TimedAdapter

        self._label = label
        self._first_bytes = first_bytes
        self._adapter = TimedAdapter(pool_connections=1, pool_maxsize=KEPT_CONNECTIONS)
        with requests.Session() as session:
            environment = session.merge_environment_settings(address, {}, None, None, None)
        self._proxies = environment["proxies"]
        self._verify = environment["verify"] or True

    def send(self, url: str, headers: Mapping[str, str], form: str | bytes | None = None) -> HttpResponse:
        """GET an encoded address, or POST a form to it."""
        import requests
        import urllib3

        from bridgebeats.providers.timed_http import time_limit, timeout

        request = requests.PreparedRequest()
        request.method, request.url, request.body = "POST" if form else "GET", url, form
        request.headers = requests.structures.CaseInsensitiveDict({"Accept-Encoding": "gzip", **headers})
        if form:
            request.headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
            request.prepare_content_length(form)
        # The libraries' own messages quote the address and headers, which can hold a secret.
        try:
            with (
                time_limit(TOTAL_SECONDS),
                self._adapter.send(
                    request,
                    stream=True,
                    timeout=(timeout(CONNECT_SECONDS), READ_SECONDS),
                    verify=self._verify,
                    proxies=self._proxies,
                ) as response,
            ):
                body = self._read(response.raw)
        except (TimeoutError, requests.Timeout, urllib3.exceptions.TimeoutError):
            raise UnavailableError(f"{self._label} did not answer in time") from None
        except requests.exceptions.SSLError:
            raise UnavailableError(f"no secure connection to {self._label} could be made") from None
        except ValueError:
            raise AccessDeniedError(f"an address or credential set for {self._label} is malformed") from None
        except (OSError, urllib3.exceptions.HTTPError):
            raise UnavailableError(f"the connection to {self._label} failed") from None
        header = response.headers.get
        reset = header("RateLimit-Reset") or header("X-RateLimit-Reset")
        return HttpResponse(self._label, response.status_code, body, header("Retry-After"), reset)

    def _read(self, stream: "BaseHTTPResponse") -> bytes:
        body = bytearray()
        while chunk := stream.read1(CHUNK_BYTES, decode_content=True):
            body += chunk
            if self._first_bytes and len(body) >= self._first_bytes:
                return bytes(body[: self._first_bytes])
            if len(body) > MAX_BYTES:
                raise UnavailableError(f"{self._label} sent more than {MAX_BYTES // 2**20} MB")
        return bytes(body)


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


class Endpoint:
    """A service's address, with the headers and token that every call to it carries."""

    def __init__(
        self,
        label: str,
        url: str,
        headers: Mapping[str, str] | None = None,
        token: Token | None = None,
        first_bytes: int | None = None,
    ) -> None:
        """With `first_bytes`, no more of a body is read."""
        self._first_bytes = first_bytes
        self._label = label
        self.url = url.rstrip("/")
        self._headers = {"User-Agent": USER_AGENT, "Accept": "application/json", **(headers or {})}
        self._token = token

    @cached_property
    def _transport(self) -> Transport:
        return Transport(self._label, self.url, self._first_bytes)

    def get(self, *path: str, query: Parameters | None = None) -> HttpResponse:
        """One call, repeated once with a new token if the old one is refused."""
        url = "/".join([self.url, *(quote(part, safe=":", errors="ignore") for part in path)])
        if query:
            url += "?" + urlencode(query, doseq=True, safe=",:/", errors="ignore", quote_via=quote)
        return _collect(self._send(url, self._headers))

    def post_json(self, *path: str, body: object) -> HttpResponse:
        """The body has the media type that the endpoint accepts."""
        headers = {**self._headers, "Content-Type": self._headers["Accept"]}
        return _collect(self._send("/".join([self.url, *path]), headers, orjson.dumps(body)))

    def _send(self, url: str, headers: Mapping[str, str], body: bytes | None = None) -> HttpResponse:
        if self._token is None:
            return self._transport.send(url, headers, body)
        from bridgebeats.providers.timed_http import time_limit

        def send_with(token: str) -> HttpResponse:
            return self._transport.send(url, {**headers, "Authorization": f"Bearer {token}"}, body)

        with time_limit(TOTAL_SECONDS):
            token = self._token.get()
            reply = send_with(token)
            return send_with(self._token.get(refused=token)) if reply.status == 401 else reply

    def post(self, form: str) -> HttpResponse:
        return self._transport.send(self.url, self._headers, form)


class Grant(Wire):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: float = 3600


def client_credentials(label: str, settings: Mapping[str, str]) -> Token:
    """A token from OAuth's client-credentials grant, by the variables that begin with a service's label."""
    id, secret, url = (f"{label.upper()}_{name}" for name in ("CLIENT_ID", "CLIENT_SECRET", "TOKEN_URL"))
    basic = b64encode(f"{settings[id]}:{settings[secret]}".encode()).decode()
    endpoint = Endpoint(label, settings[url], {"Authorization": f"Basic {basic}"})

    def issue() -> tuple[str, float]:
        reply = endpoint.post("grant_type=client_credentials")
        if reply.status in (400, 401, 403):
            raise AccessDeniedError(f"{label} refused {id} and {secret}")
        if reply.status != 200:
            raise reply.failure(TOKEN_THROTTLE_SECONDS)
        grant = reply.parse(Grant)
        return grant.access_token, grant.expires_in

    return Token(issue)
