"""Share pages: which page a saga's music has, and what each page shows. No answer depends on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from bridgebeats import db
from bridgebeats.lookups import corrections
from bridgebeats.lookups.corrections import Recording
from bridgebeats.lookups.machine import SagaState
from bridgebeats.lookups.models import Artist, Listing, Page, ref_of
from bridgebeats.lookups.stored import Json, LinkResult, ProviderFinding, music_from_json
from bridgebeats.music.matching import choose, name_key, same_album
from bridgebeats.music.models import Music
from bridgebeats.music.services import LABELS
from bridgebeats.runtime import tunables
from bridgebeats.tables import in_groups

IDENTITY = ("kind", "title", "artists", "album", "code", "duration_ms", "explicit", "track_count")
"""What a page keeps for good, and never changes once it has it. The other details expire."""
RENEWED_AFTER = timedelta(days=1)
LONG_AGO = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True, slots=True)
class PageView:
    """A page as it is shown in one country, corrections included."""

    id: str
    music: Music
    country: str
    links: dict[str, LinkResult]
    settled: frozenset[str]
    """The services whose links are fresh or corrected, so that a lookup could add nothing."""

    @property
    def path(self) -> str:
        return page_path(self.id, self.country)


def page_path(page_id: str, country: str) -> str:
    return f"/m/{page_id}" if country == settings.COUNTRY else f"/m/{page_id}?country={country}"


def view_pages(ids: Iterable[str | None], country: str, using: str = DEFAULT_DB_ALIAS) -> dict[str, PageView]:
    """By id. Unknown ids are left out."""
    pages = db.select(Page, "id", set(filter(None, ids)), using=using)
    listings = defaultdict(list)
    for listing in db.select(Listing, "page_id", [page.id for page in pages], using=using):
        if listing.country == country:
            listings[listing.page_id].append(listing)
    corrected = corrections.applying_to(
        [_recording(page, listings[page.id], country) for page in pages], using
    )
    described = with_genres([page.music for page in pages], using)
    stale = timezone.now() - timedelta(tunables.FRESH_DAYS.value)
    views = {}
    for page, music, its_corrections in zip(pages, described, corrected, strict=True):
        links = corrections.correct({one.provider: one.link for one in listings[page.id]}, its_corrections)
        fresh = [one.provider for one in listings[page.id] if one.checked_at > stale]
        in_order = {name: links[name] for name in LABELS if name in links}
        views[page.id] = PageView(page.id, music, country, in_order, frozenset((*fresh, *its_corrections)))
    return views


def countries_of_page(page_id: str) -> list[str]:
    """Those for which it has links."""
    return sorted(set(Listing.objects.filter(page=page_id).values_list("country", flat=True)))


def pages_linking_to(refs: Collection[str]) -> dict[str, str]:
    """For each ref that some page shows, the page that is surest of it."""
    listings = sorted(db.select(Listing, "ref", refs), key=lambda one: (one.confidence, one.page_id))
    return {listing.ref: listing.page_id for listing in listings}


def recording_on(page: Page, country: str) -> Recording:
    return _recording(page, list(page.listings.filter(country=country)), country)


def with_genres(described: Sequence[Music], using: str = DEFAULT_DB_ALIAS) -> list[Music]:
    """Music with no genres of its own gets its artists'."""
    ids = {id for music in described if not music.genres for id in music.artist_ids}
    known = {artist.id: artist.genres for artist in db.select(Artist, "id", ids, using=using)}

    def genres_of(music: Music) -> tuple[str, ...]:
        return tuple(dict.fromkeys(genre for id in music.artist_ids for genre in known.get(id, ())))

    return [one if one.genres or not known else replace(one, genres=genres_of(one)) for one in described]


def _recording(page: Page, listings: Sequence[Listing], country: str) -> Recording:
    anchors = [listing.ref for listing in listings if listing.matched_by == "source"]
    refs = {listing.provider: listing.ref for listing in listings}
    return Recording(page.description, country, page.id, anchors, refs, ())


# Keeping pages up to date with sagas


def update(states: Sequence[SagaState], now: datetime) -> None:
    """Give each saga whose music is known its page, and the page whatever the saga has newly found."""
    moved = [state for state in states if state.saga.progress is not state.progress_before]
    for state in moved:
        if "music" not in state.saga.progress:
            state.show_on(None)
    known = [state for state in moved if "music" in state.saga.progress]
    identified = [one for one in known if one.saga.progress["music"] != one.progress_before.get("music")]
    pages = _assign(identified, now)
    findings = {state: _new_findings(state, all_new=state in pages) for state in known}
    _describe([state for state in known if state in pages or _describes(state, findings[state])], pages, now)
    _store_links(findings, now)


