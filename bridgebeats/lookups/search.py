"""One provider's steps for some music, taken as far as the stored replies go."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple, Self

from bridgebeats.lookups.catalogue import Catalogue, Question
from bridgebeats.lookups.models import Saga
from bridgebeats.lookups.stored import Json, LinkResult, ProviderFinding, music_to_json
from bridgebeats.music.matching import Decision, choose, name_key
from bridgebeats.music.models import Link, Music
from bridgebeats.providers.base import Provider, Step
from bridgebeats.runtime import providers

BRIDGED_CONFIDENCE = 0.9  # people entered these links, and we cannot check them at their service
UPLOAD_LENGTH_MS = 3000  # the most by which an upload may differ; more is an intro or another cut
MOST_HITS_READ = 3  # of one reply, in full
TWINS = "only listings that cannot be told apart, such as an explicit and a clean edition"
BORROWED_DETAILS = ("code", "album", "duration_ms", "artwork_url", "genres", "artist_ids")
"""What a description takes from another provider's record if its own has none."""


class Judgement(NamedTuple):
    """What the matcher made of one fresh reply."""

    question: Question
    by: str
    decision: Decision


@dataclass(slots=True)
class Search:
    """It has a hit, is pending, has failed or is a miss."""

    provider: Provider
    hit: Music | None = None
    by: str = ""
    confidence: float = 0
    reasons: Sequence[str] = ()
    plays_here: bool = True
    """If not, the hit tells what the music is, but is no link to give out."""
    has_twin: bool = False
    """The reply listed the hit in an explicit and a clean edition."""
    destination: str = ""
    reason: str = ""
    """Why nothing has been accepted."""
    is_near: bool = False
    """That reason is a near miss, which says more than an empty reply."""
    near: Music | None = None
    """The candidate that it is about."""
    failure: str = ""
    checked_at: float = inf
    next: Question | None = None
    """The first question that has no fresh reply. With a hit, it is asked as a refresh."""
    stands_in: bool = False
    """A better route was paused, so the next caller has it tried again."""
    records: Sequence[Music] = ()
    """Those of the last reply."""
    searched: Container[str] = ()
    """The services that the saga searches itself, for which it passes on none of its hit's other links."""

    @property
    def record(self) -> Music:
        assert self.hit
        return self.hit

    @property
    def is_pending(self) -> bool:
        return bool(self.next) and not (self.hit or self.destination)

    @property
    def is_miss(self) -> bool:
        return not (self.hit or self.destination or self.next or self.failure)

    def accept(self, step: Step, decision: Decision) -> Self:
        self.hit, self.by = decision.match, step.by
        self.confidence, self.reasons = decision.confidence, decision.reasons
        return self

    def finding(self, music: Json, final: bool) -> ProviderFinding:
        """`music` is the description that it was searched for."""
        at = 0 if self.checked_at == inf else self.checked_at
        if self.failure and not (self.hit or self.destination):
            return {"state": "failed", "reason": self.failure, "checked_at": at, "final": final}
        if not ((hit := self.hit) and self.plays_here):
            return self._miss(at, final)
        finding: ProviderFinding = {"state": "found", "checked_at": at, "final": final}
        if hit.link and not (self.provider.has_uploads and self.by == "source"):
            finding["link"] = _link_result(hit.link, self.by, self.confidence)
            if self.reasons:
                finding["link"]["reasons"] = list(self.reasons)
        if hit.code:
            finding["code"] = hit.code
        if gaps := [name for name in BORROWED_DETAILS if name not in music]:
            stated = music_to_json(hit)
            if details := {name: stated[name] for name in gaps if name in stated}:
                finding["details"] = details
        if links := [link for link in hit.elsewhere if link.provider not in self.searched]:
            confidence = min(self.confidence, BRIDGED_CONFIDENCE)
            finding["elsewhere"] = {
                it.provider: _link_result(it, self.provider.name, confidence) for it in links
            }
        return finding

    def _miss(self, at: float, final: bool) -> ProviderFinding:
        reason, near = self.reason or "nothing found", self.near
        miss: ProviderFinding = {"state": "not_found", "reason": reason, "checked_at": at, "final": final}
        if not self.plays_here:
            miss["not_sold_here"] = True
        elif near and near.link and not (near.unplayable or self.provider.source_only):
            miss["near"] = {
                "title": near.title,
                "artists": list(near.artists),
                "url": near.link.url,
                "reason": reason,
            }
        return miss


