"""One station as a list describes it, whatever the list calls its fields."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator

from bridgebeats.radio.models import Station
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.outcomes import ProbeFailed
from bridgebeats.radio.titles.types import Order, is_charset
from bridgebeats.tables import column_key

# Best first. A bare `id` is left out: two lists that both count from 1 would overwrite each other.
_NAMES = {
    "external_id": "stationuuid uuid externalid",
    "name": "name stationname radioname station radio title stationtitle sender nom nombre nome naam",
    "resolved_url": "urlresolved",
    "url": "streamurl streamuri streamaddress streamlink streamingurl listenurl stream stationurl radiourl"
    " url uri address link adresse",
    "homepage": "homepage website",
    "country": "country countrycode",
    "language": "language languages",
    "genre": "genre genres tags",
    "codec": "codec",
    "bitrate": "bitrate",
    "order": "titleorder order",
    "charset": "charset",
    "ignore": "ignore ignorelist",
}
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def find_fields(names: Iterable[str]) -> dict[str, str]:
    """Which of a list's columns or keys holds each of our fields."""
    by_key = {column_key(name): name for name in reversed(list(names))}
    found = {field: [by_key[key] for key in keys.split() if key in by_key] for field, keys in _NAMES.items()}
    return {field: names[0] for field, names in found.items() if names}


def _stream_url(url: str) -> str:
    if len(url) > _longest("url"):
        raise ValueError(f"The address is longer than {_longest('url')} characters.")
    try:
        Address.parse(url)
    except ProbeFailed as error:
        raise ValueError(str(error)) from None
    return _CONTROLS.sub("", url.strip())


def _bitrate(value: object) -> int | None:
    found = re.match(r"\d+(\.\d+)?(e\+?\d+)?", str(value).strip(), re.IGNORECASE)
    return round(float(found[0])) if found and 8 <= float(found[0]) < 10_000 else None


def _order(value: object) -> str | None:
    """A column of numbers is the list's own sort order."""
    return None if str(value).isdigit() else "-".join(re.findall("[a-z]+", str(value).lower()))


def _charset(name: str) -> str:
    if len(name) > _longest("charset") or not is_charset(name):
        raise ValueError("The charset is not a known one.")
    return name


def _longest(field: str) -> int:
    return int(getattr(Station._meta.get_field(field), "max_length", 0))


class Listing(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    url: Annotated[str, AfterValidator(_stream_url)]
    external_id: str = ""
    name: str = ""
    homepage: str = ""
    country: str = ""
    language: str = ""
    genre: str = ""
    codec: str = ""
    bitrate: Annotated[int | None, BeforeValidator(_bitrate)] = None
    order: Annotated[Order | None, BeforeValidator(_order)] = None
    charset: Annotated[str, AfterValidator(_charset)] = ""
    ignore: str = ""

    @field_validator("external_id", "name", "homepage", "country", "language", "genre", "codec", "ignore")
    @classmethod
    def _tidy(cls, text: str, info: ValidationInfo) -> str:
        text = _CONTROLS.sub("", text)
        if info.field_name != "ignore":
            text = " ".join(text.split())
        return text[: _longest(info.field_name or "")].strip()

    @field_validator("language", "genre", mode="before")
    @classmethod
    def _join(cls, value: object) -> object:
        return ",".join(map(str, value)) if isinstance(value, list) else value

    def given(self) -> dict[str, Any]:
        """What the list leaves empty does not erase what is known."""
        return {field: value for field, value in self if value}
