"""What a person typed or pasted: a link, text holding a link, a code, or `Artist - Title`."""

import re
import unicodedata
from dataclasses import replace

from bridgebeats.music.codes import compact, read_barcode, read_isrc
from bridgebeats.music.links import find_links, read_link
from bridgebeats.music.models import Query

MAX_INPUT_LENGTH = 4096
MAX_NAME_LENGTH = 500

# Controls, lone surrogates, and the invisible marks that copying from a page brings along.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_LABELLED_CODE = re.compile(
    r"(isrc|upc|ean|barcode)(?: ?[:=] ?| )([a-z -]*+[0-9][a-z0-9 -]*+)", re.IGNORECASE
)
_LIKE_AN_ISRC = re.compile(r"[A-Za-z]{2}[A-Za-z0-9]{3}[0-9]{3}[A-Za-z0-9]{1,7}")
_LIKE_A_BARCODE = re.compile(r"[0-9]{6,}")
_ROUNDED_NUMBER = re.compile(r"[0-9][.,][0-9]+[Ee]\+?1[0-3]")
_WEB_ADDRESS = re.compile(r"https?://\S*", re.IGNORECASE)
_SHARE_PAGE = re.compile(r"https?://[^/?#\s]+/m/([0-9A-Za-z]{8,32})/?(?:[?#]\S*)?")
_ADDRESS = re.compile(r"://|\w\.\w+/|@\w+\.\w")
# In order of trust: a dash with no space around it may be part of a name.
_DASHES = (re.compile(r" (?:--?|[\u2010-\u2015\u2212]) "), re.compile(r"[\u2013\u2014]"))

_NOTHING = Query("not_music", reason="not a music link, an ISRC, a UPC or 'Artist - Title'")


def identify(text: str) -> Query:
    """What an input asks for. Never raises: what cannot be looked up has a `reason`."""
    if len(text) > MAX_INPUT_LENGTH:
        return _unsupported(f"the input is longer than {MAX_INPUT_LENGTH} characters")
    text = tidy(text)
    if not text:
        return _unsupported("the input is empty")
    return _link(text) or _code(text) or _names(text) or _NOTHING


def identify_typed(text: str) -> Query:
    """What a person asks for, which can be more than a line of a file or chat is taken to mean.

    Names may be an album's, they need no dash, and the address of a share page stands for its music.
    """
    query = identify(text)
    if query.kind == "text":
        return replace(query, or_album=True)
    if query.kind != "not_music":
        return query
    text = tidy(text)
    if page := _SHARE_PAGE.fullmatch(text):
        return Query("share_page", id=page[1])
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    if len(words) < 2 or len(text) > MAX_NAME_LENGTH or _ADDRESS.search(text):
        return query
    return Query("text", title=text, or_album=True)


def tidy(text: str) -> str:
    """One line of composed, printable text, which any store accepts."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return " ".join(text.split())


def identify_isrc(text: str) -> Query:
    """Text that is meant to be an ISRC."""
    if code := read_isrc(text):
        return Query("isrc", id=code)
    return _unsupported("malformed or placeholder ISRC: it has 12 characters, such as GBAYE0601498")


def identify_barcode(text: str) -> Query:
    """Text that is meant to be a UPC or EAN."""
    if code := read_barcode(text):
        return Query("upc", id=code)
    if _ROUNDED_NUMBER.fullmatch(text):
        return _unsupported("a spreadsheet has rounded this barcode: format its column as text")
    digits = compact(text)
    if digits.isdigit() and 12 <= len(digits) <= 14:
        return _unsupported("malformed barcode: its check digit does not fit, so a digit is wrong")
    return _unsupported("malformed barcode: a UPC or EAN has 12 to 14 digits")


def identify_names(artist: str, title: str) -> Query:
    """An artist and a title that are already told apart."""
    if max(len(artist), len(title)) > MAX_NAME_LENGTH:
        return _unsupported(f"the artist or title is longer than {MAX_NAME_LENGTH} characters")
    return Query("text", artist=artist, title=title)


def _unsupported(reason: str) -> Query:
    return Query("unsupported", reason=reason)


def _link(text: str) -> Query | None:
    """The first link that can be looked up, or else the first that cannot."""
    links = find_links(text) or [read_link(text)]
    link = next((link for link in links if link.id), links[0])
    return None if link.kind == "not_music" else link


def _code(text: str) -> Query | None:
    if _DASHES[0].search(text):  # "311 - 1979" is a song
        return None
    if labelled := _LABELLED_CODE.fullmatch(text):
        return (identify_isrc if labelled[1].lower() == "isrc" else identify_barcode)(labelled[2])
    code = compact(text)
    if _LIKE_AN_ISRC.fullmatch(code) and (" " not in text or read_isrc(code)):
        return identify_isrc(code)
    if _LIKE_A_BARCODE.fullmatch(code) or _ROUNDED_NUMBER.fullmatch(text):
        return identify_barcode(text)
    return None


def _names(text: str) -> Query | None:
    text = _WEB_ADDRESS.sub("", text)
    for dash in _DASHES:
        names = [name.strip() for name in dash.split(text, maxsplit=1)]
        if len(names) == 2 and all(names):
            return identify_names(*names)
    return None
