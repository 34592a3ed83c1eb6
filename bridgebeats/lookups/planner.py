"""Works out a saga's answer from the stored replies, and which questions must still be asked.

First the music is identified: one provider's record becomes its anchor. Then every wanted provider is
searched for that record. Nothing here writes, and nothing depends on what other sagas concluded or on the
order in which replies came, so a plan can be made at any time and any number of times.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bridgebeats.lookups.bridges import BridgedSearch
from bridgebeats.lookups.catalogue import Catalogue, Question
from bridgebeats.lookups.models import Saga, ref_of
from bridgebeats.lookups.requests import subject_of
from bridgebeats.lookups.search import Judgement, Search, Searcher
from bridgebeats.lookups.stored import LinkResult, Progress, ProviderFinding, music_from_json, music_to_json
from bridgebeats.music.links import read_link
from bridgebeats.music.matching import same_details
from bridgebeats.music.models import Music, Query
from bridgebeats.music.services import LABELS
from bridgebeats.providers.base import Provider
from bridgebeats.providers.registry import NAMES
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers
from bridgebeats.runtime.provider_status import ProviderStatus

PATIENCE = 3.0  # seconds that a person waits for one provider to identify music before others are asked

LINK_WINS = "the row's details are not those of its link, so the link was used"
NOT_READ = "the row's own link, which was not checked"


class Need(NamedTuple):
    question: Question
    refresh: bool
    """A stale reply gives a hit meanwhile."""
    held: bool


@dataclass(slots=True)
class Plan:
    progress: Progress
    needs: dict[str, Need]
    """By provider: the next question that has no fresh reply."""
    judgements: list[Judgement]
    unanswered: list[str]
    """Every question that the catalogue had no reply to."""
    unknown_because: tuple[Saga.Status, str] | None
    """Set when nothing more can be asked and the music is still unknown."""
    others_could_answer: bool
    """A person waits for a preferred provider, so plan again once `PATIENCE` is over."""


def naming(provider: str, reason: str) -> str:
    """The reason, with the provider that it is about unless it names it already."""
    label = LABELS.get(provider, "The link")
    return reason if label in reason else f"{label}: {reason}"


def plan_next_steps(saga: Saga, catalogue: Catalogue, status: ProviderStatus) -> Plan:
    return _Planner(saga, catalogue, status).plan()


@dataclass(slots=True)
class _Identity:
    """What identifying has found out, whether or not it has found the music."""

    query: Query
    anchor: Search | None = None
    source: LinkResult | None = None
    link_is_dead: bool = False
    note: str = ""
    searches: dict[str, Search] = field(default_factory=dict)
    """By provider, the one that says most."""
    sought: bool = False
    """A code or a name was looked for."""


class _Planner:
    def __init__(self, saga: Saga, catalogue: Catalogue, status: ProviderStatus) -> None:
        self._saga = saga
        self._status = status
        self._searcher = Searcher(saga, catalogue)
        self._services = providers.for_feeds() if saga.discovered else providers.music_services()
        self._person_waits = saga.lane == Lane.INTERACTIVE
        self._identity = _Identity(saga.query)
        self._needs: dict[str, Need] = {}
        self._others_could_answer = False
        self._late = {
            name
            for name, step in saga.steps.items()
            if step["lane"] == Lane.INTERACTIVE and time.time() - step["since"] >= PATIENCE
        }

    def plan(self) -> Plan:
        progress, unknown_because = self._saga.progress, None
        if progress.get("final"):
            progress = self._search_everywhere(progress)
        elif identified := self._identify():
            progress = identified
        elif not self._is_waiting:
            progress, unknown_because = self._conclude_unknown()
        # Otherwise whatever was known before is still served while the questions are asked.
        return Plan(
            progress,
            {} if unknown_because else self._needs,
            self._searcher.judgements,
            self._searcher.unanswered,
            unknown_because,
            self._others_could_answer,
        )

    # Identifying the music

    def _identify(self) -> Progress | None:
        identity, hint = self._identity, self._saga.hint
        if identity.query.kind == "short_link":
            self._follow_short_link()
        if identity.query.kind in ("track", "album"):
            self._identify_link(hint)
        elif identity.query.kind in ("isrc", "upc", "text"):
            identity.anchor = self._find(hint or subject_of(identity.query))
            if identity.query.or_album and not (identity.anchor or hint or self._is_waiting or self._failed):
                identity.anchor = self._find(replace(subject_of(identity.query), kind="album"))
        return self._settle_on(identity.anchor) if identity.anchor else None

    def _follow_short_link(self) -> None:
        short_link = self._identity.query
        for follower in providers.with_queues().values():
            if steps := follower.read(short_link):
                if destination := self._note(self._searcher.read(follower, steps)).destination:
                    self._identity.query = read_link(destination)
                return

    def _identify_link(self, hint: Music | None) -> None:
        """A row that says enough spares the call that reads its link, unless its music is in doubt."""
        identity, link = self._identity, self._identity.query
        own = self._services.get(link.provider or "")
        is_cheap = bool(own and not own.source_only)
        says_enough = hint and hint.title and (hint.code or (hint.album and not is_cheap))
        hint_first = says_enough or not own or own.has_uploads
        guess = self._find(hint, wanted_only=is_cheap) if hint and hint_first else None
        if hint and guess and same_details(hint, guess.record):
            identity.anchor, identity.source = guess, _unread(link)
            return
        if self._is_waiting and not guess:
            return
        if read := self._read_link():
            identity.source = _source(link, read)
            identity.anchor = self._find(read.record) if read.provider.has_uploads else read
            if hint and not (read.provider.has_uploads or same_details(hint, read.record)):
                identity.note = LINK_WINS
        elif hint and not self._is_waiting:
            identity.link_is_dead = bool(own and not identity.searches[own.name].failure)
            identity.source = None if identity.link_is_dead else _unread(link)
            identity.anchor = guess or self._find(hint)

    def _read_link(self) -> Search | None:
        """A bridge stands in if the link's own provider is off, fails, or keeps a person waiting.

        Previews can stay blocked for good, so a job does not wait for them either.
        """
        link = self._identity.query
        for reader in sorted(self._services.values(), key=lambda one: one.name != link.provider):
            if not (steps := reader.read(link)):
                continue
            search = self._note(self._searcher.read(reader, steps))
            if search.hit:
                return search
            cannot_wait = self._person_waits or reader.source_only
            if not (search.failure or (cannot_wait and self._is_held(search))):
                break
        return None

    def _find(self, subject: Music, *, wanted_only: bool = False) -> Search | None:
        """The hit of the most preferred provider, and a hit by code before any by name."""
        self._identity.sought = True
        for group in self._identifiers(subject, wanted_only):
            if subject.code and (hit := self._first_hit(subject, group, by_code=True)):
                return hit
            if not self._must_wait and (hit := self._first_hit(subject, group, by_code=False)):
                return hit
            if self._must_wait:
                break
        return None

    def _identifiers(self, subject: Music, wanted_only: bool = False) -> Iterator[list[Provider]]:
        """The providers that may identify music, in groups: the wanted before the others, the slow last.

        The others help when the subject lacks a code or a title, or when all the wanted are slow.
        A slow one is worth it only for a bare code.
        """
        saga, identity = self._saga, self._identity
        source = None if identity.link_is_dead else identity.query.provider
        candidates = [one for one in self._services.values() if not one.source_only and one.name != source]
        wanted = [one for one in candidates if one.name in saga.providers]
        could_help = not (subject.code and subject.title) or all(one.slow for one in wanted)
        others_help = could_help and not (wanted_only or saga.discovered)
        for slow in (False, True):
            yield [one for one in wanted if one.slow == slow]
            if others_help and not (slow and subject.title):
                yield [one for one in candidates if one.slow == slow and one not in wanted]

    def _first_hit(self, subject: Music, group: Sequence[Provider], *, by_code: bool) -> Search | None:
        """A hit counts once each provider before it has missed, has failed, is paused or is late.

        A name goes to one provider at a time, because the code that a hit brings can be asked of the rest
        in batches. Wanted providers get a code together, since each will be asked for it in any case.
        """
        must_wait = missed = False
        for provider in group:
            together = (by_code and provider.name in self._saga.providers) or (missed and self._person_waits)
            if must_wait and not together:
                break
            steps = provider.by_code(subject) if by_code else provider.by_name(subject)
            search = self._searcher.find(provider, steps, subject, need_code=True)
            if steps or provider.name not in self._identity.searches:  # asking nothing must not hide a miss
                self._note(search)
            if search.hit and not must_wait:
                return search
            must_wait |= search.is_pending and not (self._is_held(search) or provider.name in self._late)
            self._others_could_answer |= must_wait and self._person_waits
            missed |= search.is_miss
        return None

    def _settle_on(self, anchor: Search) -> Progress:
        identity, music = self._identity, anchor.record
        if lender := None if music.code else self._borrow_code(anchor):
            is_explicit = music.explicit is None and lender.record.explicit
            music = replace(music, code=lender.record.code, explicit=is_explicit or music.explicit)
        is_foreign = anchor.provider.name == identity.query.provider and not anchor.plays_here
        # A provider whose copy does not play here is searched for one that does.
        known = [one for one in (anchor, lender) if one and one.plays_here]
        described = music_to_json(music)
        failed = [search for search in identity.searches.values() if search.failure and not search.hit]
        final = not self._needs
        progress: Progress = {
            "music": described,
            "anchor": ref_of(anchor.provider.name, music.kind, music.link.id if music.link else ""),
            "confidence": anchor.confidence,
            "final": final,
            "findings": {one.provider.name: one.finding(described, final) for one in (*failed, *known)},
        }
        if identity.query is not self._saga.query and identity.query.url:
            progress["destination"] = identity.query.url
        if identity.source:
            progress["source"] = {identity.query.provider or "": identity.source}
        if is_foreign:
            progress["source_is_foreign"] = True
        if lender:
            progress["code_confidence"] = lender.confidence
        if (lender or anchor).has_twin:
            progress["has_twin"] = True
        if identity.note:
            progress["note"] = identity.note
        self._drop_optional_needs()
        return progress if self._must_wait else self._search_everywhere(progress, music)

    def _borrow_code(self, anchor: Search) -> Search | None:
        """A record with no code gets that of the first quick provider that has the same music."""
        for group in self._identifiers(anchor.record):
            lenders = [
                one for one in group if one.states_codes and not one.slow and one is not anchor.provider
            ]
            if not self._must_wait and (hit := self._first_hit(anchor.record, lenders, by_code=False)):
                return hit if hit.record.code else None
        return None

    def _drop_optional_needs(self) -> None:
        """Once the music is known, a paused provider that nobody wants is not waited for."""
        required = (*self._saga.providers, self._identity.query.provider)
        self._needs = {name: need for name, need in self._needs.items() if name in required or not need.held}

    def _conclude_unknown(self) -> tuple[Progress, tuple[Saga.Status, str]]:
        identity = self._identity
        findings = {name: search.finding({}, True) for name, search in identity.searches.items()}
        progress: Progress = {"findings": self._turned_off() | findings}
        if identity.query is not self._saga.query and identity.query.url:
            progress["destination"] = identity.query.url
        return progress, self._why_unknown(progress["findings"])

    def _why_unknown(self, findings: dict[str, ProviderFinding]) -> tuple[Saga.Status, str]:
        query, searches = self._identity.query, self._identity.searches.values()
        source = query.provider or ""
        if failed := [name for name, finding in findings.items() if finding["state"] == "failed"]:
            name = source if source in failed else failed[0]
            return Saga.Status.FAILED, naming(name, findings[name]["reason"])
        if query.kind in ("unsupported", "not_music"):
            return Saga.Status.UNSUPPORTED, query.reason or ""
        if self._identity.sought and not any(finding["checked_at"] for finding in findings.values()):
            return Saga.Status.UNSUPPORTED, "No enabled provider can look up a code that comes with no name."
        if self._identity.sought:
            near_misses = (search.reason for search in searches if search.is_near)
            return Saga.Status.NOT_FOUND, next(near_misses, "no service that was asked has it")
        if query.kind == "short_link":
            return Saga.Status.NOT_FOUND, next(iter(searches)).reason or "the short link leads nowhere"
        if source not in NAMES:
            if bridge := next((search.provider for search in searches), None):
                return Saga.Status.NOT_FOUND, f"{bridge.label} does not know this {LABELS[source]} link"
            return Saga.Status.UNSUPPORTED, f"{LABELS[source]} links are read by MusicBrainz, which is off."
        if source not in self._services:
            advice = f"To read this {LABELS[source]} link, {providers.how_to_enable(source)}."
            return Saga.Status.UNSUPPORTED, advice
        no_such = f"{self._services[source].label} has no such {query.kind} in {self._saga.country}"
        findings[source]["reason"] = self._identity.searches[source].reason or no_such
        return Saga.Status.NOT_FOUND, findings[source]["reason"]

    # Finding it everywhere else

    def _search_everywhere(self, progress: Progress, music: Music | None = None) -> Progress:
        """A finding that is final stands. Unless the music is final too, it has just been identified anew."""
        findings = self._turned_off() | progress["findings"]
        source = () if "source_is_foreign" in progress else progress.get("source", ())
        for name in self._saga.providers:
            if name in source or (name in findings and (findings[name]["final"] or not progress["final"])):
                continue
            music = music or music_from_json(progress["music"])
            search, asking = self._search(self._services[name], music, "has_twin" in progress)
            for one in asking:
                self._need(one)
            if search.by != "search":
                search.confidence = min(search.confidence, progress.get("code_confidence", 1))
            if search.is_pending:
                findings.pop(name, None)
            else:
                findings[name] = search.finding(
                    progress["music"], progress["final"] and not (asking or search.stands_in)
                )
        return {**progress, "findings": findings}

    def _search(self, provider: Provider, music: Music, has_twin: bool) -> tuple[Search, list[Search]]:
        """How it stands, and the searches whose next questions are to be asked."""
        if provider.bridges and (provider.serves_jobs or not self._saga.discovered):
            bridged = BridgedSearch(self._searcher, provider, self._services, self._is_held)
            return bridged.run(music, has_twin=has_twin)
        search = self._searcher.find(provider, provider.find(music), music)
        return search, [search] if search.next else []

    def _turned_off(self) -> dict[str, ProviderFinding]:
        return {
            name: {"state": "failed", "reason": "no longer enabled", "checked_at": 0, "final": True}
            for name in self._saga.providers
            if name not in self._services
        }

    # Keeping track of what must be asked

    def _note(self, search: Search) -> Search:
        """Remember a search that was made to identify the music."""
        searches, name = self._identity.searches, search.provider.name
        if name not in searches or not (
            searches[name].failure or (searches[name].is_near and search.is_miss)
        ):
            searches[name] = search
        self._need(search)
        return search

    def _need(self, search: Search) -> None:
        """A provider has one step at a time, and identifying comes first."""
        if search.next:
            need = Need(search.next, not search.is_pending, self._is_held(search))
            self._needs.setdefault(search.provider.name, need)

    def _is_held(self, search: Search) -> bool:
        return bool(search.next and self._status.blocker(search.provider.name, search.next.operation))

    @property
    def _failed(self) -> bool:
        return any(search.failure for search in self._identity.searches.values())

    @property
    def _is_waiting(self) -> bool:
        return any(not need.refresh for need in self._needs.values())

    @property
    def _must_wait(self) -> bool:
        """For a provider that is neither paused nor late, and so will answer soon."""
        return any(
            not (need.refresh or need.held or name in self._late) for name, need in self._needs.items()
        )


def _source(link: Query, read: Search) -> LinkResult:
    """The provider's own address is the better one, if the record is that of this very id."""
    own = None if read.provider.has_uploads else read.record.link
    url = own.url if own and own.id == link.id else link.url
    return {"id": link.id or "", "url": url or "", "matched_by": "source", "confidence": 1.0}


def _unread(link: Query) -> LinkResult:
    return {
        "id": link.id or "",
        "url": link.url or "",
        "matched_by": "row",
        "confidence": 0,
        "reasons": [NOT_READ],
    }
