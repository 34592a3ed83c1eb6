"""The web process's entry point. Routes, async ones too, are listed in `bridgebeats.web.urls`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
django.setup(set_prefix=False)

from bridgebeats.web.server.front import new_application  # noqa: E402 - it imports models

application = new_application()
