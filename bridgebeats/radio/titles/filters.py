"""Finds what is not a song: adverts and placeholders, and the text that stations put around a song."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bridgebeats.radio.titles.text import words
from bridgebeats.radio.titles.types import TitleKind

# These are matched against lower-case words with no accents or punctuation. Each must fit a whole name,
# since real songs are called "Commercial" too.
_AD_TRIGGER = re.compile(
    r"""adwtag\b.* | tibreak\b.* | ad[ ]?trigger\b.* | spot[ ]block\b.*
      | ((start|stop|end|begin)[ ])? (adbreak.* | ad[ ]break([ ](start|stop|end|length|\d).*)?)
      | advert(isement)?[ ](start|stop|end|length|\d).*
      | .*\b(will[ ]continue|continues|be[ ]right[ ]back)[ ]after[ ](this|these|the)[ ](break|messages?)""",
    re.VERBOSE,
)
_AD_LABEL = re.compile(r"advert|advertisements?|werbung|pubblicita|publicidade?|publicite|reklama|реклама")
_AD_WORD = re.compile(
    rf"({_AD_LABEL.pattern}|ads?|adverts|advertising|commercials?( break)?|spot|reclame|reklame?)[ \d]*"
)
_MISSING = re.compile(
    r"""unknown([ ](artist|title|track|song))? | (no|empty)[ ](artist|title|name|metadata|info)
      | not[ ]available | n[ ]a | null | undefined | unbekannt | desconocido | desconhecido | inconnu
      | sconosciuto | onbekend""",
    re.VERBOSE,
)
_TEMPLATE = re.compile(
    r"""| artist([ ]name)? | ((song|stream|track)[ ]?)?title | song | untitled | none | default | empty
      | (audio[ ]?)?track([ ]?\d+)? | .*\b(info|title|text)[ ]goes[ ]here | (airtime|libretime)([ ]offline)?
      | (stream[ ])?offline | loading | now[ ]playing
      | (your|my)[ ]((station|radio)[ ])?(name|slogan)([ ]here)?""",
    re.VERBOSE,
)
_IDENT = re.compile(r"(jingles?|station ?id|ident|sweeper|liner|promo)[ \d]*")
# These need only one part of a title, so they leave out words that are also artists or songs.
_IDENT_PART = re.compile(r"(jingles?|station ?id|legal id)[ \d]*|(ident|sweeper|liner|promo) ?\d{1,3}")
_AD_FIRST = re.compile(rf"({_AD_LABEL.pattern}|commercials?|sponsor(s|ed)?|reclame)[ \d]*")
_SPEECH = re.compile(
    r"(news|weather|traffic|travel|sports?|nachrichten|wetter|verkehr|nieuws|noticias|meteo)"
    r"( (and|und|news|weather|traffic|travel|sports?|wetter|verkehr|update|report|bulletin))*"
)
_PHONE = re.compile(
    r"\b(hotline|whatsapp|sms|tel|telefon[eo]?|phone|call|text|studio)\b\D{0,12}(\d[ ./-]?){8}"
)


def not_a_song(parts: Sequence[str]) -> TitleKind | None:
    """What the dash-separated parts of a title are instead, if anything."""
    names = [" ".join(words(part)) for part in parts]
    if all(_TEMPLATE.fullmatch(name) or _MISSING.fullmatch(name) for name in names):
        return "empty"
    names = [name for name in names if name]
    if any(map(_AD_TRIGGER.fullmatch, names)) or all(map(_AD_WORD.fullmatch, names)):
        return "ad"
    if _AD_FIRST.fullmatch(" ".join(words(parts[0].partition(":")[0]))):
        return "ad"
    if all(map(_IDENT.fullmatch, names)) or any(map(_IDENT_PART.fullmatch, names)):
        return "station"
    if all(map(_SPEECH.fullmatch, names)) or any(_PHONE.search(part.lower()) for part in parts):
        return "other"
    return None


def is_missing(name: str) -> bool:
    """Whether an artist or title is only a placeholder."""
    lost = "???" in name and not words(name)
    return not name.strip(" -_") or lost or bool(_MISSING.fullmatch(" ".join(words(name))))


# What stations put around a song: labels, the next song, web addresses and their own name.

_NOW = (
    r"(?:now|currently) (?:playing|on air)|you(?:['’]re| are) listening to|(?:ora )?in onda|brano attuale"
    r"|jetzt läuft|es läuft|en ce moment|à l['’]antenne|(?:ahora suena|sonando ahora|tocando agora)"
    r"|nu (?:op de radio|speelt)|teraz gramy|сейчас (?:играет|в эфире)|正在播放"
)
# Words that songs also start with count as a label only before a colon.
_NOW_WITH_COLON = (
    r"on[ -]?air|now|np|playing|current(?: song| track)?|auto ?dj|jetzt|aktuell|ahora|sonando|no ar|в эфире"
)
_NEXT = (
    r"(?:up |coming up |playing )?next(?: up| song| track)?|coming up|a seguire?|brano successivo|seguirà"
    r"|als nächstes|danach|à suivre|a continuación|straks|далее"
)
_LABEL = re.compile(
    rf"^[*>♪♫ ]*(?:(?:{_NOW})(?: on [^:]{{1,40}}(?=:))?(?: ?[:：]| [-–—>|]| )"
    rf"|(?:{_NOW_WITH_COLON}) ?[:：]) ?",
    re.IGNORECASE,
)
_NEXT_FIRST = re.compile(rf"^(?:{_NEXT}) ?:.*?(?=\b(?:{_NOW}|now) ?:|$)", re.IGNORECASE)
_NEXT_AFTER = re.compile(rf"(?:,| [-–—|/*+]{{1,3}}) (?:{_NEXT}) ?:.*| [(\[](?:{_NEXT}) ?:.*", re.IGNORECASE)

_DOMAIN = (
    r"[\w-]{2,63}(?:\.[\w-]{2,63}){0,3}\.(?:com|net|org|info|fm|radio|live|eu|uk|de|fr|it|es|nl|pl|ru|br|ch)"
)
_ADDRESS = r"(?:https?://|\bwww\.)[^\s)\]}]+"
_WEB = re.compile(
    rf""" [ ]?[(\[{{] (?:[^()\[\]{{}}]{{0,20}}[ ])? (?:{_ADDRESS}|{_DOMAIN}) [ ]?[)\]}}]
        | (?:[ ][-–—|@])? [ ]? {_ADDRESS}
        | [ ][-–—|@][ ] (?:[^-–—|]{{1,40}}[ ]on[ ])? {_DOMAIN}/?$""",
    re.IGNORECASE | re.VERBOSE,
)

_BRACKETED = re.compile(r" ?[(\[{]([^()\[\]{}]+)[)\]}]")
_SEPARATOR = re.compile(r" (?:[-–—|/@•·*~:]{1,3}|on|auf|sur) |: ")
_NAME_ENDS = re.compile(r" [-–—|:/] |: | [(\[]")
_FREQUENCY = re.compile(r"\d{2,3}[.,]\d{1,2}")
_RADIO_WORDS = frozenset({"radio", "radyo", "webradio", "fm", "am", "dab", "радио"})


def strip_labels(text: str) -> str:
    text = _NEXT_AFTER.sub("", _NEXT_FIRST.sub("", text))
    return _LABEL.sub("", text)


def strip_addresses(text: str) -> str:
    return _WEB.sub("", text).strip()


def is_station(text: str, names: Sequence[str]) -> bool:
    """Strict, because "Radio Queen" plays Queen."""
    return any(_without_frequency(text) in _spellings(name) for name in names)


def resembles_station(text: str, names: Sequence[str]) -> bool:
    """Looser, for text that cannot be a song anyway: "ONEDANCE" on "Radio One Dance"."""
    cores = {_core(spelling) for name in names for spelling in _spellings(name)} - {""}
    core = _core(words(text))
    return core in cores or any(len(known) > 4 and known in core for known in cores)


def strip_station(text: str, names: Sequence[str]) -> str:
    """Removes the station's name from brackets and from either end."""
    if not names:
        return text
    text = _BRACKETED.sub(lambda found: "" if is_station(found[1], names) else found[0], text).strip()
    # A name can hold a separator itself, so the longest match wins.
    for separator in reversed(list(_SEPARATOR.finditer(text))[:3]):
        if is_station(text[: separator.start()], names):
            text = text[separator.end() :]
            break
    for separator in list(_SEPARATOR.finditer(text))[-3:]:
        if is_station(text[separator.end() :], names):
            return text[: separator.start()]
    return text


@lru_cache(maxsize=256)
def _spellings(name: str) -> frozenset[tuple[str, ...]]:
    """Directories and `icy-name` often add a slogan or a bitrate to the name that is said on air."""
    short = _without_frequency(_NAME_ENDS.split(name)[0])
    is_a_name = len(short) > 1 and not _RADIO_WORDS.isdisjoint(short)
    return frozenset({_without_frequency(name), short if is_a_name else ()} - {()})


def _without_frequency(text: str) -> tuple[str, ...]:
    every = words(text)
    rest = tuple(word for word in every if not _FREQUENCY.fullmatch(word))
    return rest if len(rest) > 1 else every


def _core(name: Sequence[str]) -> str:
    return "".join(word for word in name if word not in _RADIO_WORDS)
