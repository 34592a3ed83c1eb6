"""Django imports this module to fill the console. Each page registers itself with `admin.site`."""

from django.contrib import admin
from django_dramatiq.models import Task

from admin_ui import action_log, radio, users  # noqa: F401

admin.site.unregister(Task)  # the broker stores no results
