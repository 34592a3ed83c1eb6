"""Stations with their health and settings, and what they have played."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from admin_ui.lists import LargeList, ReadOnlyList
from bridgebeats.db import writing
from bridgebeats.lookups import page_path
from bridgebeats.music.inputs import tidy
from bridgebeats.radio import edits, reads
from bridgebeats.radio.importing import with_address
from bridgebeats.radio.models import NowPlaying, Play, Station, milliseconds

Status = NowPlaying.Status

MOST_SEARCHED = 200_000  # plays; no index serves a search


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


class StationForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any]:
        """A directory may list one stream under two ids, so an id of its own allows a second station."""
        super().clean()
        values = self.cleaned_data
        if "url" in self.changed_data and values.get("url") and not values.get("external_id"):
            other = with_address(values["url"])
            if other and other.id != self.instance.id:
                self.add_error("url", f"“{other}” already has this address.")
        return values


@admin.register(Station)
class Stations(LargeList):
    form = StationForm
    list_display = ["name", "on_air", "health", "last_probe", "enabled"]
    list_filter = [Health, "enabled"]
    list_select_related = ["now_playing"]
    search_fields = ["name"]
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

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if search := tidy(search_term):
            queryset = queryset.filter(reads.matching(search) | Q(url__icontains=search))
        return queryset, False

    def view_on_site(self, station: Station) -> str:
        return f"/radio/{station.id}/" if station.enabled else ""

    def on_air(self, station: Station) -> str | None:
        if state := _state_of(station):
            is_stale = milliseconds(timezone.now()) >= reads.current_timing().stale_at(state)
            return Status.UNKNOWN.label if is_stale else str(state)
        return None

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

    def delete_model(self, request: HttpRequest, obj: Station) -> None:
        self.delete_queryset(request, Station.objects.filter(id=obj.id))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Station]) -> None:
        with writing():
            queryset.delete()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every play, and refuse because nobody may delete a play by itself."""
        counts = {"stations": len(objs), "plays": Play.objects.filter(station__in=objs).count()}
        return [str(station) for station in objs], counts, set(), []

    def _switch(self, request: HttpRequest, stations: QuerySet[Station], *, enabled: bool) -> None:
        done = "enabled" if enabled else "disabled"
        with writing():
            chosen = list(stations)
            stations.update(enabled=enabled, edited_at=timezone.now())
            LogEntry.objects.log_actions(request.user.pk or 0, chosen, CHANGE, f"{done.capitalize()}.")
            edits.announce({station.id: enabled for station in chosen})
        self.message_user(request, f"Stations {done}: {len(chosen):,}.")


@admin.register(Play)
class Plays(ReadOnlyList):
    list_display = fields = ("started_at", "station", "artist", "title", "seconds", "raw", "links")
    list_select_related = ()
    ordering = ["-id"]
    search_fields = ["artist", "title"]
    search_help_text = f"Words of an artist or title, among the last {MOST_SEARCHED:,} plays in this list."

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not (words := tidy(search_term).split()[: reads.MOST_SEARCH_WORDS]):
            return queryset, False
        for too_old in queryset.order_by("-id").values_list("id", flat=True)[MOST_SEARCHED:][:1]:
            queryset = queryset.filter(id__gt=too_old)
        for word in words:  # SQLite ignores case only in ASCII
            for_any_case = Q()
            for spelling in {word.lower(), word.capitalize(), word.upper(), word}:
                for_any_case |= Q(artist__icontains=spelling) | Q(title__icontains=spelling)
            queryset = queryset.filter(for_any_case)
        return queryset, False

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
