"""A person's own token, by OAuth's authorization code with PKCE on a loopback address. It is never stored."""

import secrets
import socket
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from bridgebeats.music.inputs import tidy
from bridgebeats.providers.base import AccessDeniedError, Provider
from bridgebeats.providers.http import TOKEN_THROTTLE_SECONDS, Endpoint, Grant, Token
from bridgebeats.supervisor.ports import LOOPBACK

PATH = "/callback"
WAIT_SECONDS = 900


class UserGrant(Grant):
    refresh_token: str | None = None


class SignIn(ThreadingHTTPServer):
    """Listens for the browser's return. Raises `OSError` if the port is taken."""

    def __init__(self, port: int) -> None:
        super().__init__((LOOPBACK, port), _Callback)
        self.redirect_uri = f"http://{LOOPBACK}:{self.socket.getsockname()[1]}{PATH}"
        self.state = secrets.token_urlsafe()
        self.returns: SimpleQueue[Mapping[str, str]] = SimpleQueue()

    def token(self, provider: Provider, scopes: Sequence[str], visit: Callable[[str], None]) -> Token:
        """`visit` sends the person to an address, and does not wait. Raises `ProviderError`."""
        prefix, verifier = provider.name.upper(), secrets.token_urlsafe(64)
        client = {"client_id": provider.settings[f"{prefix}_CLIENT_ID"], "redirect_uri": self.redirect_uri}
        query = {
            **client,
            "response_type": "code",
            "scope": " ".join(scopes),
            "state": self.state,
            "code_challenge_method": "S256",
            "code_challenge": urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("="),
        }
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            visit(f"{provider.settings[f'{prefix}_AUTHORIZE_URL']}?{urlencode(query)}")
            returned = self.returns.get(timeout=WAIT_SECONDS)
        except Empty:
            raise AccessDeniedError(f"nobody signed in to {provider.label} in time") from None
        finally:
            self.shutdown()
        if "code" not in returned:
            why = tidy(returned.get("error", "no reason"))[:100]
            raise AccessDeniedError(f"{provider.label} did not give access ({why})")
        form = {**client, "grant_type": "authorization_code", "code": returned["code"]}
        return _renewing(provider, {**form, "code_verifier": verifier})

    def handle_error(self, request: socket.socket | tuple[bytes, socket.socket], address: object) -> None:
        """A browser that hangs up is of no interest."""


def _renewing(provider: Provider, form: dict[str, str]) -> Token:
    endpoint = Endpoint(provider.label, provider.settings[f"{provider.name.upper()}_TOKEN_URL"])

    def issue() -> tuple[str, float]:
        nonlocal form
        reply = endpoint.post(urlencode(form))
        if reply.status in (400, 401, 403):
            raise AccessDeniedError(f"{provider.label} refused the sign-in")
        if reply.status != 200:
            raise reply.failure(TOKEN_THROTTLE_SECONDS)
        grant = reply.parse(UserGrant)
        if grant.refresh_token:
            refresh = {"grant_type": "refresh_token", "refresh_token": grant.refresh_token}
            form = {"client_id": form["client_id"], **refresh}
        return grant.access_token, grant.expires_in

    token = Token(issue)
    token.get()  # the code is good only briefly
    return token


class _Callback(BaseHTTPRequestHandler):
    server: SignIn
    timeout = 10

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        state = query.get("state", "").encode()
        is_ours = address.path == PATH and secrets.compare_digest(state, self.server.state.encode())
        if is_ours:
            self.server.returns.put(query)
        self.send_response(200 if is_ours else 404)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Close this tab and go back to the terminal." if is_ours else b"Not this sign-in.")

    def log_message(self, format: str, *args: object) -> None:
        """The address holds the code."""