class Searcher:
    """A reply counts as fresh if it was when the saga opened, so none expires under a saga that lingers."""

    def __init__(self, saga: Saga, catalogue: Catalogue) -> None:
        self.judgements: list[Judgement] = []
        self.unanswered: list[str] = []
        self._saga = saga
        self._catalogue = catalogue
        self._searched = {
            name
            for name, one in providers.music_services().items()
            if not one.source_only or (name in saga.providers and set(one.bridges) - {name})
        }

    def read(self, provider: Provider, steps: Iterable[Step]) -> Search:
        """What a link is. There is nothing to compare the reply with."""
        return self.find(provider, steps, None, need_code=True)

    def candidates(self, bridge: Provider, steps: Iterable[Step]) -> Search:
        """The first reply that proposes any."""
        search = Search(bridge)
        for step in steps:
            decision = self._judge(search, step, _take_first)
            if decision is None or decision.match:
                return search.accept(step, decision) if decision else search
        return search

    def check(
        self, provider: Provider, ids: Sequence[str], subject: Music, *, has_twin: bool = False
    ) -> Search:
        """Read all these candidates at their own service, and choose among them."""
        search = Search(provider)
        records: list[Music] = []

        def choose_among_all(more: Sequence[Music]) -> Decision:
            records.extend(one for one in more if not provider.has_uploads or _is_as_long(subject, one))
            return _choose_unless_twin(subject, records, has_twin)

        for step in provider.read_candidates(subject.kind, ids):
            search.is_near = False
            if (decision := self._judge(search, step, choose_among_all)) is None:
                return search
        if decision and decision.match:
            if not decision.match.unplayable:
                return search.accept(step, decision)
            search.is_near, search.reason = True, f"it does not play in {self._saga.country}"
        return search

    def find(
        self, provider: Provider, steps: Iterable[Step], subject: Music | None, *, need_code: bool = False
    ) -> Search:
        """The first hit of these steps that plays here, or else the first that does not.

        With `need_code`, a hit that states no code is read in full.
        """
        search, country = Search(provider, searched=self._searched), self._saga.country
        elsewhere: tuple[Step, Decision] | None = None
        for step in steps:
            decide = partial(_choose_playable, subject) if subject else partial(_take_on_trust, step)
            for decision in self._decisions(search, step, decide, need_code):
                if decision is None or search.destination:
                    return search
                if decision.match and not decision.match.unplayable and step.country in (None, country):
                    return search.accept(step, decision)
                if decision.match:
                    elsewhere = elsewhere or (step, decision)
            if elsewhere and subject is None:
                break
        if elsewhere:
            search.plays_here, search.is_near, search.reason = False, True, f"it does not play in {country}"
            search.accept(*elsewhere)
        return search

    def _decisions(
        self, search: Search, step: Step, decide: Callable[[Sequence[Music]], Decision], need_code: bool
    ) -> Iterator[Decision | None]:
        """On the best hit of a step and then the next, since a full record can show that one is no use."""
        decision = self._judge(search, step, decide)
        records = search.records
        for _ in range(MOST_HITS_READ):
            if not (decision and (hit := decision.match)):
                yield decision
                return
            search.has_twin |= _has_twin(hit, records)
            if not (detail := search.provider.detail(step, hit, need_code=need_code)):
                yield decision
                return
            yield self._judge(search, detail, decide)
            # A clean edition does not stand in for an explicit one that does not play.
            records = [one for one in records if one is not hit and one.explicit == hit.explicit]
            decision = decide(records)

    def _judge(
        self, search: Search, step: Step, decide: Callable[[Sequence[Music]], Decision]
    ) -> Decision | None:
        """None if there is no reply, fresh or stale."""
        saga, name = self._saga, search.provider.name
        question = Question(name, step.operation, step.country or saga.country, step.value)
        reply = self._catalogue.get(question.key)
        if reply is None or (saga.ignores_before and reply.fetched_at < saga.ignores_before):
            self.unanswered.append(question.key)
            self._ask(search, question)
            return None
        decision, search.records = decide(reply.records), reply.records
        hit, fetched_at = bool(decision.match or reply.destination), reply.fetched_at.timestamp()
        if fetched_at + self._catalogue.lifetime(name, hit=hit) > saga.opened_at.timestamp():
            self.judgements.append(Judgement(question, step.by, decision))
        else:
            self._ask(search, question)
        search.destination = reply.destination
        search.checked_at = fetched_at if hit else min(search.checked_at, fetched_at)
        if not (hit or search.is_near):
            search.reason = reply.reason or next(iter(decision.reasons), search.reason)
            search.is_near = decision.near is not None
            search.near = decision.near if question.country == saga.country else None
        return decision

    def _ask(self, search: Search, question: Question) -> None:
        """A question that has failed is not asked again until someone repeats the lookup."""
        if not (search.next or search.failure):
            search.failure = self._saga.failures.get(question.key, "")
            search.next = None if search.failure else question


