"""Stream addresses, checked and split into what a request needs."""

import re
from base64 import b64encode
from typing import NamedTuple, Self
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from bridgebeats.radio.streams.results import ProbeFailed

_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[\w.:-]{1,253}", re.ASCII)
_KEPT_AS_IS = "%/:?=&;,+@!$'()*[]~"


class Server(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def netloc(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"


class Address(NamedTuple):
    server: Server
    target: str
    """The path and query, quoted."""
    credentials: str = ""
    """For HTTP's Basic scheme."""

    @classmethod
    def parse(cls, url: str, base: "Address | None" = None) -> Self:
        """Messages never quote the address, which may hold a password."""
        try:
            parts = urlsplit(urljoin(base.url, url.strip()) if base else url.strip())
            port, host = parts.port, (parts.hostname or "").encode("idna").decode()
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            target = quote(target, _KEPT_AS_IS, errors="surrogateescape")
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}") if parts.username else b""
        except ValueError:
            raise ProbeFailed("unsupported", "The address is not valid.") from None
        if parts.scheme not in _PORTS:
            raise ProbeFailed("unsupported", "The address must start with http:// or https://.")
        if not _HOST.fullmatch(host):
            raise ProbeFailed("unsupported", "The address has no valid host name.")
        server = Server(parts.scheme, host, port or _PORTS[parts.scheme])
        inherited = base.credentials if base and base.server == server else ""
        return cls(server, target, b64encode(login).decode() or inherited)

    @property
    def url(self) -> str:
        return f"{self.server.scheme}://{self.server.netloc}{self.target}"
