from django.contrib import admin
from django.contrib.admin.models import LogEntry

from admin_ui.lists import ReadOnlyList


@admin.register(LogEntry)
class ActionLog(ReadOnlyList):
    list_display = fields = ("action_time", "user", "subject", "what")
    list_display_links = None
    list_select_related = ("user",)
    ordering = ("-id",)

    def subject(self, entry: LogEntry) -> str:
        return entry.object_repr

    @admin.display(description="What was done")
    def what(self, entry: LogEntry) -> str:
        return entry.get_change_message() or entry.get_action_flag_display()
