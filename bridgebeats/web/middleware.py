"""What Django's own middleware leaves out."""

import hashlib
import unicodedata

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

from bridgebeats.web import errors
from bridgebeats.web.limits import Limit, address_of

# Artwork comes from the services' own hosts. Inline styles run nothing, and the API's docs need them.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src * data:; style-src 'self' 'unsafe-inline'; object-src 'none';"
    " base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Last-Event-ID",
    "Access-Control-Max-Age": "86400",
}

SIGN_IN_WINDOW = 300  # seconds
SIGN_INS_PER_ADDRESS = 10
SIGN_INS_PER_ACCOUNT = 100  # higher, so that one address cannot lock an operator out


class CspAndCors(MiddlewareMixin):
    """The content security policy, and CORS for the API. Other sites never get to use a session."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.method == "OPTIONS" and _allowed_origin(request):
            return HttpResponse(status=204, headers=PREFLIGHT)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        if settings.CORS_ORIGINS:
            patch_vary_headers(response, ["Origin"])
        if origin := _allowed_origin(request):
            response["Access-Control-Allow-Origin"] = origin
            response["Access-Control-Expose-Headers"] = "Retry-After, Location"
        return response


class ErrorResponses(MiddlewareMixin):
    """Answers an expected error, or a wrong method, as `errors.respond` does."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = errors.http_error_for(error)
        return errors.respond(request, problem) if problem else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if isinstance(response, HttpResponseNotAllowed):
            problem = errors.HttpError(405, f"This address takes only {response['Allow']}.")
            described = errors.respond(request, problem)
            described["Allow"] = response["Allow"]
            return described
        return response


class SignInThrottle(MiddlewareMixin):
    """Counts each try before its password is checked, so that many at once gain nothing."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        try:
            for limit in _sign_in_limits(request):
                limit.spend()
        except errors.HttpError as problem:
            return errors.respond(request, problem)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if response.status_code == 302:
            for limit in _sign_in_limits(request):
                limit.refund()
        return response


def _allowed_origin(request: HttpRequest) -> str | None:
    origin = request.META.get("HTTP_ORIGIN")
    if not (origin and request.path.startswith(errors.FOR_PROGRAMS)):
        return None
    return next((allowed for allowed in settings.CORS_ORIGINS if allowed in ("*", origin)), None)


def _sign_in_limits(request: HttpRequest) -> list[Limit]:
    if not (
        request.method == "POST" and request.resolver_match and request.resolver_match.url_name == "login"
    ):
        return []
    name = unicodedata.normalize("NFKC", request.POST.get("username", "").strip()[:150])
    account = hashlib.sha256(name.encode(errors="replace")).hexdigest()  # it may be a mistyped password
    what = f"failed sign-ins in {SIGN_IN_WINDOW // 60} minutes"
    return [
        Limit(f"sign-in:{address_of(request)}", SIGN_INS_PER_ADDRESS, SIGN_IN_WINDOW, what),
        Limit(f"sign-in:{account}", SIGN_INS_PER_ACCOUNT, SIGN_IN_WINDOW, what),
    ]
