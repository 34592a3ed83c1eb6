"""Short and prerelease links, followed until they name a page of their service."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urljoin, urlsplit

from bridgebeats.music.links import SHORT_LINK_HOSTS, read_link
from bridgebeats.music.models import Music, Query
from bridgebeats.networks import Network
from bridgebeats.providers.base import (
    Missing,
    Provider,
    Redirect,
    Replies,
    Step,
    ThrottledError,
    UnavailableError,
)

if TYPE_CHECKING:
    import requests

MAX_HOPS = 5
MAX_BYTES = 256 * 1024
MAX_SECONDS = 8.0

DEAD = Missing("the short link leads nowhere")
NOT_RELEASED = Missing("not released yet")
LEADS_ELSEWHERE = Missing("the short link does not lead to a music service")
TOO_MANY_HOPS = Missing(f"the short link redirects more than {MAX_HOPS} times")

# A browser would be sent a page that opens the app, where a plain client is redirected.
_HEADERS = {"User-Agent": "curl/8 (BridgeBeats)"}
_SPOTIFY_PAGE = re.compile(r"https://open\.spotify\.com/(?:intl-[\w-]{2,5}/)?[a-z]{4,10}/[0-9A-Za-z]{22}\b")
_OWN_ADDRESS_TAG = re.compile(r"""<[^<>]{0,500}["'](?:og:url|canonical|refresh)["'][^<>]{0,500}>""")


class ShortLinks(Provider):
    """Answers with where a link leads, or with the reason why it leads to no music."""

    name = "links"
    label = "Short links"
    defaults = {"SHORT_LINK_GATEWAY_URL": ""}
    batch_sizes = dict.fromkeys((*SHORT_LINK_HOSTS, "open.spotify.com"), 1)
    """Each host is an operation, so that one's throttle pauses no other."""
    requests_per_second = 10.0
    source_only = True

    def __init__(
        self,
        environment: Mapping[str, str],
        allowed_networks: Sequence[Network] = (),
        seconds: float = MAX_SECONDS,
    ) -> None:
        """With a gateway, `https://HOST/PATH` is asked for at `GATEWAY/HOST/PATH`."""
        super().__init__(environment)
        gateway_url = self.settings["SHORT_LINK_GATEWAY_URL"]
        self.allowed_networks = allowed_networks
        self.prefix = gateway_url.rstrip("/") + "/" if gateway_url else "https://"
        self.seconds = seconds

    def read(self, link: Query) -> Sequence[Step]:
        if link.kind != "short_link" or not link.url:
            return []
        return [Step(urlsplit(link.url).netloc, link.url, "source")]

    def by_code(self, subject: Music) -> Sequence[Step]:
        return []

    def by_name(self, subject: Music) -> Sequence[Step]:
        return []

    def detail(self, step: Step, hit: Music, *, need_code: bool) -> Step | None:
        return None

    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        from bridgebeats.providers.guarded_http import guarded_session

        with guarded_session(self.allowed_networks, self.seconds) as session:
            return {url: self._follow(session, url) for url in values}

    def _follow(self, session: "requests.Session", url: str) -> Redirect | Missing:
        visited: list[str] = []
        while (link := read_link(url)).kind == "short_link" and link.url:
            if link.url in visited and _is_prerelease(link.url):
                return NOT_RELEASED
            if len(visited) == MAX_HOPS:
                return TOO_MANY_HOPS
            visited.append(link.url)
            # The address is rebuilt from a known host and its token, whatever else the redirect held.
            following = self._next(session, link.url)
            if following is None:
                return DEAD
            url = following
        if link.id is None and any(map(_is_prerelease, visited)):
            return NOT_RELEASED
        if link.provider is None:
            return LEADS_ELSEWHERE
        return Redirect(link.url or url)

    def _next(self, session: "requests.Session", url: str) -> str | None:
        """Where one hop leads, or None if the link is dead."""
        address = self.prefix + url.removeprefix("https://")
        with session.get(address, headers=_HEADERS, timeout=self.seconds, stream=True) as response:
            if response.is_redirect:
                return _destination(url, response.headers["Location"])
            if response.status_code in (400, 404, 410):
                return None
            _raise_unless_ok(response, url)
            return url if _is_prerelease(url) else _address_in_page(url, _start_of(response))


def _is_prerelease(url: str) -> bool:
    return url.startswith("https://open.spotify.com/prerelease/")


def _destination(url: str, location: str) -> str | None:
    try:
        target = urljoin(url, location)
        # Deezer goes by way of a page that names the destination in its own address.
        target = parse_qs(urlsplit(target).query).get("dest", [target])[0]
        parts = urlsplit(target)
    except ValueError:
        return None
    return None if parts.path.endswith("/404") and not read_link(target).id else target


def _raise_unless_ok(response: "requests.Response", url: str) -> None:
    message = f"{urlsplit(url).hostname} answered HTTP {response.status_code}"
    if response.status_code == 429:
        wait = response.headers.get("Retry-After", "")
        seconds = int(wait) if re.fullmatch("[0-9]{1,5}", wait) else 60
        raise ThrottledError(message, seconds, whole_provider=False)
    if response.status_code != 200:
        raise UnavailableError(message)


def _start_of(response: "requests.Response") -> str:
    body = bytearray()
    for chunk in response.iter_content(16384):
        body += chunk
        if len(body) >= MAX_BYTES:
            break
    if not body:
        raise UnavailableError("the link's host sent an empty page")
    return body.decode(errors="replace")


def _address_in_page(url: str, page: str) -> str | None:
    """Where a page that redirects by script leads. Spotify's own pages also list other music."""
    if urlsplit(url).hostname not in SHORT_LINK_HOSTS:
        page = " ".join(_OWN_ADDRESS_TAG.findall(page))
    found = _SPOTIFY_PAGE.search(page.replace("\\/", "/"))
    return found[0] if found else None
