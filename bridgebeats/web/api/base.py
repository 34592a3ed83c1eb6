"""How the API renders responses and errors, and documents itself."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI, Router, Schema
from ninja import errors as ninja_errors
from ninja.errors import ValidationError
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation
from ninja.renderers import BaseRenderer

from bridgebeats import lookups
from bridgebeats.web import access, strangers
from bridgebeats.web.errors import ODESLI_PATH, HttpError, respond
from bridgebeats.web.odesli import description as odesli
from bridgebeats.web.responses import to_json

MOST_PROBLEMS = 5


class Problem(Schema):
    """Every error has this form."""

    detail: str


class Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


class Docs(DocsBase):
    """Swagger UI from our own static files."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "web/docs.html", {"schema_url": self.get_openapi_url(api, kwargs)})


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Adds the Odesli route, and says that every route takes a key."""
        schema = super().get_openapi_schema(**options)
        schema["paths"][ODESLI_PATH] = {"get": odesli.operation()}
        schema["components"]["schemas"] |= odesli.schemas()
        schema["components"]["securitySchemes"] = {"ApiKey": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"ApiKey": []}]
        return schema

    def get_openapi_operation_id(self, operation: Operation) -> str:
        """A generated client's name for a route, such as `jobs_start`, or `lookup` for `lookups_lookup`."""
        module, name = operation.view_func.__module__.rpartition(".")[2], operation.view_func.__name__
        return name if name.startswith(module.removesuffix("s")) else f"{module}_{name}"


def new_router(tag: str, *, scope: str) -> Router:
    """Each of its routes checks the caller before it reads the request."""
    router = Router(tags=[tag])
    router.add_decorator(access.requires(scope), mode="view")
    return router


def new_api() -> NinjaAPI:
    api = Api(
        title="BridgeBeats",
        version="1",
        description="What is this music, and where is it on every service?",
        urls_namespace="api",
        renderer=Renderer(),
        docs=Docs(),
    )
    for kind in (Exception, Http404, ninja_errors.HttpError, ValidationError):
        api.add_exception_handler(kind, _error_response)
    return api


def _error_response(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        error = HttpError(422, " ".join(map(_in_words, error.errors[:MOST_PROBLEMS])))
    elif isinstance(error, ninja_errors.HttpError):
        error = HttpError(error.status_code, error.message)
    elif isinstance(error, lookups.BadRequestError) and access.is_stranger(request):
        error = HttpError(422, strangers.without_settings(str(error)))
    return respond(request, error)


def _in_words(problem: dict[str, Any]) -> str:
    source, *names = problem["loc"]
    if source == "body":  # its first name is the view's own argument
        names = names[1:]
    cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"`{'.'.join(map(str, names)) or source}`: {cause}."
