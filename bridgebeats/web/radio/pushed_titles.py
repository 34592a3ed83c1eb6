"""Reads the request in which a station pushes a title, wherever its playout program puts things."""

from base64 import b64decode
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import orjson
from django.http import HttpRequest

from bridgebeats.radio import backlog, pushing
from bridgebeats.radio.models import Station
from bridgebeats.radio.reads import GREATEST_ID
from bridgebeats.radio.titles.text import decode
from bridgebeats.web.errors import HttpError
from bridgebeats.web.limits import Limit

SECRET_FIELDS = ("secret", "key", "xpwd")
MOST_PER_MINUTE = 120
MOST_FIELDS = 100
WRONG_SECRET = (
    "Send this station's own secret, as `Authorization: Bearer SECRET`, a Basic password or `secret`."
)


def accept(request: HttpRequest, station_id: int) -> None:
    fields = _form(request.META.get("QUERY_STRING", "").encode()) | _body(request)
    station = Station.objects.filter(id=min(station_id, GREATEST_ID)).first()
    if not (station and pushing.is_secret_of(station, _secret_of(request, fields))):
        raise HttpError(401, WRONG_SECRET)
    if not station.enabled:
        raise HttpError(404, "This station is disabled.")
    Limit(f"station:{station.id}", MOST_PER_MINUTE, what="titles a minute").spend()
    try:
        backlog.add(pushing.read_push(station, fields))
    except pushing.NoTitleError as error:
        raise HttpError(422, str(error)) from None


def _body(request: HttpRequest) -> dict[str, Any]:
    """JSON is known by its brace, since many programs cannot set a content type."""
    if request.content_type == "multipart/form-data":
        return {name.lower(): value for name, value in request.POST.items()}
    body = request.body.removeprefix(b"\xef\xbb\xbf").strip()
    if not body.startswith(b"{"):
        return _form(body)
    try:
        return {name.lower(): value for name, value in orjson.loads(body).items()}
    except orjson.JSONDecodeError as error:
        raise HttpError(400, f"The body is not valid JSON: {error}.") from None


def _form(data: bytes) -> dict[str, Any]:
    """Values stay bytes, to be read in the station's own charset."""
    try:
        pairs = parse_qsl(data.decode("latin-1"), True, encoding="latin-1", max_num_fields=MOST_FIELDS)
    except ValueError:
        raise HttpError(400, f"That is over the limit of {MOST_FIELDS} fields.") from None
    return {name.lower(): value.encode("latin-1") for name, value in pairs}


def _secret_of(request: HttpRequest, fields: dict[str, Any]) -> str:
    given = next((fields[name] for name in SECRET_FIELDS if isinstance(fields.get(name), str | bytes)), "")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return decode(given or b64decode(token).partition(b":")[2], "ascii").strip()
    return decode(given or token, "ascii").strip()
