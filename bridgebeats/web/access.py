"""Who is calling, and whether they may."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from ninja.utils import check_csrf

from bridgebeats.db import DATABASE_OUTAGES, in_thread
from bridgebeats.runtime import tunables
from bridgebeats.web import keys
from bridgebeats.web.errors import ODESLI_PATH, HttpError
from bridgebeats.web.limits import Limit, address_of
from bridgebeats.web.models import ApiKey

View = TypeVar("View", bound=Callable[..., Any])

_CALLER = "bridgebeats.caller"  # in `request.META`, where no header can have this name
KEY_COOKIE = "key"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
CREDENTIALS_NEEDED = "Send an API key, as `Authorization: Bearer KEY` or `?key=KEY`, or sign in."


def requires(scope: str, cost: Callable[[HttpRequest], int] = lambda request: 1) -> Callable[[View], View]:
    """Decorates a view, plain or async, so that only a caller with this scope reaches it.

    `cost` says how many requests this one counts as, against the caller's rate limit.
    """

    def decorate(view: View) -> View:
        def plain(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            request.META[_CALLER] = _authorize(request, scope, cost(request))
            return view(request, *args, **kwargs)

        async def awaited(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            key = keys.lately_checked(_secret_of(request))
            if key and not key.rate_limit:  # nothing to read or count, so no thread is needed
                request.META[_CALLER] = _authorize_key(key, scope, 0)
            else:
                request.META[_CALLER] = await in_thread(_authorize, request, scope, cost(request))
            return await view(request, *args, **kwargs)

        return cast(View, wraps(view)(awaited if iscoroutinefunction(view) else plain))

    return decorate


def caller_of(request: HttpRequest) -> str:
    """Whom `requires` let in: `key:ID`, `staff:ID` or `anonymous:DIGEST`, which hides the address."""
    return cast(str, request.META[_CALLER])


async def is_still_let_in(request: HttpRequest) -> bool:
    """For a response that stays open: whether its key is unrevoked, or its user still signed in."""
    if caller_of(request).startswith("anonymous:") or keys.lately_checked(_secret_of(request)):
        return True
    vars(request).pop("session", None)  # so that it is read again
    try:
        return bool(await in_thread(credentials_of, request))
    except HttpError:
        return False
    except DATABASE_OUTAGES:
        return True


def is_staff(caller: str) -> bool:
    return caller.startswith("staff:")


def is_stranger(request: HttpRequest) -> bool:
    """Whether the caller has shown `requires` neither a key nor an account."""
    return not request.META.get(_CALLER, "").startswith(("key:", "staff:"))


def stranger_at(request: HttpRequest) -> str:
    """The caller that this request's address stands for."""
    digest = salted_hmac(_CALLER, address_of(request), algorithm="sha256").hexdigest()
    return f"anonymous:{digest[:16]}"


def credentials_of(request: HttpRequest) -> ApiKey | User | None:
    """A wrong key is refused even where none is needed, so that its holder finds out."""
    if secret := _secret_of(request):
        if not (key := keys.find(secret)):
            raise HttpError(401, "That API key is not known, or has been revoked.")
        return key
    return _staff_user(request) or _remembered_key(request)


def _remembered_key(request: HttpRequest) -> ApiKey | None:
    """It only reads, since a browser also sends its cookies with other sites' forms."""
    secret = request.COOKIES.get(KEY_COOKIE)
    return keys.find(secret) if secret and request.method in SAFE_METHODS else None


def _staff_user(request: HttpRequest) -> User | None:
    if not (session_key := request.COOKIES.get(settings.SESSION_COOKIE_NAME)):
        return None
    if not hasattr(request, "session"):  # a large body is checked before any middleware runs
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = auth.get_user(request)
    return user if isinstance(user, User) and user.is_staff else None


def _authorize(request: HttpRequest, scope: str, cost: int) -> str:
    match credentials_of(request):
        case ApiKey() as key:
            return _authorize_key(key, scope, cost)
        case User() as user:
            return _authorize_staff(request, user, scope)
    if scope not in settings.PUBLIC_SCOPES or request.method not in SAFE_METHODS:
        raise HttpError(401, CREDENTIALS_NEEDED)
    return let_in_anonymously(request, cost)


def let_in_anonymously(request: HttpRequest, cost: int = 1) -> str:
    caller = stranger_at(request)
    Limit(caller, tunables.ANONYMOUS_LIMIT.value, what="requests a minute without a key").spend(cost)
    return caller


def _secret_of(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return str(token).strip()
    alias = request.GET.get("api_key", "") if request.path == ODESLI_PATH else ""
    return request.GET.get("key") or alias


def _authorize_key(key: ApiKey, scope: str, cost: int) -> str:
    if scope not in key.scopes:
        raise HttpError(403, f"This API key lacks the `{scope}` scope.")
    caller = f"key:{key.pk}"
    if key.rate_limit:
        Limit(caller, key.rate_limit).spend(cost)
    return caller


def _authorize_staff(request: HttpRequest, user: User, scope: str) -> str:
    if request.method not in SAFE_METHODS:
        if check_csrf(request):
            raise HttpError(
                403, "The CSRF token is missing or wrong. Send it as X-CSRFToken, or use an API key."
            )
        if not _may_change(user, scope):
            raise HttpError(403, f"Your account may not change {scope}.")
    return f"staff:{user.pk}"


def _may_change(user: User, app: str) -> bool:
    held = (permission.partition(".") for permission in user.get_all_permissions())
    return user.is_superuser or any(of == app and not name.startswith("view_") for of, _, name in held)
