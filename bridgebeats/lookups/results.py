"""How a saga or a share page stands, in the form that callers are given."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NotRequired, cast

import redis
from django.conf import settings
from typing_extensions import TypedDict

from bridgebeats import db
from bridgebeats.lookups import corrections, retries
from bridgebeats.lookups.catalogue import Question
from bridgebeats.lookups.models import Correction, Saga
from bridgebeats.lookups.pages import countries_of_page, page_path, view_pages, with_genres
from bridgebeats.lookups.requests import LookupRequest, read_country_or_default
from bridgebeats.lookups.store import work_for
from bridgebeats.lookups.stored import LinkResult, NearMiss, ProviderFinding, QueuedStep, music_from_json
from bridgebeats.music.models import Music
from bridgebeats.music.services import LABELS, search_urls
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus

SHORTEST_STATED_WAIT = 2  # seconds; a turn that comes sooner is not worth a `retry_at`
MOST_SAGAS_READ = 50  # of one page, to tell which services are still being asked
_TIME = "%Y-%m-%dT%H:%M:%SZ"

Status = Literal["complete", "partial", "pending", "not_found", "unsupported", "failed"]


class ProviderResult(TypedDict):
    state: Literal["found", "not_found", "pending", "rate_limited", "failed"]
    reason: NotRequired[str]
    retry_at: NotRequired[str]
    near: NotRequired[NearMiss]
    not_sold_here: NotRequired[bool]
    """The service has it, but not for this country."""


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
    search_urls: dict[str, str]
    providers: dict[str, ProviderResult]


@dataclass(frozen=True, slots=True)
class Answer:
    result: Result
    """Its `input` is the query in normal form, and its `page_url` only a path. See `shown`."""
    page_id: str | None = None
    final: bool = True
    """Nothing more will happen unless it is asked again."""
    awaited: Mapping[str, float] = field(default_factory=dict, compare=False)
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
    """For the providers in `to`, or for all that were wanted. Unknown sagas are left out."""
    sagas = db.select(Saga, "id", saga_ids)
    return dict(zip((saga.id for saga in sagas), answers_of(sagas, ProviderStatus(), to), strict=True))


def awaited_providers(saga_ids: Collection[str]) -> dict[str, list[str]]:
    """For each of these sagas that is open, the providers that have yet to answer. Far cheaper than `get`."""
    return {id: names.split() for id, names in db.column(Saga, "awaited", saga_ids).items() if names}


def get_page(id: str, country: str | None) -> Answer | None:
    """A share page, by its own id or a lookup's. It calls no provider.

    None if there is neither, and `pending` while that lookup's music is unknown.
    """
    saga = next(iter(db.select(Saga, "id", [id])), None)
    if saga and not saga.page_id:
        return Answer(describe(None, saga.country, "pending"), final=False) if saga.is_open else None
    page_id = (saga and saga.page_id) or id
    country = read_country_or_default(country or (saga.country if saga else None))
    if not (page := view_pages([page_id], country).get(page_id)):
        return None
    if not (page.links or page.settled):  # links for elsewhere beat none
        country = next(iter(countries_of_page(page_id)), country)
        page = view_pages([page_id], country)[page_id]
    links = (_video_link(saga) if saga else {}) | page.links
    missing, final = _unanswered(page_id, country, {*links, *page.settled})
    result = describe(page.music, country, "partial" if missing else "complete")
    result["page_url"], result["links"], result["providers"] = page.path, links, missing
    result["search_urls"] = search_urls(page.music, country, links)
    return Answer(result, page_id, final)


def refusal_of(request: LookupRequest) -> Answer:
    result = describe(None, request.country, status="unsupported")
    result["reason"] = request.query.reason or "not a track or an album"
    return Answer(result)


def answers_of(
    sagas: Sequence[Saga], status: ProviderStatus, to: Collection[str] | None = None
) -> list[Answer]:
    known = [saga for saga in sagas if "music" in saga.progress]
    described = with_genres([music_from_json(saga.description or {}) for saga in known])
    corrected = corrections.applying_to([corrections.recording_of(saga) for saga in known])
    found = {saga.id: rest for saga, *rest in zip(known, described, corrected, strict=True)}
    turns = _turns(sagas)
    return [_answer(saga, status, to, turns[saga.id], *found.get(saga.id, (None, {}))) for saga in sagas]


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
        "search_urls": {},
        "providers": {},
    }


def waiting_for(provider: str, blocker: Blocker | None) -> ProviderResult:
    """The state of a provider that has not answered."""
    if blocker is None:
        return {"state": "pending"}
    if blocker.retry_at is None:
        return {"state": "pending", "reason": f"{LABELS.get(provider)} is {blocker.reason}"}
    retry_at = f"{blocker.retry_at:{_TIME}}"
    if blocker.cause is Cause.RATE_LIMIT:
        return {"state": "rate_limited", "retry_at": retry_at}
    state: Literal["failed", "pending"] = "failed" if blocker.cause is Cause.DENIED else "pending"
    return {"state": state, "reason": blocker.reason, "retry_at": retry_at}


def _turns(sagas: Sequence[Saga]) -> dict[str, dict[str, float]]:
    """By saga and provider: when each step that a person waits for is due its call."""
    waiting: dict[str, list[tuple[str, Work]]] = defaultdict(list)
    for saga in sagas:
        for name, step in saga.steps.items():
            if step["lane"] == Lane.INTERACTIVE:
                waiting[name] += [(saga.id, work_for(saga, name, caller)) for caller in saga.callers]
    turns: dict[str, dict[str, float]] = defaultdict(dict)
    with suppress(redis.RedisError):
        for name, works in waiting.items():
            times = get_broker().turns(name, [work for _, work in works])
            for (saga_id, _), at in zip(works, times, strict=True):
                turns[saga_id][name] = min(at, turns[saga_id].get(name, at))
    return turns


def _answer(
    saga: Saga,
    status: ProviderStatus,
    to: Collection[str] | None,
    turns: Mapping[str, float],
    music: Music | None,
    corrected: Mapping[str, Correction],
) -> Answer:
    steps = {name: step for name, step in saga.steps.items() if not step["refresh"]}
    wanted = [name for name in saga.providers if to is None or name in to]
    standings = {
        name: standing
        for name in _shown_providers(saga, wanted, steps)
        if (standing := _standing(saga, name, steps.get(name), corrected.get(name), status))
    }
    for name, at in turns.items():
        if standings.get(name) == {"state": "pending"} and at > time.time() + SHORTEST_STATED_WAIT:
            standings[name]["retry_at"] = f"{datetime.fromtimestamp(math.ceil(at), UTC):{_TIME}}"
    undecided = any(standing["state"] not in ("found", "not_found") for standing in standings.values())
    if music and saga.page_id:
        result = describe(music, saga.country, "partial" if undecided else "complete")
        result["page_url"] = page_path(saga.page_id, saga.country)
        result["links"] = _links(saga, wanted, corrected)
        result["search_urls"] = search_urls(music, saga.country, result["links"])
        for name in standings.keys() & result["links"].keys():
            is_bridged = result["links"][name]["matched_by"] in providers.music_services()
            if is_bridged and standings[name]["state"] == "not_found":  # by the service's own search
                standings[name] = {"state": "found"}
        if "note" in saga.progress:
            result["reason"] = saga.progress["note"]
    elif saga.is_open:
        result, undecided = describe(None, saga.country, "pending"), True
    else:
        result = describe(None, saga.country, cast(Status, saga.status))
        result["reason"] = saga.reason
    result["id"], result["input"], result["providers"] = saga.id, _normal_input(saga), standings
    if not (undecided and steps):
        return Answer(result, saga.page_id)
    free_at = {name: _callable_at(saga, step, status) for name, step in steps.items()}
    awaited = {name: max(at, turns.get(name, 0)) for name, at in free_at.items() if at is not None}
    return Answer(result, saga.page_id, False, awaited)


def _unanswered(
    page_id: str, country: str, settled: Collection[str]
) -> tuple[dict[str, ProviderResult], bool]:
    """The providers that a page's lookups still await or that failed them, and whether all have finished."""
    of_page = Saga.objects.filter(page=page_id, country=country)
    if not of_page.exclude(status=Saga.Status.COMPLETE).exists():
        return {}, True
    sagas, status = list(of_page.order_by("-due_at")[:MOST_SAGAS_READ]), ProviderStatus()
    latest = {  # an open saga is due in the future, so it has the last word
        name: standing
        for saga in reversed(sagas)
        for name in saga.providers
        if name not in settled and (standing := _standing(saga, name, saga.steps.get(name), None, status))
    }
    missing = {name: one for name, one in latest.items() if one["state"] not in ("found", "not_found")}
    return missing, not any(saga.is_open for saga in sagas)


