"""Lists that stay quick however many rows their table has."""

from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Model
from django.http import HttpRequest
from django.utils.functional import cached_property

from bridgebeats.monitoring.status import MOST_COUNTED, count_some


class BoundedPaginator(Paginator):  # type: ignore[type-arg]
    """Stops counting at `MOST_COUNTED`. Filters and search reach the rest."""

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return count_some(rows)

    @property
    def stopped_counting(self) -> bool:
        return self.count == MOST_COUNTED


class LargeList(admin.ModelAdmin):  # type: ignore[type-arg]
    """Give it an `ordering` and filters that an index serves."""

    paginator = BoundedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()
    list_per_page = 50


class ReadOnlyList(LargeList):
    """Rows that the service writes. People only look, or act through buttons."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
