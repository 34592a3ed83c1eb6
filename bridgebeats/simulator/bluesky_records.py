"""Bluesky records, and invented chatter made of them."""

from random import Random
from typing import Any

from bridgebeats.simulator.catalogue import Catalogue

Record = dict[str, Any]

POST = "app.bsky.feed.post"
REPOST = "app.bsky.feed.repost"
CID = "bafyreiahia7a5xphmwiqj4q6lcywdwfbd5ibp6b752jzory2mlexrfzn2a"
CREATED_AT = "2027-01-02T14:26:39.000Z"

FIRST_LIVE = 10**9
"""Invented posts are numbered. Those below this were made before the stream began."""

HITS = 20  # tracks that get a third of all shares
SOURCES = ("spotify",) * 6 + ("applemusic",) * 2 + ("deezer", "tidal")
SAYINGS = (
    "Morning walk done. The heron was back on the weir, pretending not to have seen me.",
    "Reminder: the library's repair café is on Saturday from 10:30, and we still need a soldering iron",
    "今日は少し早起きして、駅まで歩いてみた。",
    "Three drafts in, and the second chapter has finally stopped arguing with the first. Tea and/or bed now.",
    "não acredito que já é sexta 🌧️",
    "ha!",
)


def post(text: str = "", *, link: str = "", card: str = "", quote: str = "") -> Record:
    """A link is added to the text, cut short under a facet as the apps do it."""
    record: Record = {"$type": POST, "createdAt": CREATED_AT, "langs": ["en"], "text": text}
    if link:
        label, start = link.partition("//")[2][:27] + "...", len(text.encode()) + 1
        feature = {"$type": "app.bsky.richtext.facet#link", "uri": link}
        index = {"byteStart": start, "byteEnd": start + len(label.encode())}
        record |= {"text": f"{text} {label}", "facets": [{"features": [feature], "index": index}]}
    media = {"$type": "app.bsky.embed.external", "external": {"uri": card, "title": "", "description": text}}
    quoted = {"$type": "app.bsky.embed.record", "record": {"cid": CID, "uri": quote}}
    if card and quote:
        record["embed"] = {"$type": "app.bsky.embed.recordWithMedia", "record": quoted, "media": media}
    elif card or quote:
        record["embed"] = media if card else quoted
    return record


def repost(address: str) -> Record:
    return {"$type": REPOST, "createdAt": CREATED_AT, "subject": {"cid": CID, "uri": address}}


def address_of(number: int, collection: str = POST) -> str:
    return f"at://did:plc:invented{number % 99_991:016}/{collection}/3i{number:011}"


class Chatter:
    """Half posts and half reposts. Any post can be made again from its number, so none needs keeping."""

    def __init__(self, catalogue: Catalogue, music: float) -> None:
        self._catalogue = catalogue
        self._music = music
        self._random = Random(catalogue.seed)
        self._number = FIRST_LIVE

    def skip_to(self, number: int) -> None:
        self._number = number

    def next(self) -> tuple[str, Record]:
        self._number += 1
        if self._number % 2 == 0:
            return address_of(self._number), self._post(self._number)
        return address_of(self._number, REPOST), repost(address_of(self._reposted()))

    def post_at(self, address: str) -> Record | None:
        digits = address.rpartition("/3i")[2]
        return self._post(int(digits)) if digits.isdecimal() and address == address_of(int(digits)) else None

    def _reposted(self) -> int:
        """In equal parts: a post just seen, an old one that is going round, and an old one that is not."""
        draw = self._random
        recent = self._number - 1 - 2 * int(draw.expovariate(1 / 500))
        return draw.choice((recent, int(draw.paretovariate(0.3)) % FIRST_LIVE, draw.randrange(FIRST_LIVE)))

    def _post(self, number: int) -> Record:
        draw = Random(number)
        text, kind = draw.choice(SAYINGS), draw.random()
        if draw.random() < self._music:
            link = self._music_link(draw)
            return post("On repeat today", link=link, card=link if kind < 0.5 else "")
        if kind < 0.15:
            link = f"https://news.example/stories/{number}/a-headline-of-the-usual-length"
            return post(text, link=link, card=link)
        if kind < 0.25:
            return post(text, quote=address_of(draw.randrange(FIRST_LIVE)))
        if kind < 0.65:
            parent = {"cid": CID, "uri": address_of(number // 2)}
            return post(text) | {"reply": {"root": parent, "parent": parent}}
        return post(text)

    def _music_link(self, draw: Random) -> str:
        catalogue, kind = self._catalogue, draw.random()
        rank = int(HITS ** draw.random()) * 137 if draw.random() < 1 / 3 else draw.randrange(catalogue.size)
        track = catalogue.track(rank % catalogue.size)
        source = draw.choice(SOURCES)
        editions = [it.album if kind < 0.1 else it for it in track.editions]
        return draw.choice([url for it in editions if (url := it.url(source))] or [""])
