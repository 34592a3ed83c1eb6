"""How the API renders, refuses and documents itself."""

from typing import Any

import orjson
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI, Schema
from ninja.errors import HttpError, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.renderers import BaseRenderer
from ninja.responses import NinjaJSONEncoder

from bridgebeats.web.errors import Refusal, respond

MOST_PROBLEMS = 5


class Problem(Schema):
    """Every error has this form."""

    detail: str


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return _dumps(data)


class Docs(DocsBase):
    """Swagger UI from our own static files."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "web/docs.html", {"schema_url": self.get_openapi_url(api, kwargs)})


def new_api() -> NinjaAPI:
    api = NinjaAPI(
        title="BridgeBeats",
        version="1",
        description="What is this music, and where is it on every service?",
        urls_namespace="api",
        renderer=Renderer(),
        docs=Docs(),
    )
    for kind in (Exception, Http404, HttpError, ValidationError):
        api.add_exception_handler(kind, _refuse)
    return api


def json_response(data: object, status: int = 200) -> HttpResponse:
    """For data that is already in its documented form, and need not be checked again."""
    return HttpResponse(_dumps(data), "application/json", status)


def _dumps(data: object) -> bytes:
    return orjson.dumps(data, NinjaJSONEncoder().default, orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS)


def _refuse(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        error = Refusal(422, " ".join(map(_in_words, error.errors[:MOST_PROBLEMS])))
    elif isinstance(error, HttpError):
        error = Refusal(error.status_code, error.message)
    return respond(request, error)


def _in_words(problem: dict[str, Any]) -> str:
    source, *names = problem["loc"]
    if source == "body":  # its first name is the view's own argument
        names = names[1:]
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"`{'.'.join(map(str, names)) or source}`: {cause}."
