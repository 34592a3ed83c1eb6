from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse

from admin_ui.views import View, came_from, is_allowed

SECTIONS = {
    "Lookups": "lookups",
    "Dead letters": "dead_letters",
    "Corrections": "corrections",
    "Jobs": "jobs",
    "Settings": "settings",
    "API keys": "keys",
}


class Console(admin.AdminSite):
    """Its pages are imported late, because they may register with the site that is being made here."""

    site_header = site_title = "BridgeBeats"
    enable_nav_sidebar = False

    def get_urls(self) -> list[URLPattern | URLResolver]:
        from admin_ui.routes import ROUTES

        ours = [path(route, self._own_view(view), name=name) for name, (route, view) in ROUTES.items()]
        return [*ours, *super().get_urls()]

    def _own_view(self, view: View) -> View:
        """An action's address is no page, so a sign-in that interrupts one leads back to its form."""
        guarded = self.admin_view(view)

        @wraps(guarded)
        def served(request: HttpRequest, **arguments: object) -> HttpResponseBase:
            if request.method == "POST" and not self.has_permission(request):
                return redirect_to_login(came_from(request), reverse("admin:login"))
            return guarded(request, **arguments)

        return served

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> TemplateResponse:
        from admin_ui.overview import overview

        return overview(request)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        ours = ((label, reverse(f"admin:{name}")) for label, name in SECTIONS.items())
        tabs = [(label, url) for label, url in ours if is_allowed(request, url)]
        models = (model for app in reversed(context["available_apps"]) for model in reversed(app["models"]))
        tabs += [(model["name"], model["admin_url"]) for model in models if model["admin_url"]]
        return context | {"tabs": [(label, url, request.path.startswith(url)) for label, url in tabs]}
