"""The `Key='value';` pairs of an ICY metadata block."""

import re

from bridgebeats.radio.titles.types import Tag

# Nothing is escaped, so a value ends only where another key, or the end of the block, follows.
_PAIR = re.compile(
    rb"""\b(?P<key>\w{1,40})=(?P<quote>['"])(?P<value>.*?)
         (?: (?P=quote);(?=\s?\w{1,40}=['"]) | (?:(?P=quote);{0,2}\s{0,8})?\Z )""",
    re.DOTALL | re.VERBOSE,
)


def read_block(block: bytes) -> Tag | None:
    """None for a block that says nothing about the title, such as one with only an artwork address."""
    pairs = {m["key"].lower(): m["value"] for m in _PAIR.finditer(block.partition(b"\0")[0])}
    insertion = pairs.get(b"insertiontype", b"").lower()
    advert = pairs.get(b"adw_ad", b"").lower() == b"true" or insertion.endswith(b"roll")
    if not advert and b"streamtitle" not in pairs:
        return None
    return Tag(pairs.get(b"streamtitle", b""), advert=advert, preroll=insertion == b"preroll")
