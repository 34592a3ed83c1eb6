"""What an operator says about a match."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.views import Done, Page, action, given, page, render
from bridgebeats.lookups import corrections
from bridgebeats.lookups.models import Item, Listing, Saga
from bridgebeats.music.services import LABELS


@page("lookups.view_listing")
def index(request: HttpRequest) -> HttpResponse:
    pinned = Listing.objects.filter(pinned=True).order_by("-checked_at").prefetch_related("item")
    return render(request, "corrections", "Corrections", page=Page(request, pinned))


@action("lookups.change_listing")
def pin(request: HttpRequest, id: str) -> Done:
    (item, country), address = _music_of(id), given(request, "address")
    provider = corrections.pin(item, country, address)
    return Done(str(item), f"Pinned {address} as the {LABELS[provider]} link in {country}.")


@action("lookups.change_listing")
def mark_absent(request: HttpRequest, id: str) -> Done:
    (item, country), provider = _music_of(id), given(request, "provider")
    corrections.mark_absent(item, provider, country)
    return Done(str(item), f"Marked as not on {LABELS[provider]} in {country}.")


@action("lookups.change_listing")
def withdraw(request: HttpRequest) -> Done:
    listing = Listing.objects.filter(id=given(request, "listing"), pinned=True).select_related("item").first()
    if not listing:
        raise ValueError("That correction has been withdrawn already.")
    corrections.withdraw(listing)
    return Done(
        str(listing.item), f"Withdrew the correction for {LABELS[listing.provider]} in {listing.country}."
    )


def _music_of(saga_id: str) -> tuple[Item, str]:
    saga = get_object_or_404(Saga, id=saga_id)
    if not saga.item:
        raise ValueError("This lookup's music has not been identified, so there is nothing to correct.")
    return saga.item, saga.country
