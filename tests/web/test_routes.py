"""The routes that run on the event loop are served as the others are. This module is also a URLconf."""

from inspect import iscoroutinefunction

import pytest
from django.conf import settings
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.urls import URLResolver, get_resolver, path
from django.utils.deprecation import MiddlewareMixin
from django.utils.module_loading import import_string

from bridgebeats.web import server
from bridgebeats.web.urls import EVENT_LOOP_ROUTES
from tests.fixtures.site import serving

FOR_OTHER_ROUTES = {
    "whitenoise.middleware.WhiteNoiseMiddleware",  # static files
    "django.contrib.messages.middleware.MessageMiddleware",  # the console's notices
    "bridgebeats.web.middleware.SignInThrottle",  # the console's sign-in
}
HOOKS_THAT_ARE_CALLED = {"process_request", "process_view", "process_exception", "process_response"}


async def visit(request):
    visits = await request.session.aget("visits", 0) + 1
    await request.session.aset("visits", visits)
    user = await request.auser()
    response = HttpResponse(f"{type(request).__name__} {user} {visits} {get_token(request)}")
    response.set_cookie("one", "1")
    response.set_cookie("two", "a b; c", max_age=60)
    return response


def marking(get_response):
    def middleware(request):
        response = get_response(request)
        response["X-Marked"] = "yes"
        return response

    return middleware


urlpatterns = [path("listed", visit, name="listed"), path("unlisted", visit, name="unlisted")]


@pytest.fixture
def site(transactional_db, redis_client, settings, monkeypatch):
    settings.ROOT_URLCONF = __name__
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.marking"]
    monkeypatch.setattr(server, "EVENT_LOOP_ROUTES", {"listed"})
    with serving() as site:
        yield site


def async_views(resolver, namespace=""):
    for route in resolver.url_patterns:
        if isinstance(route, URLResolver):
            yield from async_views(route, f"{namespace}{route.namespace}:" if route.namespace else namespace)
        elif iscoroutinefunction(route.callback):
            yield f"{namespace}{route.name}"


def test_the_event_loop_has_the_same_middleware_in_the_same_order():
    shared = [name for name in settings.MIDDLEWARE if name not in FOR_OTHER_ROUTES]

    assert shared == settings.EVENT_LOOP_MIDDLEWARE


@pytest.mark.parametrize("name", settings.EVENT_LOOP_MIDDLEWARE)
def test_middleware_on_the_event_loop_does_all_its_work_in_hooks(name):
    middleware = import_string(name)

    assert middleware.__call__ is MiddlewareMixin.__call__
    assert {name for name in dir(middleware) if name.startswith("process_")} <= HOOKS_THAT_ARE_CALLED


def test_the_list_names_all_our_async_views_and_nothing_else():
    assert sorted(async_views(get_resolver())) == sorted(EVENT_LOOP_ROUTES)


def test_an_async_view_that_is_not_listed_is_served_by_django_with_all_its_middleware(site):
    listed, unlisted = (site.anonymous().get(path) for path in ("/listed", "/unlisted"))

    assert unlisted.headers.pop("X-Marked") == "yes"
    for response in (listed, unlisted):
        del response.headers["Date"], response.headers["Set-Cookie"]
    assert listed.headers == unlisted.headers


@pytest.mark.parametrize("path", ["/listed", "/unlisted"])
def test_cookies_sessions_and_users_work_in_an_async_view(site, path):
    caller = site.anonymous()

    first, second = caller.get(path), caller.get(path)

    assert set(first.cookies.keys()) == {"one", "two", "sessionid", "csrftoken"}
    assert second.text.split()[1:3] == ["AnonymousUser", "2"]
    assert site.staff().get(path).text.split()[1] == "operator"


@pytest.mark.parametrize("path", ["/listed", "/unlisted"])
def test_a_form_sent_to_an_async_view_needs_its_csrf_token(site, path):
    caller = site.anonymous()
    token = caller.get(path).text.split()[-1]

    assert caller.post(path).status_code == 403
    assert caller.post(path, data={"csrfmiddlewaretoken": token}).status_code == 200