def _assign(states: Sequence[SagaState], now: datetime) -> dict[SagaState, Page]:
    """The oldest page of the same recording on the same album, or a new one."""
    keys = {state: _keys(state) for state in states}
    refs, codes = {ref for ref, _ in keys.values()}, {code for _, code in keys.values()} - {""}
    db.lock_names(refs | codes)  # or two transactions would each make the same new page
    listings = db.select(Listing, "ref", refs)
    known = db.select(Page, "code", codes) + db.select(Page, "id", {one.page_id for one in listings})
    by_id, by_key = {page.id: page for page in known}, defaultdict(set)
    listings = [one for one in listings if _leads_to(by_id[one.page_id], one)]
    for key, id in [(page.code, page.id) for page in known] + [(one.ref, one.page_id) for one in listings]:
        by_key[key].add(id)
    pages = {}
    for state, (ref, code) in keys.items():
        music = music_from_json(state.saga.progress["music"])
        candidates = [by_id[id] for id in sorted(by_key[ref] | by_key[code] if code else by_key[ref])]
        if not (page := next((one for one in candidates if _is_about(one, music)), None)):
            page = db.new(Page, description=state.saga.progress["music"], name_key=name_key(music))
            by_id[page.id] = page
        by_key[ref].add(page.id)
        by_key[code].add(page.id)
        state.show_on(page.id)
        pages[state] = page
    return pages


def _keys(state: SagaState) -> tuple[str, str]:
    """The ref of the saga's anchor, and its code if it has one."""
    return state.saga.progress["anchor"], state.saga.progress["music"].get("code", "")


def _leads_to(page: Page, listing: Listing) -> bool:
    """A link that was found by name may be another recording, and a page with only a name cannot tell."""
    return listing.matched_by != "search" or not page.description.keys().isdisjoint(("code", "duration_ms"))


def _is_about(page: Page, music: Music) -> bool:
    shown = page.music
    codes_differ = bool(shown.code and music.code and shown.code != music.code)
    return not codes_differ and same_album(shown, music) and choose(shown, [music]).match is not None


def _new_findings(state: SagaState, *, all_new: bool) -> dict[str, ProviderFinding]:
    before = {} if all_new else state.progress_before.get("findings", {})
    return {name: one for name, one in state.saga.progress["findings"].items() if one != before.get(name)}


def _describes(state: SagaState, findings: Mapping[str, ProviderFinding]) -> bool:
    anchors_provider = state.saga.progress["anchor"].partition(":")[0]
    return anchors_provider in findings or any("details" in one for one in findings.values())


def _describe(states: Sequence[SagaState], assigned: Mapping[SagaState, Page], now: datetime) -> None:
    """Fill in what each page lacks, and renew its details once a day."""
    pages = {page.id: page for page in assigned.values()}
    unloaded = {state.saga.page_id for state in states if state.saga.page_id} - pages.keys()
    pages |= {page.id: page for page in db.select(Page, "id", unloaded)}
    changed = {}
    for state in states:
        page, described = pages[state.saga.page_id or ""], state.saga.description or {}
        is_due = page.refreshed_at is None or now - page.refreshed_at > RENEWED_AFTER
        kept = identity_of(page.description) if is_due else page.description
        description = page.description | described | kept
        if is_due or description != page.description:
            page.description, page.code, page.refreshed_at = description, description.get("code", ""), now
            changed[page.id] = page
    db.upsert(changed.values(), columns=["description", "code", "refreshed_at"])


def identity_of(description: Json) -> Json:
    return {name: description[name] for name in IDENTITY if name in description}


def _store_links(findings: Mapping[SagaState, Mapping[str, ProviderFinding]], now: datetime) -> None:
    """A fresh link gives way only to one that is at least as sure. A stale one gives way to a miss too."""
    stale = now - timedelta(tunables.FRESH_DAYS.value)
    listings = {one.id: one for state, new in findings.items() for one in _listings(state, new)}
    db.upsert(
        listings.values(), only_if="excluded.confidence >= old.confidence OR old.checked_at < %s", at=stale
    )
    missed = [
        _listing_id(state, name)
        for state, new in findings.items()
        for name, finding in new.items()
        if finding["state"] == "not_found"
    ]
    for group in in_groups(missed, db.PAGE):
        Listing.objects.filter(id__in=group, checked_at__lt=stale).delete()


def _listings(state: SagaState, findings: Mapping[str, ProviderFinding]) -> Iterator[Listing]:
    saga = state.saga
    for provider, finding in findings.items():
        links = {provider: finding["link"]} if "link" in finding else {}
        for service, link in (finding.get("elsewhere", {}) | links).items():
            yield db.new(
                Listing,
                id=_listing_id(state, service),
                page_id=saga.page_id,
                provider=service,
                country=saga.country,
                ref=ref_of(service, saga.progress["music"]["kind"], link["id"]),
                url=link["url"],
                matched_by=link["matched_by"],
                confidence=link["confidence"],
                reasons=link.get("reasons", []),
                checked_at=datetime.fromtimestamp(finding["checked_at"], UTC),
            )


def _listing_id(state: SagaState, service: str) -> str:
    return f"{state.saga.page_id}:{service}:{state.saga.country}"
