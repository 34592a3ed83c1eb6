"""What an operator says about a match."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.views import Done, Pager, action, as_number, given, page, render
from bridgebeats import lookups
from bridgebeats.lookups import corrections
from bridgebeats.lookups.corrections import Recording
from bridgebeats.lookups.models import Correction, Page, Saga, name_of
from bridgebeats.lookups.pages import recording_on
from bridgebeats.lookups.stored import music_from_json
from bridgebeats.music.services import LABELS


@dataclass(frozen=True, slots=True)
class ServiceRow:
    name: str
    state: str
    reason: str
    link: lookups.LinkResult | None
    correction: Correction | None


def links_table(id: str, result: lookups.Result, recording: Recording | None) -> dict[str, Any]:
    """For `console/links.html`. `id` is that of the lookup or the share page whose links these are."""
    corrected = corrections.applying_to([recording])[0] if recording else {}
    links, standings = result["links"], result["providers"]
    rows = [
        ServiceRow(
            name,
            standings[name]["state"] if name in standings else "found",
            standings[name].get("reason", "") if name in standings else "",
            links.get(name),
            corrected.get(name),
        )
        for name in LABELS
        if name in links or name in standings or name in corrected
    ]
    return {"id": id, "country": result["country"], "rows": rows, "is_known": recording is not None}


@page("lookups.view_correction")
def index(request: HttpRequest) -> HttpResponse:
    newest = Correction.objects.order_by("-made_at").prefetch_related("page")
    return render(request, "corrections", "Corrections", page=Pager(request, newest))


@action("lookups.change_correction")
def pin(request: HttpRequest, id: str) -> Done:
    recording, address = _recording(request, id), given(request, "address")
    service = corrections.pin(recording, address)
    return Done(_name(recording), f"Pinned {address} as the {LABELS[service]} link in {recording.country}.")


@action("lookups.change_correction")
def mark_absent(request: HttpRequest, id: str) -> Done:
    recording, service = _recording(request, id), given(request, "provider")
    corrections.mark_absent(recording, service)
    return Done(_name(recording), f"Marked as not on {LABELS[service]} in {recording.country}.")


@action("lookups.change_correction")
def withdraw(request: HttpRequest) -> Done:
    if not (correction := Correction.objects.filter(id=as_number(given(request, "correction"))).first()):
        raise ValueError("That correction has been withdrawn already.")
    corrections.withdraw(correction)
    service = LABELS[correction.provider]
    return Done(str(correction.page), f"Withdrew the correction for {service} in {correction.country}.")


def _recording(request: HttpRequest, id: str) -> Recording:
    """Of a lookup, or of a share page in the country that the form names."""
    if not (saga := Saga.objects.filter(id=id).first()):
        country = lookups.read_country_or_default(given(request, "country"))
        return recording_on(get_object_or_404(Page, id=id), country)
    if not saga.page_id:
        raise ValueError("This lookup's music has not been identified, so there is nothing to correct.")
    return corrections.recording_of(saga)


def _name(recording: Recording) -> str:
    return name_of(music_from_json(recording.description))
