"""Stations with their health and settings, and what they have played."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import redis
from django.conf import settings
from django.contrib import admin
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from admin_ui.lists import LargeList, ReadOnlyList
from bridgebeats.db import writing
from bridgebeats.lookups import page_path
from bridgebeats.radio import cache
from bridgebeats.radio.models import NowPlaying, Play, Station

Status = NowPlaying.Status


class Health(admin.SimpleListFilter):
    title = parameter_name = "health"
    CHOICES = {
        "working": ("Working", Q(now_playing__failures=0)),
        "failing": ("Failing", Q(now_playing__failures__gt=0)),
        "untitled": ("No usable title", Q(now_playing__status__in=[Status.NO_METADATA, Status.EXPIRED])),
        "new": ("Never probed", Q(now_playing=None)),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in self.CHOICES.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Station]) -> QuerySet[Station]:
        choice = self.CHOICES.get(self.value() or "")
        return queryset.filter(choice[1]) if choice else queryset


@admin.register(Station)
class Stations(LargeList):
    list_display = ["name", "on_air", "health", "last_probe", "enabled"]
    list_filter = [Health, "enabled"]
    list_select_related = ["now_playing"]
    search_fields = ["name", "url", "=external_id"]
    ordering = ["id"]
    actions = ["enable", "disable"]
    readonly_fields = ("on_air", "raw_title", "health", "last_probe", "history")
    fieldsets = [
        (None, {"fields": ["name", "url", "enabled"]}),
        ("Now", {"fields": readonly_fields}),
        ("Reading its titles", {"fields": ["order", "charset", "ignore"]}),
        (
            "From its list",
            {"fields": ["external_id", "homepage", "country", "language", "genre", "codec", "bitrate"]},
        ),
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Station | None = None) -> Any:
        return [fieldset for fieldset in self.fieldsets if obj or fieldset[0] != "Now"]

    def view_on_site(self, station: Station) -> str:
        return f"/radio/{station.id}/" if station.enabled else ""

    def on_air(self, station: Station) -> str | None:
        return str(state) if (state := _state_of(station)) else None

    def raw_title(self, station: Station) -> str | None:
        return state.raw if (state := _state_of(station)) else None

    def health(self, station: Station) -> str:
        if not (state := _state_of(station)):
            return "Never probed"
        if state.failures:
            return f"{state.failures:,} failed in a row: {state.detail or state.status}"
        return f"{state.latency_ms:,} ms, from the {state.source.replace('_', ' ')}"

    def last_probe(self, station: Station) -> str | None:
        if not (state := _state_of(station)):
            return None
        seconds = max(0, (timezone.now() - state.probed_at).total_seconds())
        return f"{seconds:.0f} s ago" if seconds < 120 else f"{timesince(state.probed_at)} ago"

    def history(self, station: Station) -> str:
        plays = reverse("admin:radio_play_changelist")
        return format_html('<a href="{}?station__id__exact={}">Its plays</a>', plays, station.id)

    @admin.action(description="Enable selected stations", permissions=["change"])
    def enable(self, request: HttpRequest, stations: QuerySet[Station]) -> None:
        self._switch(request, stations, enabled=True)

    @admin.action(description="Disable selected stations", permissions=["change"])
    def disable(self, request: HttpRequest, stations: QuerySet[Station]) -> None:
        self._switch(request, stations, enabled=False)

    def save_model(self, request: HttpRequest, obj: Station, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not obj.enabled:
            _uncache([obj])

    def delete_model(self, request: HttpRequest, obj: Station) -> None:
        self.delete_queryset(request, Station.objects.filter(id=obj.id))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Station]) -> None:
        with writing():
            _uncache(queryset)
            queryset.delete()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every play, and refuse because nobody may delete a play by itself."""
        counts = {"stations": len(objs), "plays": Play.objects.filter(station__in=objs).count()}
        return [str(station) for station in objs], counts, set(), []

    def _switch(self, request: HttpRequest, stations: QuerySet[Station], *, enabled: bool) -> None:
        with writing():
            _uncache(() if enabled else stations)
            count = stations.update(enabled=enabled, edited_at=timezone.now())
        self.message_user(request, f"Stations {'enabled' if enabled else 'disabled'}: {count:,}.")


@admin.register(Play)
class Plays(ReadOnlyList):
    list_display = fields = ("started_at", "station", "artist", "title", "raw", "links")
    list_select_related = ()
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Play]:
        # Not joined, or the database might sort every play to show fifty.
        return Play.objects.prefetch_related("station", "song")

    def links(self, play: Play) -> str | None:
        page_id = play.song.page_id
        return (
            format_html('<a href="{}">Share page</a>', page_path(page_id, settings.COUNTRY))
            if page_id
            else None
        )


def _state_of(station: Station) -> NowPlaying | None:
    return getattr(station, "now_playing", None)


def _uncache(stations: Iterable[Station]) -> None:
    """So that a station that is gone stops answering. While Redis is away, nothing is read from it."""
    ids = [station.id for station in stations]

    def forget() -> None:
        with suppress(redis.RedisError):
            cache.forget(ids)

    transaction.on_commit(forget)
