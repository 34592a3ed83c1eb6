"""The music in a post's record.

Nobody checks records against their lexicon, so a field of the wrong type is left out and the rest is read.
These are typed dictionaries rather than models because every post on the network passes through them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import OnErrorOmit
from typing_extensions import TypedDict

from bridgebeats.music.links import find_links, read_link
from bridgebeats.music.models import Query

STORES = ("spotify", "applemusic", "tidal", "deezer")
MOST_LINKS = 10  # taken from one post
LONGEST_TEXT = 3000  # the lexicon's limit, in bytes

_POST_ADDRESS = re.compile(r"at://did:[a-z]+:[\w.:%-]{1,200}/app\.bsky\.feed\.post/[\w.:~-]{1,64}", re.ASCII)


class Target(TypedDict, total=False):
    uri: OnErrorOmit[str]


class Span(TypedDict):
    byteStart: int
    byteEnd: int


class Facet(TypedDict, total=False):
    index: OnErrorOmit[Span]
    features: list[OnErrorOmit[Target]]


class Entity(TypedDict):
    """What links were before facets."""

    type: str
    value: str


class Card(TypedDict, total=False):
    external: OnErrorOmit[Target]


class Quote(Target, total=False):
    record: OnErrorOmit[Target]
    """Where the address is when the quote comes with media."""


class Embed(Card, total=False):
    media: OnErrorOmit[Card]
    record: OnErrorOmit[Quote]


class PostRecord(TypedDict, total=False):
    """A post, or a repost with its `subject`."""

    text: OnErrorOmit[str]
    createdAt: OnErrorOmit[str]
    facets: OnErrorOmit[list[OnErrorOmit[Facet]]]
    entities: OnErrorOmit[list[OnErrorOmit[Entity]]]
    embed: OnErrorOmit[Embed]
    subject: OnErrorOmit[Target]


class PostLinks(NamedTuple):
    """The canonical addresses of the music that a post shows."""

    own: tuple[str, ...] = ()
    quoted: tuple[str, ...] = ()


NO_LINKS = PostLinks()


def music_in(post: PostRecord) -> tuple[str, ...]:
    """Each link once, although most appear as both a facet and a card."""
    text = post.get("text", "")[:LONGEST_TEXT]
    links = find_links(_bare_addresses(text, post.get("facets"))) if _may_hold_address(text) else []
    if "facets" in post or "embed" in post or "entities" in post:
        links += map(read_link, set(_addresses(post)))
    if not links:
        return ()
    return tuple(sorted({link.url for link in links if link.url and _is_music(link)})[:MOST_LINKS])


def quoted_by(post: PostRecord) -> str | None:
    """The address of the post that this one quotes. Feeds and lists can be quoted too."""
    if "embed" not in post or not (quote := post["embed"].get("record")):
        return None
    address = quote.get("record", quote).get("uri", "")
    return address if is_post_address(address) else None


def is_post_address(address: str) -> bool:
    return bool(_POST_ADDRESS.fullmatch(address))


def _addresses(post: PostRecord) -> Iterator[str]:
    for facet in post.get("facets", ()):
        yield from (feature["uri"] for feature in facet.get("features", ()) if "uri" in feature)
    if embed := post.get("embed"):
        card = embed.get("media", embed).get("external")
        if card and "uri" in card:
            yield card["uri"]
    yield from (entity["value"] for entity in post.get("entities", ()) if entity["type"] == "link")


def _may_hold_address(text: str) -> bool:
    return "/" in text or "spotify:" in text


def _bare_addresses(text: str, facets: list[Facet] | None) -> str:
    """Bots post addresses with no facet. The text under a facet is only a label, and is often cut short."""
    if facets:
        encoded = bytearray(text.encode())
        for span in (facet["index"] for facet in facets if "index" in facet):
            label = slice(max(0, span["byteStart"]), max(0, span["byteEnd"]))
            encoded[label] = b" " * len(encoded[label])
        text = encoded.decode(errors="replace")
    return " ".join(filter(_may_hold_address, text.split())) if _may_hold_address(text) else ""


def _is_music(link: Query) -> bool:
    """Most of what is shared from YouTube is not, so only YouTube Music's own links count."""
    return link.provider in STORES or (link.provider == "youtube" and "//music." in (link.url or ""))
