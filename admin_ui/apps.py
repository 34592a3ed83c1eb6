from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class ConsoleConfig(AppConfig):
    name = "admin_ui"
    verbose_name = "Console"
    default = True


class AdminConfig(admin_apps.SimpleAdminConfig):
    """Makes `admin.site` the console. The URLs load its pages, so only the web process does."""

    default_site = "admin_ui.site.Console"
    default = False
