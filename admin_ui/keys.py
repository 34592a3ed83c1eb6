"""API keys."""

import secrets

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.views import Done, Pager, action, as_number, given, page, render
from bridgebeats.web import keys
from bridgebeats.web.models import SCOPES, ApiKey

MOST_FORMS_REMEMBERED = 20


@page("web.view_apikey")
def index(request: HttpRequest) -> HttpResponse:
    newest = Pager(request, ApiKey.objects.order_by("-id"))
    return render(request, "keys", "API keys", page=newest, scopes=SCOPES, form_id=secrets.token_hex(8))


@action("web.add_apikey")
def create(request: HttpRequest) -> Done:
    """The key is only in this one response: a message would pass through a cookie or the session."""
    name, limit, form_id = (given(request, field) for field in ("name", "rate_limit", "form_id"))
    sent = request.session.get("key_forms", [])
    if [form_id, name] in sent:  # the page that showed the key was reloaded
        raise ValueError(
            "That key exists, and cannot be shown again. If you lost it, revoke it and make another."
        )
    key, secret = keys.create(name, request.POST.getlist("scope"), as_number(limit) if limit else None)
    request.session["key_forms"] = [*sent, [form_id, name]][-MOST_FORMS_REMEMBERED:]
    shown = render(request, "new_key", f"API key {key.name}", secret=secret)
    return Done(str(key), f"Created a key with the scopes {', '.join(key.scopes)}.", shown)


@action("web.change_apikey")
def revoke(request: HttpRequest, id: int) -> Done:
    key = get_object_or_404(ApiKey, id=id)
    if not keys.revoke(ApiKey.objects.filter(id=id)):
        raise ValueError("That key has been revoked already.")
    return Done(str(key), f"Revoked the key {key.name}.")
