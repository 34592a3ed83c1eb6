"""Django's settings. `settings.environment` lists what an operator can set."""

from urllib.parse import urlsplit

from settings.dramatiq import *
from settings.stores import *
from settings.stores import given

PORT = given.port
COUNTRY = given.bridgebeats_country
PUBLIC_SCOPES = given.bridgebeats_public
ALLOWED_NETWORKS = given.bridgebeats_allowed_networks
BASE_URL = given.bridgebeats_base_url.rstrip("/")  # empty: use the request's own address

DEBUG = False
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "settings.urls"

INSTALLED_APPS = [
    "django_dramatiq",  # first: it makes the broker on which actors are declared
    "bridgebeats",
    "bridgebeats.control",
    "bridgebeats.lookups",
    "bridgebeats.jobs",
    "bridgebeats.genres",
    "bridgebeats.radio",
    "actors",
    "admin_ui",
    "admin_ui.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

# Files are served from each app's own folder, so there is nothing to collect.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

_base = urlsplit(BASE_URL)
ALLOWED_HOSTS = [*given.allowed_hosts, "localhost", "127.0.0.1", "[::1]"]
# Behind a proxy that ends TLS, a form comes from https:// although the request arrives over http://.
CSRF_TRUSTED_ORIGINS = [f"https://{host}" for host in given.allowed_hosts if host[0] not in "*."]
if _base.hostname:
    ALLOWED_HOSTS.append(_base.hostname)
    CSRF_TRUSTED_ORIGINS.append(f"{_base.scheme}://{_base.netloc}")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _base.scheme == "https"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Libraries stay at WARNING: below it they log addresses, and those can hold keys.
        "bridgebeats": {"level": given.bridgebeats_log_level},
        "actors": {"level": given.bridgebeats_log_level},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
