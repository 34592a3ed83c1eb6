"""How a saga stands, in the form that callers are given."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NotRequired, cast

from django.conf import settings
from typing_extensions import TypedDict

from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.docket import Docket
from bridgebeats.lookups.models import Listing, ProviderState, Saga
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.music.matching import BY_CODE, BY_NAME
from bridgebeats.music.models import Music
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.provider_status import ProviderStatus

Status = Literal["complete", "partial", "pending", "not_found", "unsupported", "failed"]


class LinkResult(TypedDict):
    id: str
    url: str
    matched_by: str
    confidence: float
    reasons: NotRequired[list[str]]


class ProviderResult(TypedDict):
    state: Literal["found", "not_found", "pending", "rate_limited", "failed"]
    reason: NotRequired[str]
    retry_at: NotRequired[str]


class Result(TypedDict):
    id: str | None
    input: str
    status: Status
    reason: NotRequired[str]
    kind: str | None
    title: str | None
    artists: list[str]
    album: str | None
    isrc: str | None
    upc: str | None
    duration_ms: int | None
    explicit: bool | None
    artwork_url: str | None
    genres: list[str]
    country: str
    page_url: str | None
    links: dict[str, LinkResult]
    providers: dict[str, ProviderResult]


@dataclass(frozen=True, slots=True)
class Answer:
    result: Result
    """Its `input` is the query in normal form, and its `page_url` only a path. See `shown`."""
    item_id: str | None = None
    final: bool = True
    """Nothing more will happen unless it is asked again."""
    awaited: Mapping[str, float] = field(default_factory=dict)
    """The providers that may yet answer a waiting caller, each with the Unix time before which it cannot."""

    @property
    def saga_id(self) -> str | None:
        return self.result["id"]

    def shown(self, input: str | None = None, base_url: str = "") -> Result:
        """The result for one caller, with that caller's own input."""
        result = self.result.copy()
        if input is not None:
            result["input"] = input
        if result["page_url"]:
            result["page_url"] = (settings.BASE_URL or base_url or _own_address()) + result["page_url"]
        return result


def get(saga_ids: Collection[str], to: Collection[str] | None = None) -> dict[str, Answer]:
    """For the providers in `to`, or for all that anyone has wanted. Unknown sagas are left out."""
    docket = Docket()
    cases = docket.load(saga_ids)
    # A pause shows a moment before its stand-ins are stored. Foresee them, so that nobody leaves too soon.
    docket.advance(case for case in cases if case.saga.status == Saga.Status.OPEN and not case.item)
    return {case.saga.id: answer_of(case, docket.holds, to) for case in cases}


def refusal_of(ask: LookupRequest) -> Answer:
    result = describe(None, ask.country, status="unsupported")
    result["reason"] = ask.query.reason or "not a track or an album"
    return Answer(result)


def answer_of(case: Case, holds: ProviderStatus, to: Collection[str] | None) -> Answer:
    saga, item, listings = case.saga, case.item, case.listings
    is_open = saga.status == Saga.Status.OPEN
    shown = {
        name: state
        for name, state in sorted(case.states.items(), key=lambda pair: pair[0] != saga.query.provider)
        if (name == saga.query.provider or (state.wanted if to is None else name in to))
        and (is_open or state.state != State.WAITING)
    }
    standings = {name: _standing(case, state, listings.get(name), holds) for name, state in shown.items()}
    undecided = [name for name, now in standings.items() if now["state"] not in ("found", "not_found")]
    if item:
        status: Status = "partial" if undecided else "complete"
    else:
        status = "pending" if is_open else cast(Status, saga.status)
    result = describe(case.catalogue.shown(item) if item else None, saga.country, status)
    result.update({"id": saga.id, "input": _normal_input(case), "providers": standings})
    if item:
        result["page_url"] = page_path(item.id, saga.country)
        result["links"] = _links(case, listings, standings)
    elif not is_open:
        result["reason"] = saga.reason
    working = [case.states[name] for name in undecided]
    if not item or any(state.state == State.WAITING for state in working):
        working = list(case.states.values())
    pending = [state for state in working if state.state == State.PENDING]
    awaited = {state.provider: at for state in pending if (at := _callable_at(state, holds)) is not None}
    return Answer(result, saga.item_id, not pending, awaited)


