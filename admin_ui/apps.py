from django.apps import AppConfig, apps
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate


class ConsoleConfig(AppConfig):
    name = "admin_ui"
    verbose_name = "Console"
    default = True

    def ready(self) -> None:
        from admin_ui.groups import create_groups

        # Permissions are made app by app, so this waits for the last whose permissions the groups hold.
        post_migrate.connect(create_groups, sender=apps.get_app_config("admin"))


class AdminConfig(admin_apps.SimpleAdminConfig):
    """Makes `admin.site` the console. The URLs load its pages, so only the web process does."""

    default_site = "admin_ui.site.Console"
    default = False
