"""Who is calling, and whether they may."""

from importlib import import_module

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.utils import check_csrf

from bridgebeats.db import in_thread
from bridgebeats.runtime import tunables
from bridgebeats.web import keys
from bridgebeats.web.errors import ODESLI_PATH, Refusal
from bridgebeats.web.limits import Limit, address_of
from bridgebeats.web.models import ApiKey

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
WHO_ARE_YOU = "Send an API key, as `Authorization: Bearer KEY` or `?key=KEY`, or sign in."


def admit(request: HttpRequest, scope: str, cost: int = 1) -> str:
    """Who is calling: `key:ID`, `staff:ID` or `anonymous:ADDRESS`. Raises `Refusal` if they may not."""
    match credentials_of(request):
        case ApiKey() as key:
            return _admit_key(key, scope, cost)
        case User() as user:
            return _admit_staff(request, user, scope)
    if scope not in settings.PUBLIC_SCOPES or request.method not in SAFE_METHODS:
        raise Refusal(401, WHO_ARE_YOU)
    caller = f"anonymous:{address_of(request)}"
    Limit(caller, tunables.ANONYMOUS_LIMIT.value, what="requests a minute without a key").spend(cost)
    return caller


async def aadmit(request: HttpRequest, scope: str, cost: int = 1) -> str:
    """`admit`, for an async view. A busy key with no limit gets in without leaving the event loop."""
    key = keys.lately_checked(_secret_of(request))
    if key and not key.rate_limit:
        return _admit_key(key, scope, cost)
    return await in_thread(admit, request, scope, cost)


def is_staff(caller: str) -> bool:
    return caller.startswith("staff:")


def credentials_of(request: HttpRequest) -> ApiKey | User | None:
    """A wrong key is refused even where none is needed, so that its holder finds out."""
    if secret := _secret_of(request):
        if not (key := keys.find(secret)):
            raise Refusal(401, "That API key is not known, or has been revoked.")
        return key
    if not (session_key := request.COOKIES.get(settings.SESSION_COOKIE_NAME)):
        return None
    if not hasattr(request, "session"):
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = auth.get_user(request)
    return user if isinstance(user, User) and user.is_staff else None


def _secret_of(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return str(token).strip()
    alias = request.GET.get("api_key", "") if request.path == ODESLI_PATH else ""
    return request.GET.get("key") or alias


def _admit_key(key: ApiKey, scope: str, cost: int) -> str:
    if scope not in key.scopes:
        raise Refusal(403, f"This API key lacks the `{scope}` scope.")
    caller = f"key:{key.pk}"
    if key.rate_limit:
        Limit(caller, key.rate_limit).spend(cost)
    return caller


def _admit_staff(request: HttpRequest, user: User, scope: str) -> str:
    if request.method not in SAFE_METHODS:
        if check_csrf(request):
            raise Refusal(
                403, "The CSRF token is missing or wrong. Send it as X-CSRFToken, or use an API key."
            )
        if not _may_change(user, scope):
            raise Refusal(403, f"Your account may not change {scope}.")
    return f"staff:{user.pk}"


def _may_change(user: User, app: str) -> bool:
    held = (permission.partition(".") for permission in user.get_all_permissions())
    return user.is_superuser or any(of == app and not name.startswith("view_") for of, _, name in held)
