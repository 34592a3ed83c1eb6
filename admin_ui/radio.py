"""Stations with their health and settings, and what they have played."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from admin_ui.lists import LargeList, ReadOnlyList
from bridgebeats.db import writing
from bridgebeats.lookups import page_path
from bridgebeats.music.inputs import tidy
from bridgebeats.radio import edits, pushing, reads
from bridgebeats.radio.importing import save_stations, with_address
from bridgebeats.radio.lists import ParsedList, read_list
from bridgebeats.radio.models import NowPlaying, Play, Station, Webhook, WebhookDelivery
from bridgebeats.tables import TableError
from bridgebeats.web.errors import HttpError
from bridgebeats.web.radio.reports import download
from bridgebeats.web.responses import origin_of

Status = NowPlaying.Status

DELIVERIES_SHOWN = 10
PROBLEMS_SHOWN = 200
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
    pushes = forms.BooleanField(
        label="Pushes its titles",
        required=False,
        help_text="It is not probed. Saving shows its secret once. For a new one, turn this off and on.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["pushes"] = bool(self.instance.push_digest)

    def clean(self) -> dict[str, Any]:
        """A directory may list one stream under two ids, so an id of its own allows a second station."""
        super().clean()
        values = self.cleaned_data
        if not (values.get("url") or values.get("pushes") or "url" in self.errors):
            self.add_error("url", "Give an address, or say that it pushes its titles.")
        if "url" in self.changed_data and values.get("url") and not values.get("external_id"):
            other = with_address(values["url"])
            if other and other.id != self.instance.id:
                self.add_error("url", f"“{other}” already has this address.")
        return values


class ImportForm(forms.Form):
    file = forms.FileField(label="Station list", help_text="JSON, CSV, a workbook, M3U or PLS.")


class ReportForm(forms.Form):
    first = forms.DateField(label="From", widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(label="To", widget=forms.DateInput({"type": "date"}))
    format = forms.ChoiceField(choices=[("csv", "CSV"), ("xlsx", "Excel workbook")])


class Webhooks(admin.StackedInline):  # type: ignore[type-arg]
    """Whoever may change a station may manage these. Nobody else sees their addresses or secrets."""

    model = Webhook
    extra = 0
    fields = ["url", "enabled", "signing_secret", "last_deliveries"]
    readonly_fields = ["signing_secret", "last_deliveries"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("radio.change_station")

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def signing_secret(self, hook: Webhook) -> str:
        return hook.secret if hook.pk else "Made on saving"

    def last_deliveries(self, hook: Webhook) -> str:
        sent = WebhookDelivery.objects.filter(webhook_id=hook.pk or 0).exclude(status="awaiting_links")
        context = {"deliveries": sent.order_by("-created_at", "event")[:DELIVERIES_SHOWN]}
        return render_to_string("console/webhook_deliveries.html", context)


@admin.register(Station)
class Stations(LargeList):
    form = StationForm
    inlines = [Webhooks]
    change_list_template = "console/stations.html"
    list_display = ["name", "on_air", "health", "last_probe", "enabled"]
    list_filter = [Health, "enabled"]
    list_select_related = ["now_playing"]
    search_fields = ["name"]
    ordering = ["id"]
    actions = ["enable", "disable"]
    readonly_fields = ("on_air", "raw_title", "health", "last_probe", "history", "widget_code")
    fieldsets = [
        (None, {"fields": ["name", "url", "enabled"]}),
        ("Now", {"fields": readonly_fields[:-1]}),
        ("For its own use", {"fields": ["time_zone", "pushes", "widget", "widget_code"]}),
        ("Reading its titles", {"fields": ["order", "charset", "ignore"]}),
        (
            "From its list",
            {"fields": ["external_id", "homepage", "country", "language", "genre", "codec", "bitrate"]},
        ),
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Station | None = None) -> Any:
        shown: Any = [fieldset for fieldset in self.fieldsets if obj or fieldset[0] != "Now"]
        if obj and not self.has_change_permission(request, obj):  # a field of the form alone cannot be viewed
            return [(name, {"fields": [it for it in of["fields"] if it != "pushes"]}) for name, of in shown]
        return shown

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if station := super().get_object(request, object_id, from_field):
            station.origin = origin_of(request)  # Django gives a read-only field no request
        return station

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("import/", guarded(self.import_view), name="import_stations"),
            path("<int:id>/report/", guarded(self.report_view), name="play_report"),
            *super().get_urls(),
        ]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            raise PermissionDenied
        form, problems = ImportForm(request.POST or None, request.FILES or None), []
        if form.is_valid():
            try:
                found = read_list(form.cleaned_data["file"].file)
            except TableError as error:
                form.add_error("file", f"It cannot be imported: {error}.")
            else:
                problems = found.problems
                if found.stations:
                    self._import(request, found)
                else:
                    form.add_error(
                        "file", 'It has no station with a stream address. In CSV, call its column "url".'
                    )
        context = {"problems": problems[:PROBLEMS_SHOWN], "more": max(0, len(problems) - PROBLEMS_SHOWN)}
        return self._form_page(request, "Import stations", form, "post", "Import", context)

    def report_view(self, request: HttpRequest, id: int) -> HttpResponseBase:
        if not request.user.has_perm("radio.view_play"):
            raise PermissionDenied
        station, form = get_object_or_404(Station, id=id), ReportForm(request.GET or None)
        if form.is_valid():
            try:
                return download(station, **form.cleaned_data)
            except HttpError as error:
                form.add_error("last", str(error))
        return self._form_page(
            request, f"Play report for {station}, in {station.time_zone}", form, "get", "Download", {}
        )

    def save_model(self, request: HttpRequest, obj: Station, form: Any, change: bool) -> None:
        if not form.cleaned_data["pushes"]:
            obj.push_digest = ""
        super().save_model(request, obj, form, change)
        if form.cleaned_data["pushes"] and not obj.push_digest:
            vars(request)["push_secret"] = pushing.new_secret(obj)

    def response_add(self, request: HttpRequest, obj: Station, post_url_continue: Any = None) -> HttpResponse:
        return self._secret_page(request, obj) or super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Station) -> HttpResponse:
        return self._secret_page(request, obj) or super().response_change(request, obj)

    def widget_code(self, station: Any) -> str:
        if not (station.pk and station.widget and hasattr(station, "origin")):
            return "Turn the widget on and save, to get the line to paste."
        address = station.origin + reverse("widget", args=[station.id])
        code = (
            f'<iframe src="{address}" title="Now playing" height="140" style="width:100%;border:0"></iframe>'
        )
        return format_html("<code>{}</code>", code)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if search := tidy(search_term):
            queryset = queryset.filter(reads.matching(search) | Q(url__icontains=search))
        return queryset, False

    def view_on_site(self, station: Station) -> str:
        return f"/radio/{station.id}/" if station.enabled else ""

    def on_air(self, station: Station) -> str:
        return reads.in_words(station)

    def raw_title(self, station: Station) -> str | None:
        return state.raw if (state := _state_of(station)) else None

    def health(self, station: Station) -> str:
        if not (state := _state_of(station)):
            return "Never probed"
        if state.failures:
            return f"{state.failures:,} failed in a row: {state.detail or state.status}"
        if state.source == "push":
            return "Pushed by the station"
        return f"{state.latency_ms:,} ms, from the {state.source.replace('_', ' ')}"

    def last_probe(self, station: Station) -> str | None:
        if not (state := _state_of(station)):
            return None
        seconds = max(0, (timezone.now() - state.probed_at).total_seconds())
        return f"{seconds:.0f} s ago" if seconds < 120 else f"{timesince(state.probed_at)} ago"

    def history(self, station: Station) -> str:
        plays = reverse("admin:radio_play_changelist")
        links = '<a href="{}?station__id__exact={}">Its plays</a> · <a href="{}">Play report</a>'
        return format_html(links, plays, station.id, reverse("admin:play_report", args=[station.id]))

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

    def _import(self, request: HttpRequest, found: ParsedList) -> None:
        summary = save_stations(found.stations).summary(len(found.problems))
        with writing():
            LogEntry.objects.create(
                user_id=request.user.pk or 0,
                action_flag=CHANGE,
                object_repr="A station list",
                change_message=summary,
            )
        self.message_user(request, summary)

    def _form_page(
        self,
        request: HttpRequest,
        title: str,
        form: forms.Form,
        method: str,
        button: str,
        more: dict[str, Any],
    ) -> HttpResponse:
        context = {"title": title, "form": form, "method": method, "button": button, **more}
        return render(request, "console/station_form.html", self.admin_site.each_context(request) | context)

    def _secret_page(self, request: HttpRequest, station: Station) -> HttpResponse | None:
        if not (secret := vars(request).get("push_secret")):
            return None
        address = f"{origin_of(request)}/api/v1/radios/{station.id}/now-playing"
        context = {
            "title": f"The secret of {station}",
            "station": station,
            "secret": secret,
            "address": address,
        }
        return render(request, "console/station_secret.html", self.admin_site.each_context(request) | context)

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