def _shown_providers(saga: Saga, wanted: Sequence[str], steps: Collection[str]) -> list[str]:
    """The link's own and the wanted ones, and any other while it holds the answer up."""
    progress, source = saga.progress, saga.target.provider
    findings = progress.get("findings", {})
    failed = [name for name, finding in findings.items() if finding["state"] == "failed"]
    is_read = source in providers.music_services() and ("music" not in progress or "source" in progress)
    others = [name for name in (*steps, *failed) if name in LABELS and name not in saga.providers]
    return list(dict.fromkeys([*([source] if source and is_read else []), *wanted, *others]))


def _standing(
    saga: Saga, name: str, step: QueuedStep | None, correction: Correction | None, status: ProviderStatus
) -> ProviderResult | None:
    """None for a provider that a finished saga never came to."""
    if correction:
        return {"state": "found"} if correction.url else {"state": "not_found", "reason": corrections.ABSENT}
    if step:
        return waiting_for(name, status.blocker(name, Question.parse(step["question"]).operation))
    finding = saga.progress.get("findings", {}).get(name)
    if finding and finding["state"] == "failed" and (at := retries.next_try(saga)):
        return {"state": "failed", "reason": finding["reason"], "retry_at": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
    if finding and finding["state"] != "found":
        standing: ProviderResult = {"state": finding["state"], "reason": finding["reason"]}
        if "near" in finding:
            standing["near"] = finding["near"]
        if "not_sold_here" in finding:
            standing["not_sold_here"] = True
        return standing
    if finding or name in saga.progress.get("source", ()):
        return {"state": "found"}
    return waiting_for(name, status.blocker(name, "")) if saga.is_open else None


def _links(saga: Saga, wanted: Sequence[str], corrected: Mapping[str, Correction]) -> dict[str, LinkResult]:
    """The source first. No link is surer than the match that identified the music."""
    progress, catalogues = saga.progress, providers.catalogues()
    source, ceiling = progress.get("source", {}), progress["confidence"]
    found: dict[str, LinkResult] = {}
    for name in wanted:
        if finding := progress["findings"].get(name):
            found = finding.get("elsewhere", {}) | found
            if "link" in finding:
                found[name] = finding["link"]
    for name, link in found.items():
        if link["confidence"] > ceiling:
            found[name] = {**link, "confidence": ceiling}
    links = corrections.correct(
        source | found if "source_is_foreign" in progress else found | source, corrected
    )
    return {
        name: _with_code(links[name], progress["findings"].get(name))
        for name in (*source, *LABELS)
        if name in links and (name in source or name in wanted or name not in catalogues)
    }


def _with_code(link: LinkResult, finding: ProviderFinding | None) -> LinkResult:
    """Only the code of that very record: a pinned or unread link has none."""
    if finding and "code" in finding and "link" in finding and finding["link"]["id"] == link["id"]:
        return {**link, "code": finding["code"]}
    return link


def _video_link(saga: Saga) -> dict[str, LinkResult]:
    """Anyone can give a video any title, so it shows only at the address of the lookup that it began."""
    source, enabled = saga.progress.get("source", {}), providers.music_services()
    return {
        name: link
        for name, link in source.items()
        if name in enabled and enabled[name].has_uploads and link["matched_by"] == "source"
    }


def _callable_at(saga: Saga, step: QueuedStep, status: ProviderStatus) -> float | None:
    """None if a waiting caller should be answered now instead."""
    question = Question.parse(step["question"])
    blocker = status.blocker(question.provider, question.operation)
    stand_ins_are_due = saga.lane == Lane.INTERACTIVE and not (step["held"] or saga.progress.get("final"))
    if blocker is None or stand_ins_are_due:  # a pause shows a moment before they are asked
        return 0
    return blocker.until if blocker.cause is Cause.OUTAGE else None


def _normal_input(saga: Saga) -> str:
    query = saga.target
    if query.kind == "text":
        return " - ".join(filter(None, (query.artist, query.title)))
    return query.url or query.id or ""


def _own_address() -> str:
    return f"http://127.0.0.1:{settings.PORT}"
