"""Turning what a station sends into clean text.

chardet and ftfy take 35 MB, so they are imported only once there is a title to read.
"""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from bridgebeats.radio.titles.types import Alphabet

_CHARSETS = {"": ("utf-8", "cp1252", "cp1251"), "latin": ("utf-8", "cp1252"), "cyrillic": ("utf-8", "cp1251")}
_CYRILLIC_LANGUAGES = "russian ru ukrainian uk belarusian be bulgarian bg macedonian mk русский українська"
_WESTERN_LANGUAGES = """
    english en german de deutsch french fr français spanish es español portuguese pt português brazilian
    italian it italiano dutch nl nederlands swedish sv norwegian no danish da finnish fi catalan ca
"""
# In cp1251 every letter of a word is beyond ASCII, while accented letters stand alone or among plain ones.
# So a Cyrillic title has three such bytes in a row, a word of two, or the word Я.
_CP1251_LETTER = rb"[\xc0-\xff\xa8\xb8\xaa\xba\xaf\xbf\xb2\xb3]"
_MAY_BE_CYRILLIC = re.compile(
    rb"%b{3}|(?<![A-Za-z])(?:%b{2}|[\xdf\xff])(?![A-Za-z])" % (_CP1251_LETTER, _CP1251_LETTER)
)
_CYRILLIC_LETTER = re.compile("[\u0400-\u04ff]")
_ACCENTED_LETTER = re.compile("[À-ÖØ-öø-ÿ]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PERCENT_ENCODED = re.compile(r"%20|%[0-9a-f]{2}%[0-9a-f]{2}", re.IGNORECASE)
_MIXED_SCRIPTS = re.compile("[a-z][\u0370-\u1dff]|[\u0370-\u1dff][a-z]")
_WORD = re.compile(r"\d+[.,]\d+|[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


def decode(data: bytes | str, charset: str = "", alphabet: Alphabet = "") -> str:
    if isinstance(data, bytes) and charset:
        data = _unwrapped(data, charset) or data.decode(charset, "replace")
    elif isinstance(data, bytes):
        import chardet

        charsets = _CHARSETS[alphabet or ("" if _MAY_BE_CYRILLIC.search(data) else "latin")]
        detected = chardet.detect(data, include_encodings=charsets, no_match_encoding=charsets[1])["encoding"]
        data = data.decode(detected or "cp1252", "replace")
    return _UNSTORABLE.sub("", data)


@lru_cache(maxsize=1024)
def alphabet_of_languages(languages: str) -> Alphabet:
    """A station list's `language`, which may name several."""
    named = set(words(languages))
    if named and named.issubset(words(_CYRILLIC_LANGUAGES)):
        return "cyrillic"
    return "latin" if named and named.issubset(words(_WESTERN_LANGUAGES)) else ""


def alphabet_of_title(text: str) -> Alphabet:
    """Plain ASCII is no evidence, since stations everywhere play songs in English.

    Cyrillic letters within a Latin word are accented ones that were misread.
    """
    if _CYRILLIC_LETTER.search(text):
        return "latin" if _MIXED_SCRIPTS.search(text) else "cyrillic"
    return "latin" if _ACCENTED_LETTER.search(text) else ""


def _unwrapped(data: bytes, charset: str) -> str | None:
    """Some servers take a station's bytes for Latin-1 and pass them on as UTF-8."""
    with suppress(UnicodeError):
        text = data.decode().encode("latin-1").decode(charset)
        return data.decode() if _MIXED_SCRIPTS.search(text) else text
    return None


def repair(text: str, charset: str = "") -> str:
    """Undoes percent-encoding, double encoding and HTML references, and tidies white space."""
    import ftfy

    if " " not in text.strip() and _PERCENT_ENCODED.search(text):
        text = decode(unquote_to_bytes(text), charset)
    # Punctuation and letter forms stay as the station wrote them.
    repairs = ftfy.TextFixerConfig(
        unescape_html=True, uncurl_quotes=False, fix_latin_ligatures=False, fix_character_width=False
    )
    return " ".join(ftfy.fix_text(text, repairs).split())


def fold(text: str) -> str:
    """For searching: no case or accents. It goes by way of capitals, as a tile shows a name in them."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.upper().casefold()))


def words(text: str) -> tuple[str, ...]:
    """For comparing: no case, accents or punctuation. A frequency such as 98.1 is one word."""
    return tuple(_WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))))
