"""Moves what format 1 stored into the new columns and tables.

Each saga keeps the answer that it gave and the steps that it has queued. It gets a key that no request has,
so its links answer no new lookup. A page keeps its links, marked as stale so that any new finding replaces
them. Nothing here uses the engine, which is free to change.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from django.db import migrations

PAGE = 500
PREFERENCE = ("applemusic", "deezer", "tidal", "spotify", "musicbrainz", "youtube")
Row = Any
Json = dict[str, Any]


def move(apps: Any, schema_editor: Any) -> None:
    listings = apps.get_model("lookups", "Listing").objects
    _move_sagas(apps, schema_editor.connection)
    _move_corrections(apps)
    _move_permissions(apps)
    listings.filter(pinned=True).delete()
    listings.filter(url="").delete()
    listings.update(checked_at=datetime.fromtimestamp(0, UTC))
    apps.get_model("lookups", "Page").objects.filter(described_by="").update(refreshed_at=None)


def _move_sagas(apps: Any, connection: Any) -> None:
    sagas = apps.get_model("lookups", "Saga").objects.select_related("page").order_by("id")
    after = ""
    while some := list(sagas.filter(id__gt=after)[:PAGE]):
        after = some[-1].id
        states = _grouped(apps.get_model("lookups", "ProviderState").objects.filter(saga__in=some), "saga_id")
        pages = {saga.page_id for saga in some}
        listings = _grouped(apps.get_model("lookups", "Listing").objects.filter(page__in=pages), "page_id")
        rows = [
            _columns(
                saga,
                {state.provider: state for state in states[saga.id]},
                {one.provider: one for one in listings[saga.page_id] if one.country == saga.country},
            )
            for saga in some
        ]
        assignments = ", ".join(f'"{name}" = %s' for name in rows[0])
        with connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE lookups_saga SET {assignments} WHERE id = %s",
                [(*row.values(), saga.id) for saga, row in zip(some, rows, strict=True)],
            )


def _grouped(rows: Iterable[Row], by: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, by)].append(row)
    return groups


def _columns(saga: Row, states: dict[str, Row], listings: dict[str, Row]) -> Json:
    pending = {name: state for name, state in states.items() if state.state == "pending"}
    waiting = [name for name, state in states.items() if state.wanted and state.state == "waiting"]
    steps = {
        name: {
            "question": f"{name}:{state.operation}:{state.country}:{state.value}",
            "generation": state.generation,
            "lane": state.lane,
            "since": state.since.timestamp(),
            "refresh": name in listings and bool(listings[name].url),
            "held": False,
        }
        for name, state in pending.items()
    }
    timeline = [
        {"question": f"{name}:{event.pop('operation')}:{saga.country}:{event.pop('value')}", **event}
        for name, state in states.items()
        for event in state.timeline
    ]
    return {
        "key": f"{_query_key(saga.stored_query)[:170]}#{saga.id}",
        "hint": json.dumps(saga.stored_hint) if saga.stored_hint and not _video_was_read(states) else None,
        "providers": json.dumps([name for name in PREFERENCE if name in states and states[name].wanted]),
        "progress": json.dumps(_progress(saga, states, listings)),
        "failures": json.dumps({name: one.reason for name, one in states.items() if one.state == "failed"}),
        "timeline": json.dumps(sorted(timeline, key=lambda event: event["at"])),
        "steps": json.dumps(steps),
        "awaited": " ".join([*pending, *waiting]) if saga.status == "open" else "",
        "generation": max((state.generation for state in states.values()), default=0),
        "epoch": min((state.epoch for state in pending.values()), default=0),
    }


def _video_was_read(states: dict[str, Row]) -> bool:
    """Its title was then stored as the hint, which now holds only what a caller said."""
    return "youtube" in states and any(event["outcome"] == "hit" for event in states["youtube"].timeline)


def _query_key(query: Json) -> str:
    if query["kind"] == "text":
        return f"text:{query['artist']}\t{query['title']}".casefold()
    if query["kind"] in ("isrc", "upc"):
        return f"{query['kind']}:{query['id']}"
    if query["kind"] == "short_link":
        return f"short:{query['url']}"
    return f"{query.get('provider')}:{query['kind']}:{query.get('id')}"


def _progress(saga: Row, states: dict[str, Row], listings: dict[str, Row]) -> Json:
    query = saga.stored_query
    service = query.get("provider", "")
    findings: dict[str, Json] = {}
    for name, state in states.items():
        listing = listings.get(name)
        if listing and listing.url and not listing.pinned:
            findings[name] = {"state": "found", "link": _link(saga, listing, listings)}
        elif state.state in ("not_found", "failed") and (state.wanted or name == service):
            findings[name] = {"state": state.state, "reason": state.reason}
        elif listing and not listing.url and state.state == "found":
            findings[name] = {"state": "not_found", "reason": next(iter(listing.reasons), "nothing found")}
    for name, listing in listings.items():
        if listing.url and listing.via in findings:
            findings[listing.via].setdefault("elsewhere", {})[name] = _link(saga, listing, listings)
    for finding in findings.values():
        finding |= {"checked_at": 0, "final": False}
    if not saga.page:
        return {"findings": findings}
    progress = {"music": saga.page.description, "anchor": "", "confidence": 1.0, "findings": findings}
    if query["kind"] in ("track", "album") and not _link_is_dead(query, states.get(service)):
        progress["anchor"], own = _query_key(query), listings.get(service)
        url = own.url if own and _id_of(own) == query["id"] else query["url"]
        progress["source"] = {
            service: {"id": query["id"], "url": url, "matched_by": "source", "confidence": 1.0}
        }
    return progress


def _link_is_dead(query: Json, state: Row | None) -> bool:
    if state is None:
        return False
    only_read = state.by in ("", "source") and all(
        key.startswith(f"{query['kind']}-id:") for key in state.tried
    )
    return bool(state.state == "not_found" or not only_read)


def _link(saga: Row, listing: Row, listings: dict[str, Row]) -> Json:
    """A listing that another lookup had read was shown with whatever tied this lookup to its item."""
    how, query, hint = (listing.matched_by, listing.confidence), saga.stored_query, saga.stored_hint
    own = listings.get(query.get("provider"))
    if listing.matched_by == "source" and not (listing is own and _id_of(own) == query["id"]):
        if own and _id_of(own) == query["id"] and own.matched_by != "source":
            how = own.matched_by, own.confidence
        elif "code" not in hint if hint else query["kind"] == "text":
            how = "search", 0.9
        else:
            how = "upc" if saga.page.description["kind"] == "album" else "isrc", 0.99
    link = {"id": _id_of(listing), "url": listing.url, "matched_by": how[0], "confidence": how[1]}
    return link | {"reasons": listing.reasons} if listing.reasons else link


def _id_of(listing: Row) -> str:
    return str(listing.ref.split(":", 2)[-1])


def _move_corrections(apps: Any) -> None:
    listings = apps.get_model("lookups", "Listing").objects
    for pinned in listings.filter(pinned=True).select_related("page").order_by("checked_at"):
        others = (
            listings.filter(page=pinned.page, pinned=False).exclude(url="").exclude(provider=pinned.provider)
        )
        correction = apps.get_model("lookups", "Correction").objects.create(
            page=pinned.page,
            description=pinned.page.description,
            anchor=others.filter(matched_by="source").values_list("ref", flat=True).first() or "",
            provider=pinned.provider,
            country=pinned.country,
            link_id=_id_of(pinned),
            url=pinned.url,
            made_at=pinned.checked_at,
        )
        for key in {pinned.page.id, pinned.page.code, *others.values_list("ref", flat=True)} - {""}:
            correction.keys.create(key=key)


def _move_permissions(apps: Any) -> None:
    """Whoever could view or change listings could do so to corrections, and still can."""
    types = apps.get_model("contenttypes", "ContentType").objects.filter(app_label="lookups")
    for permission in apps.get_model("auth", "Permission").objects.filter(
        content_type__in=types.filter(model="listing")
    ):
        permission.codename = permission.codename.replace("listing", "correction")
        permission.name = permission.name.replace("listing", "correction")
        permission.save()
    types.filter(model="listing").update(model="correction")


class Migration(migrations.Migration):
    dependencies = [
        ("lookups", "0002_facts_and_pages"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]

    operations = [migrations.RunPython(move)]
