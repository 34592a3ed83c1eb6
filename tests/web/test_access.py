import http.client
import socket
from ipaddress import ip_network
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import Permission, User

from bridgebeats.runtime import tunables
from bridgebeats.runtime.tunables import overrides
from bridgebeats.supervisor.environment import SetupError
from bridgebeats.web import access, keys, middleware
from bridgebeats.web.errors import HttpError
from bridgebeats.web.limits import address_of
from bridgebeats.web.models import ApiKey
from bridgebeats.web.protocol import LONGEST_HEAD
from settings.environment import Environment
from tests.fixtures.site import serving

ON_LOOP, IN_THREAD = "/api/v1/lookup?q=", "/api/v1/lookups/0?"
LET_IN = [422, 404]
EVERY_KIND_OF_ROUTE = ("/", "/healthz", ON_LOOP, "/v1-alpha.1/links", "/results", "/admin/login/", "/m/0")


def statuses(caller, query="", **options):
    return [caller.get(path + query, **options).status_code for path in (ON_LOOP, IN_THREAD)]


def caller_with(scope, request):
    return access.requires(scope)(access.caller_of)(request)


@pytest.fixture
def two_a_minute(public, transactional_db, redis_client):
    tunables.change({"anonymous_per_minute": "2"})
    yield
    overrides.forget()


def test_a_key_is_taken_from_the_header_or_the_query(site):
    holder, stranger = site.client(["lookup"]), site.anonymous()

    assert statuses(holder) == LET_IN
    assert statuses(stranger, f"&key={holder.secret}") == LET_IN
    assert statuses(stranger, f"&api_key={holder.secret}") == [401, 401]
    assert statuses(stranger, "&key=bb_wrong%00") == [401, 401]
    assert stranger.get(ON_LOOP).headers["WWW-Authenticate"] == "Bearer"
    assert statuses(site.client(["jobs", "radio"])) == [403, 403]

    keys.revoke(ApiKey.objects.filter(pk=holder.key.pk))

    assert statuses(holder) == [401, 401]


def test_every_route_of_the_api_needs_a_key_with_its_scope(site):
    stranger, holder = site.anonymous(), site.client(["metrics"])
    paths = stranger.get("/api/openapi.json").json()["paths"]
    assert len(paths) > 10

    for path, methods in paths.items():
        for method in methods:
            seen = [caller.request(method, path.replace("{id}", "1")) for caller in (stranger, holder)]
            takes_no_key = (method, path) == ("post", "/api/v1/radios/{id}/now-playing")  # but a secret
            assert [response.status_code for response in seen] == [401, 401 if takes_no_key else 403], path


def test_only_active_staff_get_in_by_their_session(site):
    user = User.objects.create(username="viewer", is_staff=True)
    caller = site.staff(user)
    assert statuses(caller) == LET_IN

    for change in ({"is_staff": False}, {"is_staff": True, "is_active": False}):
        User.objects.update(**change)
        assert statuses(caller) == [401, 401]


