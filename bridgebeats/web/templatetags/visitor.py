"""What the frame of every page offers to its visitor."""

from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import get_token

from bridgebeats.web.access import KEY_COOKIE

register = template.Library()

MENU = (("Home", "/", None), ("Radio", "/radio/", "radio"), ("Trending", "/trending/", "lookup"))


@dataclass(frozen=True)
class Visitor:
    """Judged by cookies alone, since an error page must be made without the database. It grants nothing."""

    request: HttpRequest

    @property
    def has_account(self) -> bool:
        return settings.SESSION_COOKIE_NAME in self.request.COOKIES

    @property
    def is_known(self) -> bool:
        return self.has_account or KEY_COOKIE in self.request.COOKIES or "key" in dict(self._query)

    @property
    def menu(self) -> list[tuple[str, str, bool]]:
        """Each entry's label and address, and whether this page is under it."""
        section = self.request.path.lstrip("/").partition("/")[0]
        return [
            (label, address, address.strip("/") == section)
            for label, address, scope in MENU
            if self.is_known or scope is None or scope in settings.PUBLIC_SCOPES
        ]

    @property
    def sign_in_url(self) -> str:
        """It leads back to this page."""
        query = urlencode([pair for pair in self._query if pair[0] != "key"])
        here = f"{self.request.path}?{query}" if query else self.request.path
        return f"/admin/login/?{urlencode({'next': here}, safe='/')}"

    @property
    def csrf_token(self) -> str:
        return get_token(self.request)

    @property
    def _query(self) -> list[tuple[str, str]]:
        """Reading `request.GET` may be the very error that the page is about."""
        return parse_qsl(self.request.META.get("QUERY_STRING", ""))


@register.simple_tag
def visitor_of(request: HttpRequest) -> Visitor:
    return Visitor(request)
