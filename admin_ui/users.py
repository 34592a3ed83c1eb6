"""Django's page for users, which also says what to do about one who cannot be deleted."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

KEPT_FOR_THE_LOG = (
    'The log entries of {}, which say who did what. To end their access, <a href="{}">open this user</a> and'
    " untick Active. They can be deleted a year after their last action."
)

admin.site.unregister(User)


@admin.register(User)
class Users(UserAdmin):  # type: ignore[type-arg]
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        protected = [
            format_html(KEPT_FOR_THE_LOG, user, reverse("admin:auth_user_change", args=[user.pk]))
            for user in objs
            if LogEntry.objects.filter(user=user).exists()
        ]
        return ([], {}, set(), protected) if protected else super().get_deleted_objects(objs, request)
