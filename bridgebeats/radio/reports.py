"""What was heard, read by the station's rules."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from bridgebeats.radio.streams.outcomes import Heard
from bridgebeats.radio.titles.reading import raw_text, read_title
from bridgebeats.radio.titles.text import decode, repair
from bridgebeats.radio.titles.types import Meaning, Rules

# What servers and encoders say until somebody fills the field in.
_FACTORY_SETTING = re.compile(
    r"no name|unspecified(?: name)?|unknown|null|undefined|n/a|-|genre|various|unnamed (?:server|stream)"
    r"|(?:this is )?my (?:server|station|stream)(?: name)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Report:
    meaning: Meaning
    raw: str | None
    station: str | None
    """The name that the stream gives itself."""
    genre: str | None


def read_report(heard: Heard, rules: Rules) -> Report:
    name, genre = _header(heard.about.name, rules.charset), _header(heard.about.genre, rules.charset)
    if heard.tag is None:
        return Report(Meaning("empty"), None, name, genre)
    if name and name not in rules.names:
        rules = replace(rules, names=(*rules.names, name))
    return Report(read_title(heard.tag, rules), raw_text(heard.tag, rules.charset), name, genre)


@lru_cache(maxsize=20_000)
def _header(value: bytes, charset: str) -> str | None:
    text = repair(decode(value, charset), charset)
    return text if text and not _FACTORY_SETTING.fullmatch(text) else None
