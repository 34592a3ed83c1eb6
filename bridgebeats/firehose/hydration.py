"""Fetches the posts that reposts and quotes point at."""

import logging
import time
from collections.abc import Sequence
from threading import Event

from pydantic import OnErrorOmit
from typing_extensions import TypedDict

from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.posts import NO_LINKS, PostLinks, PostRecord, music_in
from bridgebeats.providers.base import ProviderError, RejectedError, ThrottledError, UnavailableError
from bridgebeats.providers.http import Endpoint, HttpResponse
from bridgebeats.providers.wire import Wire
from bridgebeats.queueing.policy import backoff
from bridgebeats.runtime import tunables

logger = logging.getLogger(__name__)

HIDDEN = "!no-unauthenticated"  # the author asks not to be shown to people who are not signed in
IDLE = 0.2  # seconds between looks at the buffer
FIRST_RETRY = 1.0
THROTTLE_SECONDS = 60.0
LONGEST_THROTTLE = 3600.0


class Label(TypedDict):
    val: str


class Author(TypedDict, total=False):
    labels: OnErrorOmit[list[OnErrorOmit[Label]]]


class QuotedView(TypedDict, total=False):
    author: OnErrorOmit[Author]
    value: OnErrorOmit[PostRecord]


class QuoteView(QuotedView, total=False):
    record: OnErrorOmit[QuotedView]
    """Where the rest is when the quote comes with media."""


class EmbedView(TypedDict, total=False):
    record: OnErrorOmit[QuoteView]


class PostView(TypedDict, total=False):
    uri: str
    author: OnErrorOmit[Author]
    record: OnErrorOmit[PostRecord]
    embed: OnErrorOmit[EmbedView]


class Posts(Wire):
    posts: list[OnErrorOmit[PostView]]


class Hydrator:
    def __init__(self, api_url: str, buffer: PostBuffer, stopped: Event) -> None:
        self._api = Endpoint("Bluesky", api_url)
        self._buffer = buffer
        self._stopped = stopped
        self._failures = 0
        self._next_call = 0.0

    def run(self) -> None:
        while not self._stopped.wait(self.step()):
            pass

    def step(self) -> float:
        """Fetch one batch if one is due. Returns the seconds until the next step."""
        if not (batch := self._buffer.next_batch()):
            return IDLE
        try:
            self._buffer.fetched(batch, self._fetch(batch))
        except ProviderError as error:
            self._buffer.put_back(batch)
            wait = (
                error.seconds if isinstance(error, ThrottledError) else backoff(FIRST_RETRY, self._failures)
            )
            self._failures += 1
            logger.warning("Reposts and quotes wait for %.0f s: %s", wait, error)
            return wait
        self._failures = 0
        return 0

    def _fetch(self, addresses: Sequence[str]) -> dict[str, PostLinks]:
        """A batch that one post spoils is halved until that post stands alone."""
        if (wait := self._next_call - time.monotonic()) > 0:
            self._stopped.wait(wait)
        self._next_call = time.monotonic() + 1 / tunables.HYDRATION_PACE.value
        try:
            views = _posts_in(self._api.get("xrpc", "app.bsky.feed.getPosts", query={"uris": addresses}))
        except RejectedError:
            if not (half := len(addresses) // 2):
                return {}
            return self._fetch(addresses[:half]) | self._fetch(addresses[half:])
        return {view["uri"]: links_of(view) for view in views if "uri" in view}


def links_of(view: PostView) -> PostLinks:
    if _is_hidden(view):
        return NO_LINKS
    own = music_in(view.get("record", {}))
    embedded = view.get("embed", {}).get("record", {})
    quote = embedded.get("record", embedded)
    return PostLinks(own, music_in(quote["value"]) if "value" in quote and not _is_hidden(quote) else ())


def _is_hidden(view: PostView | QuotedView) -> bool:
    return any(label["val"] == HIDDEN for label in view.get("author", {}).get("labels", ()))


def _posts_in(reply: HttpResponse) -> list[PostView]:
    if reply.status == 429:
        reset = reply.limit_reset or ""
        wait = max(1, float(reset) - time.time()) if reset.isdecimal() else THROTTLE_SECONDS
        raise ThrottledError("Bluesky is limiting our requests", min(reply.wait(wait), LONGEST_THROTTLE))
    if reply.status != 200:
        raise reply.failure(THROTTLE_SECONDS)
    try:
        return reply.parse(Posts).posts
    except UnavailableError as error:
        if b'"posts"' in reply.body[:32]:  # the API's own reply, with a record that is nested too deep
            raise RejectedError(str(error)) from None
        raise
