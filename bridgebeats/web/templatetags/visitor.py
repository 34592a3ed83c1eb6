"""What the frame of every page offers to its visitor."""

from dataclasses import dataclass
from urllib.parse import urlencode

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
        return self.has_account or KEY_COOKIE in self.request.COOKIES or "key" in self.request.GET

    @property
    def menu(self) -> list[tuple[str, str, bool]]:
        """Each entry's label and address, and whether this page is under it."""
        section = self.request.path.split("/")[1]
        return [
            (label, address, address.strip("/") == section)
            for label, address, scope in MENU
            if self.is_known or scope is None or scope in settings.PUBLIC_SCOPES
        ]

    @property
    def sign_in_url(self) -> str:
        """It leads back to this page."""
        query = self.request.GET.copy()
        query.pop("key", None)
        here = f"{self.request.path}?{query.urlencode()}" if query else self.request.path
        return f"/admin/login/?{urlencode({'next': here}, safe='/')}"

    @property
    def csrf_token(self) -> str:
        return get_token(self.request)


@register.simple_tag
def visitor_of(request: HttpRequest) -> Visitor:
    return Visitor(request)