def _choose_playable(subject: Music, records: Sequence[Music]) -> Decision:
    """If the subject does not say which it is, a tie goes to the explicit original and not to its edit."""
    if subject.explicit is None:
        records = sorted(records, key=lambda record: not record.explicit)
    playable = [record for record in records if not record.unplayable]
    decision = choose(subject, playable)
    return decision if decision.match or len(playable) == len(records) else choose(subject, records)


def _choose_unless_twin(subject: Music, records: Sequence[Music], has_twin: bool) -> Decision:
    """Previews and uploads do not say what is explicit, so a clean edition looks just like the original."""
    decision = _choose_playable(subject, records)
    if not (match := decision.match) or match.explicit is not None:
        return decision
    alike = Counter(_appearance(one) for one in records if not one.unplayable and one.explicit is None)
    if has_twin or alike[_appearance(match)] > 1:
        return Decision(None, 0, (TWINS,), tuple((one, TWINS) for one in records), match)
    return decision


def _has_twin(hit: Music, records: Sequence[Music]) -> bool:
    flags = {one.explicit for one in records if _appearance(one) == _appearance(hit)}
    return flags >= {True, False}


def _appearance(record: Music) -> tuple[object, ...]:
    return record.title, record.artists, record.album, record.duration_ms


def _is_as_long(subject: Music, upload: Music) -> bool:
    """With no length to compare, only a label's upload, which names its album, is trusted."""
    if subject.duration_ms and upload.duration_ms:
        return abs(subject.duration_ms - upload.duration_ms) <= UPLOAD_LENGTH_MS
    return bool(upload.album)


def _take_first(records: Sequence[Music]) -> Decision:
    return Decision(records[0] if records else None, 0, (), ())


def _take_on_trust(step: Step, records: Sequence[Music]) -> Decision:
    """The first record stands, unless a bridge files the link under different music too."""
    if not records or (len(records) > 1 and len(set(map(name_key, records))) > 1):
        return Decision(
            None, 0, (), tuple((one, "the link is filed under other music too") for one in records)
        )
    return Decision(records[0], 1.0 if step.by == "source" else BRIDGED_CONFIDENCE, (), ())


def _link_result(link: Link, by: str, confidence: float) -> LinkResult:
    return {"id": link.id, "url": link.url, "matched_by": by, "confidence": confidence}
