"""What every page and every action of the console has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar

import redis
from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import resolve, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from bridgebeats.db import writing
from bridgebeats.music.inputs import tidy

M = TypeVar("M", bound=Model)
View = Callable[..., HttpResponseBase]

PAGE_SIZE = 50
LAST_PAGE = 100  # further back, a search or a filter is the way
LONGEST_TEXT = 2000


@dataclass(frozen=True)
class Done:
    """What an action did. Without a `response`, the operator goes back to where the button was."""

    subject: str
    message: str
    response: HttpResponse | None = None


def page(permission: str) -> Callable[[View], View]:
    return lambda view: require_safe(_guarded(view, permission))


def action(permission: str) -> Callable[[Callable[..., Done | HttpResponse]], View]:
    """A POST that needs a permission and is logged.

    The view refuses by raising `ValueError` with the reason, or by returning a page that shows it.
    """

    def decorate(act: Callable[..., Done | HttpResponse]) -> View:
        @wraps(act)
        def view(request: HttpRequest, **arguments: object) -> HttpResponse:
            try:
                outcome = act(request, **arguments)
            except ValueError as error:
                messages.error(request, str(error))
            except redis.RedisError:
                messages.error(
                    request, "Redis is away or full, so that may not have taken effect. Try again."
                )
            else:
                if not isinstance(outcome, Done):
                    return outcome
                _log(request, outcome)
                messages.success(request, outcome.message)
                if outcome.response:
                    return outcome.response
            return HttpResponseRedirect(came_from(request))

        return require_POST(_guarded(view, permission))

    return decorate


def is_allowed(request: HttpRequest, url: str) -> bool:
    """Whether the page or action at this address would let the user in."""
    return request.user.has_perm(vars(resolve(url).func)["permission"])


def render(request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
    context = {**admin.site.each_context(request), "title": title, **context}
    return TemplateResponse(request, f"console/{template}.html", context)


def given(request: HttpRequest, name: str) -> str:
    """A field of the form or query, fit for SQL."""
    fields = request.POST if request.method == "POST" else request.GET
    return tidy(fields.get(name, "")[:LONGEST_TEXT])


def came_from(request: HttpRequest) -> str:
    """The page of this site that the form names, or else the front page."""
    url = given(request, "next")
    return url if url_has_allowed_host_and_scheme(url, None) else reverse("admin:index")


def as_number(text: str) -> int:
    """0 for anything that is not a plausible id, page or limit."""
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else 0


class Pager(Generic[M]):
    """The rows that the query asks for, in one query that counts nothing."""

    def __init__(self, request: HttpRequest, rows: QuerySet[M]) -> None:
        self.number = min(as_number(given(request, "page")) or 1, LAST_PAGE)
        start = (self.number - 1) * PAGE_SIZE
        found = list(rows[start : start + PAGE_SIZE + 1])
        self.rows = found[:PAGE_SIZE]
        self.has_more = len(found) > PAGE_SIZE
        self.is_last = self.number == LAST_PAGE


def _guarded(view: View, permission: str) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: object) -> HttpResponseBase:
        if not request.user.has_perm(permission):
            raise PermissionDenied
        return view(request, **arguments)

    vars(guarded)["permission"] = permission
    return guarded


def _log(request: HttpRequest, done: Done) -> None:
    with writing():
        LogEntry.objects.create(
            user_id=request.user.pk or 0,
            action_flag=CHANGE,
            object_repr=tidy(done.subject)[:200],
            change_message=tidy(done.message),
        )
