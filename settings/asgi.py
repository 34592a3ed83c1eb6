"""The web process's entry point. Routes are listed in `bridgebeats.web.urls`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
django.setup(set_prefix=False)

from bridgebeats.web.server import new_application  # noqa: E402 - it imports models

application = new_application()