def test_a_session_changes_nothing_without_a_csrf_token_and_a_permission(site, rf):
    user = User.objects.create(username="viewer", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_apikey"))
    cookies = f"sessionid={site.session_cookie(user)['value']}; csrftoken={'t' * 32}"

    def post(**headers):
        return caller_with("web", rf.post("/", headers={"Cookie": cookies, **headers}))

    with pytest.raises(HttpError, match="may not change"):
        post(X_CSRFToken="t" * 32)
    user.user_permissions.add(Permission.objects.get(codename="add_apikey"))
    with pytest.raises(HttpError, match="CSRF"):
        post()
    assert post(X_CSRFToken="t" * 32) == f"staff:{user.pk}"


def test_a_keys_limit_is_its_own_and_says_when_to_retry(site):
    limited, other = site.client(rate_limit=2), site.client(rate_limit=2)

    assert (statuses(limited), statuses(limited), statuses(other)) == (LET_IN, [429, 429], LET_IN)
    refused = limited.get(ON_LOOP)
    assert 1 <= int(refused.headers["Retry-After"]) <= 60
    assert "2 requests a minute" in refused.json()["detail"]


def test_a_limit_holds_while_redis_is_full(site, redis_client):
    limited = site.client(rate_limit=2)
    redis_client.config_set("maxmemory", 1)
    try:
        assert (statuses(limited), statuses(limited)) == (LET_IN, [429, 429])
    finally:
        redis_client.config_set("maxmemory", 0)


def test_anonymous_callers_get_only_public_scopes_and_only_to_read(two_a_minute, rf):
    here, again, elsewhere = (
        caller_with("lookup", rf.get("/", REMOTE_ADDR=f"127.0.0.{n}")) for n in (1, 1, 2)
    )
    assert here == again != elsewhere
    assert here.startswith("anonymous:")
    assert "127.0" not in here
    for request, scope in [(rf.get("/"), "radio"), (rf.post("/"), "lookup"), (rf.get("/?key=no"), "lookup")]:
        with pytest.raises(HttpError) as refused:
            caller_with(scope, request)
        assert refused.value.status == 401


def test_a_forged_forwarded_for_gains_nothing(two_a_minute, site):
    seen = [statuses(site.anonymous(), headers={"X-Forwarded-For": f"203.0.113.{n}"}) for n in (1, 2)]

    assert seen == [LET_IN, [429, 429]]


def test_behind_a_trusted_proxy_each_address_has_its_own_limit(two_a_minute, settings):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1"), ip_network("10.0.0.0/8")]
    chains = ["203.0.113.1", "203.0.113.2, 10.0.0.5", "198.51.100.9, 203.0.113.1", "10.0.0.7, 203.0.113.2"]

    with serving() as site:
        seen = [statuses(site.anonymous(), headers={"X-Forwarded-For": chain}) for chain in chains]

    assert seen == [LET_IN, LET_IN, [429, 429], [429, 429]]


def test_one_ipv6_subscriber_is_one_address(rf):
    given = ["2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1", "::ffff:203.0.113.1", "junk"]

    assert [address_of(rf.get("/", REMOTE_ADDR=address)) for address in given] == [
        *("2001:db8::/64", "2001:db8::/64", "2001:db8:0:1::/64", "203.0.113.1", "unknown")
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [("TRUSTED_PROXIES", "0.0.0.0/0"), ("TRUSTED_PROXIES", "*"), ("CORS_ORIGINS", "a.example")],
)
def test_an_unsafe_or_useless_setting_is_refused(name, value):
    with pytest.raises(SetupError, match=name):
        Environment.checked({f"BRIDGEBEATS_{name}": value})


def test_failed_sign_ins_are_throttled_and_good_ones_are_not(db, redis_client, client, settings, monkeypatch):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    monkeypatch.setattr(middleware, "SIGN_INS_PER_ADDRESS", 2)
    monkeypatch.setattr(middleware, "SIGN_INS_PER_ACCOUNT", 4)
    User.objects.create_superuser("admin", password="right")

    def sign_in(password, address="203.0.113.1"):
        form = {"username": "admin", "password": password}
        return client.post("/admin/login/", form, REMOTE_ADDR=address).status_code

    assert [sign_in("right") for _ in range(5)] == [302] * 5
    assert [sign_in(password) for password in ("a", "b", "c", "right")] == [200, 200, 429, 429]
    assert sign_in("right", "203.0.113.2") == 302
    assert [sign_in("d", f"198.51.100.{number}") for number in range(3)] == [200, 200, 429]


def test_every_route_has_the_security_headers(site):
    for path in (*EVERY_KIND_OF_ROUTE, "/static/web/site.css", "/api/docs", "/nothing"):
        headers = site.anonymous().get(path).headers

        assert "default-src 'self'" in headers["Content-Security-Policy"], path
        assert (headers["X-Content-Type-Options"], headers["X-Frame-Options"]) == ("nosniff", "DENY")
        assert headers["Referrer-Policy"] == "same-origin"


def test_every_route_refuses_an_unknown_host(site):
    for path in EVERY_KIND_OF_ROUTE:
        response = site.client().get(path, headers={"Host": "elsewhere.example"})

        assert (response.status_code, "ALLOWED_HOSTS" in response.text) == (400, True), path


def test_over_https_plain_requests_are_redirected_but_never_in_a_loop(
    transactional_db, redis_client, settings
):
    settings.SECURE_SSL_REDIRECT, settings.SECURE_HSTS_SECONDS = True, 60
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

    with serving() as site:
        for path in ("/", "/admin/login/"):
            plain = site.anonymous().get(path, headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
            untold = site.anonymous().get(path, allow_redirects=False)

            assert (plain.status_code, plain.headers["Location"][:8]) == (301, "https://")
            assert (untold.status_code, untold.headers["Strict-Transport-Security"]) == (200, "max-age=60")


def test_cors_is_off_until_an_origin_is_named_and_never_covers_sessions(site, settings):
    caller, app = site.anonymous(), {"Origin": "https://app.example"}
    allowed = "Access-Control-Allow-Origin"
    assert allowed not in caller.get(ON_LOOP, headers=app).headers

    settings.CORS_ORIGINS = ["https://app.example"]

    for path in (ON_LOOP, IN_THREAD, "/v1-alpha.1/links"):
        preflight, answer = caller.options(path, headers=app), caller.get(path, headers=app)
        assert (preflight.status_code, answer.headers[allowed]) == (204, "https://app.example")
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        assert "Access-Control-Allow-Credentials" not in answer.headers
        assert allowed not in caller.get(path, headers={"Origin": "https://other.example"}).headers
    assert allowed not in caller.get("/admin/login/", headers=app).headers


def test_only_known_callers_may_send_a_large_body_and_nobody_a_huge_one(site, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20

    def post(caller, kilobytes):
        body = b"x" * 1024 * kilobytes
        return [caller.post(IN_THREAD, data=data).status_code for data in (body, iter([body]))]

    assert post(site.anonymous(), 60) == [405, 405]
    assert post(site.anonymous(), 100) == [401, 401]
    assert post(site.client(), 1000) == [405, 405]
    assert post(site.client(), 1100) == [413, 413]


def test_headers_that_never_end_are_refused(site):
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port), timeout=30) as caller:
        caller.sendall(b"GET / HTTP/1.1\r\nCookie: " + b"x" * LONGEST_HEAD)

        assert caller.recv(12) == b"HTTP/1.1 400"


def test_an_unreadable_content_type_is_ignored(site):
    assert statuses(site.client(), headers={"Content-Type": "a/b; name*=unknown''%41"}) == LET_IN


def test_a_form_sent_in_chunks_arrives_whole(site):
    caller = site.anonymous()
    caller.get("/admin/login/")
    form = [b"csrfmiddlewaretoken=", caller.cookies["csrftoken"].encode(), b"&username=someone"]

    response = caller.post(
        "/admin/login/", data=iter(form), headers={"Content-Type": "application/x-www-form-urlencoded"}
    )

    assert (response.status_code, 'value="someone"' in response.text) == (200, True)


def test_bodies_that_never_arrive_hold_no_thread(site, request):
    for _ in range(30):
        slow = http.client.HTTPConnection(site.url.removeprefix("http://"))
        request.addfinalizer(slow.close)
        slow.request(
            "POST", "/admin/login/", headers={"Content-Length": "100", "Cookie": f"csrftoken={'t' * 32}"}
        )

    assert site.anonymous().get("/admin/login/", timeout=20).status_code == 200
