"""Whatever goes wrong, told to a program as JSON and to a person as a page."""

import logging
import sys
from http import HTTPStatus
from math import ceil

import redis
from django.core.exceptions import (
    BadRequest,
    DisallowedHost,
    PermissionDenied,
    RequestDataTooBig,
    SuspiciousOperation,
)
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string

from bridgebeats import lookups
from bridgebeats.db import DATABASE_OUTAGES

logger = logging.getLogger(__name__)

ODESLI_PATH = "/v1-alpha.1/links"
FOR_PROGRAMS = ("/api/", "/v1-alpha.1/", "/healthz", "/metrics", "/oembed")
OUTAGE_RETRY = 5  # seconds

_HEADINGS = {
    401: "Sign in to continue",
    403: "That is not allowed",
    404: "Nothing here",
    429: "A little too fast",
    500: "Something went wrong",
    503: "Back in a moment",
}


class HttpError(Exception):
    """`detail` names the cause, in words for the caller. `code` is Odesli's name for it."""

    def __init__(self, status: int, detail: str, *, retry_after: float | None = None, code: str = "") -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.retry_after = None if retry_after is None else max(1, ceil(retry_after))
        self.code = code or HTTPStatus(status).name.lower()

    @property
    def for_people(self) -> str:
        """With the wait that a program reads from a header."""
        if self.status != 429:
            return self.detail
        return f"{self.detail} Try again in {self.retry_after} second{pluralize(self.retry_after)}."


def http_error_for(error: BaseException | None) -> HttpError | None:
    """None for a fault of our own."""
    match error:
        case HttpError():
            return error
        case lookups.BadRequestError():
            return HttpError(422, str(error))
        case lookups.TooManyLookupsError():
            return HttpError(429, str(error), retry_after=error.retry_after)
        case Http404():
            return HttpError(404, "There is nothing at this address.")
        case PermissionDenied():
            return HttpError(403, "Your account may not do that.")
        case DisallowedHost():
            return HttpError(400, "This host name is not in ALLOWED_HOSTS.")
        case RequestDataTooBig():
            return HttpError(413, "The request's body is too large.")
        case SuspiciousOperation() | BadRequest() | MultiPartParserError():
            return HttpError(400, "The request is malformed, or has too many fields.")
    if cause := outage_of(error):
        logger.warning("%s %s", cause, error)
        return HttpError(503, f"{cause} Try again shortly.", retry_after=OUTAGE_RETRY)
    return None


def outage_of(error: BaseException | None) -> str | None:
    """The library's own words stay out of it, since they hold addresses."""
    match error:
        case lookups.QueueFullError() | redis.OutOfMemoryError():
            return "Redis is out of memory, so no new work can be queued."
        case redis.ResponseError() if "MISCONF" in str(error):
            return "Redis cannot write to its disk, which may be full."
        case redis.ConnectionError() | redis.TimeoutError() | redis.ReadOnlyError():
            return "Redis cannot be reached."
        case _ if isinstance(error, DATABASE_OUTAGES):
            return "The database is away, busy or full."
    return None


def explain(request: HttpRequest, error: BaseException) -> HttpError:
    if problem := http_error_for(error):
        return problem
    logger.error("Internal Server Error: %r", request.path, exc_info=error)
    return _OUR_FAULT


def respond(request: HttpRequest, error: BaseException) -> HttpResponse:
    problem = explain(request, error)
    response = _json(request, problem) if request.path.startswith(FOR_PROGRAMS) else _page(request, problem)
    response.status_code = problem.status
    response["Cache-Control"] = "no-store"
    if problem.retry_after:
        response["Retry-After"] = problem.retry_after
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def client_error(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django has logged the error already."""
    return respond(request, http_error_for(sys.exception()) or _OUR_FAULT)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return respond(
        request, HttpError(403, f"The form could not be verified: {reason} Reload it and try again.")
    )


_OUR_FAULT = HttpError(500, "The fault is ours, and it has been logged.")


def _json(request: HttpRequest, problem: HttpError) -> HttpResponse:
    odesli = {"statusCode": problem.status, "code": problem.code} if request.path == ODESLI_PATH else {}
    return JsonResponse({**odesli, "detail": problem.detail})


def _page(request: HttpRequest, problem: HttpError) -> HttpResponse:
    """Made without the context processors, which may need the store that has just failed."""
    heading = _HEADINGS.get(problem.status, "That did not work")
    context = {"request": request, "problem": problem, "heading": heading}
    return HttpResponse(render_to_string("web/error.html", context))
