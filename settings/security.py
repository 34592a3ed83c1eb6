"""Who may reach the web process, and how."""

from urllib.parse import urlsplit

from settings.stores import given

PUBLIC_SCOPES = given.bridgebeats_public
TRUSTED_PROXIES = given.bridgebeats_trusted_proxies
CORS_ORIGINS = [origin.rstrip("/") for origin in given.bridgebeats_cors_origins]

DATA_UPLOAD_MAX_MEMORY_SIZE = 201 * 2**20  # of any body, uploads included, and only from a known caller

_base = urlsplit(given.bridgebeats_base_url)
ALLOWED_HOSTS = [*given.allowed_hosts, "localhost", "127.0.0.1", "[::1]"]
# Behind a proxy that ends TLS, a form comes from https:// although the request arrives over http://.
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in given.allowed_hosts if host[0] not in "*."]
if _base.hostname:
    ALLOWED_HOSTS.append(_base.hostname)
    CSRF_TRUSTED_ORIGINS.append(f"{_base.scheme}://{_base.netloc}")

CSRF_FAILURE_VIEW = "bridgebeats.web.errors.csrf_failure"

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _base.scheme == "https"
if SECURE_SSL_REDIRECT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86_400
# These two ask for HSTS on every subdomain and in browsers' built-in lists, which would bind other people's
# sites and can hardly be undone.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
