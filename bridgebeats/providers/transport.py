"""One bounded HTTP call over a kept connection. Only a process that makes a call imports this."""

import time
from collections.abc import Mapping

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict

from bridgebeats.providers.errors import AccessDeniedError, UnavailableError
from bridgebeats.providers.wire import Reply

CONNECT_SECONDS = 5.0
READ_SECONDS = 15.0
TOTAL_SECONDS = 30.0
MAX_BYTES = 32 * 2**20
"""After decompression. A hundred Apple Music albums with their tracks take a few megabytes."""
KEPT_CONNECTIONS = 64
CHUNK_BYTES = 2**16


class Transport:
    """Calls one service. It follows no redirect, so credentials reach no other host.

    A `requests.Session` would re-read the proxy variables and merge cookies on every call, which costs more
    than the call itself. Here they are read once and requests go straight to the adapter.
    """

    def __init__(self, label: str, address: str) -> None:
        self._label = label
        self._adapter = HTTPAdapter(pool_connections=1, pool_maxsize=KEPT_CONNECTIONS)
        with requests.Session() as session:
            environment = session.merge_environment_settings(address, {}, None, None, None)
        self._proxies = environment["proxies"]
        self._verify = environment["verify"] or True

    def send(self, url: str, headers: Mapping[str, str], form: str | None = None) -> Reply:
        """GET an encoded address, or POST a form to it."""
        request = requests.PreparedRequest()
        request.method, request.url, request.body = "POST" if form else "GET", url, form
        request.headers = CaseInsensitiveDict({"Accept-Encoding": "gzip", **headers})
        if form:
            request.headers["Content-Type"] = "application/x-www-form-urlencoded"
            request.prepare_content_length(form)
        deadline = time.monotonic() + TOTAL_SECONDS
        # The libraries' own messages quote the address and headers, which can hold a secret.
        try:
            with self._adapter.send(
                request,
                stream=True,
                timeout=(CONNECT_SECONDS, READ_SECONDS),
                verify=self._verify,
                proxies=self._proxies,
            ) as response:
                body = self._read(response.raw, deadline)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise UnavailableError(f"{self._label} did not answer in time") from None
        except requests.exceptions.SSLError:
            raise UnavailableError(f"no secure connection to {self._label} could be made") from None
        except ValueError:
            raise AccessDeniedError(f"an address or credential set for {self._label} is malformed") from None
        except (OSError, urllib3.exceptions.HTTPError):
            raise UnavailableError(f"the connection to {self._label} failed") from None
        waits = map(response.headers.get, ("Retry-After", "RateLimit-Reset"))
        return Reply(self._label, response.status_code, body, *waits)

    def _read(self, stream: urllib3.BaseHTTPResponse, deadline: float) -> bytes:
        body = bytearray()
        while chunk := stream.read1(CHUNK_BYTES, decode_content=True):
            body += chunk
            if len(body) > MAX_BYTES:
                raise UnavailableError(f"{self._label} sent more than {MAX_BYTES // 2**20} MB")
            if time.monotonic() > deadline:
                raise requests.Timeout
        return bytes(body)