def describe(music: Music | None, country: str, status: Status) -> Result:
    """A result with no links yet."""
    known = music or Music()
    return {
        "id": None,
        "input": "",
        "status": status,
        "kind": music.kind if music else None,
        "title": music.title if music else None,
        "artists": list(known.artists),
        "album": known.album,
        "isrc": known.code if known.kind == "track" else None,
        "upc": known.code if known.kind == "album" else None,
        "duration_ms": known.duration_ms,
        "explicit": known.explicit,
        "artwork_url": known.artwork_url,
        "genres": list(known.genres),
        "country": country,
        "page_url": None,
        "links": {},
        "providers": {},
    }


def page_path(item_id: str, country: str) -> str:
    return f"/m/{item_id}" if country == settings.COUNTRY else f"/m/{item_id}?country={country}"


def link_of(listing: Listing) -> LinkResult:
    link: LinkResult = {
        "id": listing.link.id,
        "url": listing.url,
        "matched_by": listing.matched_by,
        "confidence": listing.confidence,
    }
    if listing.reasons:
        link["reasons"] = listing.reasons
    return link


def _standing(
    case: Case, state: ProviderState, listing: Listing | None, holds: ProviderStatus
) -> ProviderResult:
    """The catalogue speaks first, so a correction shows at once and a stale link is still served."""
    is_source = state.provider == case.saga.query.provider
    if (listing and listing.url) or (is_source and state.state == State.FOUND):
        return {"state": "found"}
    if listing and (listing.pinned or state.state == State.FOUND):
        return {"state": "not_found", "reason": next(iter(listing.reasons), "nothing found")}
    if state.state in (State.NOT_FOUND, State.FAILED):
        return {"state": "failed" if state.state == State.FAILED else "not_found", "reason": state.reason}
    if not (pause := holds.blocker(state.provider, state.operation)):
        return {"state": "pending"}
    if pause.cause is Cause.OPERATOR:
        return {"state": "pending", "reason": f"{LABELS.get(state.provider)} is {pause.reason}"}
    retry_at = f"{pause.retry_at:%Y-%m-%dT%H:%M:%SZ}"
    if pause.cause is Cause.RATE_LIMIT:
        return {"state": "rate_limited", "retry_at": retry_at}
    if pause.cause is Cause.DENIED:
        return {"state": "failed", "reason": pause.reason, "retry_at": retry_at}
    return {"state": "pending", "reason": pause.reason, "retry_at": retry_at}


def _links(case: Case, listings: Mapping[str, Listing], shown: Collection[str]) -> dict[str, LinkResult]:
    """The source first. Services that we cannot ask come along with the bridge that gave them."""
    query, targets = case.saga.query, providers.searchable()
    links: dict[str, LinkResult] = {}
    if case.is_link and query.provider and query.id and not case.link_is_dead:
        own = listings.get(query.provider)
        url = own.url if own and own.link.id == query.id else query.url or ""
        links[query.provider] = {"id": query.id, "url": url, "matched_by": "source", "confidence": 1.0}
    for name in LABELS:
        listing = listings.get(name)
        if name in links or not (listing and listing.url):
            continue
        if name in shown or (name not in targets and (listing.pinned or listing.via in shown)):
            links[name] = link_of(listing)
            if listing.matched_by == "source":  # of the saga that made the item, but not of this one
                links[name]["matched_by"], links[name]["confidence"] = _how_recognised(case, listings)
    return links


def _how_recognised(case: Case, listings: Mapping[str, Listing]) -> tuple[str, float]:
    """What ties this saga's query to the item."""
    query = case.saga.query
    ours = listings.get(query.provider or "")
    if ours and ours.link.id == query.id and ours.matched_by != "source":
        return ours.matched_by, ours.confidence
    told = case.saga.hint
    if (told and not told.code) or (not told and query.kind == "text"):
        return "search", BY_NAME
    return "upc" if case.item and case.item.music.kind == "album" else "isrc", BY_CODE


def _callable_at(state: ProviderState, holds: ProviderStatus) -> float | None:
    """None if a waiting caller should be answered now instead."""
    if pause := holds.blocker(state.provider, state.operation):
        return pause.until if pause.cause is Cause.OUTAGE else None
    return 0


def _normal_input(case: Case) -> str:
    query = case.saga.query
    if query.kind == "text":
        return f"{query.artist} - {query.title}"
    return query.url or query.id or ""


def _own_address() -> str:
    return f"http://127.0.0.1:{settings.PORT}"
