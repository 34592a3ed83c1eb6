"""Django's settings. `settings.environment` lists what an operator can set."""

from importlib.util import find_spec
from pathlib import Path

from settings.dramatiq import *
from settings.security import *
from settings.stores import *
from settings.stores import given

PORT = given.port
COUNTRY = given.bridgebeats_country
ALLOWED_NETWORKS = given.bridgebeats_allowed_networks
BASE_URL = given.bridgebeats_base_url.rstrip("/")  # empty: use the request's own address
JETSTREAM_URLS = given.jetstream_url
BLUESKY_API_URL = given.bluesky_api_url

_tokens = {"discord": given.discord_bot_token, "telegram": given.telegram_bot_token}
BOT_TOKENS = {platform: token for platform, token in _tokens.items() if token}
DISCORD_API_URL = given.discord_api_url
DISCORD_ALLOWED_CHATS = given.discord_allowed_chats
TELEGRAM_API_URL = given.telegram_api_url
TELEGRAM_ALLOWED_CHATS = given.telegram_allowed_chats

DEBUG = False
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "settings.urls"

INSTALLED_APPS = [
    "django_dramatiq",  # first: it makes the broker on which actors are declared
    "bridgebeats",
    "bridgebeats.runtime",
    "bridgebeats.lookups",
    "bridgebeats.jobs",
    "bridgebeats.genres",
    "bridgebeats.firehose",
    "bridgebeats.radio",
    "bridgebeats.web",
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
    "bridgebeats.web.middleware.CspAndCors",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "bridgebeats.web.middleware.SignInThrottle",
    "bridgebeats.web.pages.visitors.RememberKey",
    "bridgebeats.web.middleware.ErrorResponses",
]
# The same for `web.urls.EVENT_LOOP_ROUTES`, less those of static files and of the console alone.
# Their `process_*` hooks are called on the event loop, so they must not block on those routes.
EVENT_LOOP_MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "bridgebeats.web.middleware.CspAndCors",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "bridgebeats.web.pages.visitors.RememberKey",
    "bridgebeats.web.middleware.ErrorResponses",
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
# The API's docs need django-ninja's files. As an installed app it would be imported by every process.
STATICFILES_DIRS = (
    [Path(spec.origin).with_name("static")] if (spec := find_spec("ninja")) and spec.origin else []
)
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "bridgebeats.monitoring.logs.PlainFormatter"},
        "json": {"()": "bridgebeats.monitoring.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": given.bridgebeats_log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Libraries stay at WARNING: below it they log addresses, and those can hold keys.
        "bridgebeats": {"level": given.bridgebeats_log_level},
        "actors": {"level": given.bridgebeats_log_level},
        "django": {"handlers": [], "level": "WARNING"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # the caller is told
        "django.request": {"level": "ERROR"},
    },
}
