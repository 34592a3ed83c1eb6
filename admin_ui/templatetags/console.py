from datetime import datetime
from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html

from admin_ui.lookups import asked_for, provider_states, title_of
from admin_ui.views import is_allowed
from bridgebeats.monitoring import words
from bridgebeats.music.services import LABELS
from bridgebeats.runtime import providers

register = template.Library()

_MATCHED_BY = {
    "source": "The link given",
    "row": "The row’s link",
    "isrc": "ISRC",
    "upc": "Barcode",
    "search": "Name",
    "manual": "An operator",
}

register.filter("span", words.span)
register.filter("amount", words.amount)
register.filter("title_of", title_of)
register.filter("asked_for", asked_for)
register.filter("provider_states", provider_states)


@register.filter
def when(moment: datetime | float) -> str:
    """How long ago or from now, with the exact time for whoever points at it."""
    unix = moment.timestamp() if isinstance(moment, datetime) else moment
    exact = words.iso(unix)
    return format_html('<time datetime="{}" title="{}">{}</time>', exact, exact, words.from_now(unix))


@register.filter
def service(name: str) -> str:
    provider = providers.with_queues().get(name)
    return LABELS.get(name) or (provider.label if provider else name)


@register.filter
def matched_by(how: str) -> str:
    return _MATCHED_BY.get(how) or service(how)


@register.filter
def pill(state: str, label: str = "") -> str:
    return format_html('<span class="pill {}">{}</span>', state, label or state.replace("_", " "))


@register.filter
def outside_link(url: str | None, text: str = "") -> str:
    """Addresses come from providers, so only a web address becomes a link."""
    if not (url and url.startswith(("https://", "http://"))):
        return text or url or ""
    return format_html(
        '<a class="address" href="{}" rel="noreferrer">{}</a>', url, text or url.partition("://")[2]
    )


@register.inclusion_tag("console/button.html", takes_context=True)
def button(
    context: RequestContext, action: str, label: str, *arguments: object, confirm: str = "", **fields: object
) -> dict[str, Any]:
    """A form that posts to an action and comes back, for those who may use it."""
    url, request = reverse(f"admin:{action}", args=arguments), context.request
    return {
        "allowed": is_allowed(request, url),
        "url": url,
        "label": label,
        "confirm": confirm,
        "fields": {"next": request.get_full_path(), **fields},
    }
