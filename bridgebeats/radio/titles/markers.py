"""Titles that are not songs. Each pattern must fit a whole name: real songs are called "Commercial" too."""

import re
from collections.abc import Sequence

from bridgebeats.radio.titles.text import words
from bridgebeats.radio.titles.types import TitleKind

# These are matched against lower-case words with no accents or punctuation.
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
      | not[ ]available | n[ ]a | null | undefined | unbekannt | desconocido | inconnu""",
    re.VERBOSE,
)
_TEMPLATE = re.compile(
    r"""| artist([ ]name)? | ((song|stream|track)[ ]?)?title | song | untitled | none | default | empty
      | (audio[ ]?)?track([ ]?\d+)? | .*\b(info|title|text)[ ]goes[ ]here | (airtime|libretime)([ ]offline)?
      | (stream[ ])?offline | loading | now[ ]playing""",
    re.VERBOSE,
)
_IDENT = re.compile(r"(jingles?|station ?id|ident|sweeper|liner|promo)[ \d]*")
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
    if _AD_LABEL.fullmatch(" ".join(words(parts[0].partition(":")[0]))):
        return "ad"
    if all(map(_IDENT.fullmatch, names)):
        return "station"
    if all(map(_SPEECH.fullmatch, names)) or any(_PHONE.search(part.lower()) for part in parts):
        return "other"
    return None


def is_missing(name: str) -> bool:
    """Whether an artist or title only stands in for one."""
    lost = "???" in name and not words(name)
    return not name.strip(" -_") or lost or bool(_MISSING.fullmatch(" ".join(words(name))))
