"""API keys."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.views import Done, Pager, action, as_number, given, page, render
from bridgebeats.web import keys
from bridgebeats.web.models import SCOPES, ApiKey


@page("web.view_apikey")
def index(request: HttpRequest) -> HttpResponse:
    return render(
        request, "keys", "API keys", page=Pager(request, ApiKey.objects.order_by("-id")), scopes=SCOPES
    )


@action("web.add_apikey")
def create(request: HttpRequest) -> Done:
    """The key is only in this one response: a message would pass through a cookie or the session."""
    limit = given(request, "rate_limit")
    key, secret = keys.create(
        given(request, "name"), request.POST.getlist("scope"), as_number(limit) if limit else None
    )
    shown = render(request, "new_key", f"API key {key.name}", secret=secret)
    return Done(str(key), f"Created a key with the scopes {', '.join(key.scopes)}.", shown)


@action("web.change_apikey")
def revoke(request: HttpRequest, id: int) -> Done:
    key = get_object_or_404(ApiKey, id=id)
    if not keys.revoke(ApiKey.objects.filter(id=id)):
        raise ValueError("That key has been revoked already.")
    return Done(str(key), f"Revoked the key {key.name}.")
