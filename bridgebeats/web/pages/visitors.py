"""How someone stays known from page to page, and stops being."""

import re

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.http import require_POST

from bridgebeats.web.access import KEY_COOKIE

PAGES = ("home", "trending", "radio", "station")
_KEY = re.compile(r"bb_[0-9a-f]{48}")


class RememberKey(MiddlewareMixin):
    """A key in a page's address holds until the browser is closed, or its holder signs out."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        route = request.resolver_match
        is_page = route and route.view_name in PAGES and response.status_code == 200
        if is_page and (key := _KEY.fullmatch(request.GET.get("key", ""))):
            secure = settings.SESSION_COOKIE_SECURE
            response.set_cookie(KEY_COOKIE, key[0], secure=secure, httponly=True, samesite="Lax")
        return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    auth.logout(request)
    response = HttpResponseRedirect("/")
    response.delete_cookie(KEY_COOKIE)
    return response
