"""What a provider's reply to one step means for its saga."""

from collections.abc import Sequence
from typing import Any

from bridgebeats.lookups.case import Case, State
from bridgebeats.lookups.models import Item, ProviderState, name_of
from bridgebeats.music.links import read_link
from bridgebeats.music.matching import Decision, choose, name_key
from bridgebeats.music.models import Music
from bridgebeats.providers.base import Missing, Provider, Redirect, Step
from bridgebeats.runtime import providers

MOST_REJECTIONS_KEPT = 5
BRIDGED_CONFIDENCE = 0.9  # people entered these links, and we cannot check them at their service


def hear(case: Case, state: ProviderState, candidates: Any) -> None:
    provider, step = providers.with_queues()[state.provider], state.step
    case.update(state, tried=[*state.tried, case.step_key(step)])
    if isinstance(candidates, Redirect | Missing):
        _follow(case, state, candidates)
        return
    reading = step.by == "source" and case.is_link and provider.name == case.saga.query.provider
    subject = None if reading else case.subject
    candidates = [music for music in candidates if reading or not music.unplayable]
    decision = choose(subject, candidates) if subject else _take_on_trust(step, candidates)
    hit = decision.match
    turned_down = [
        {"name": name_of(music), "url": music.link and music.link.url, "reason": reason}
        for music, reason in decision.rejected[:MOST_REJECTIONS_KEPT]
    ]
    case.note(state, "hit" if hit else "miss", url=hit and hit.link and hit.link.url, turned_down=turned_down)
    if hit is None:
        case.settle(state, State.WAITING, _best_reason(state, decision))
    elif provider.source_only:
        case.set_hint(hit)
        case.settle(state, State.FOUND)
    elif not case.climb(state, filter(None, [provider.detail(step, hit, need_code=not _has_code(case))])):
        item = _item_for(case, state, hit, is_source=reading)
        _record(case, item, provider, step, hit, decision)
        case.settle(state, State.FOUND)


def _follow(case: Case, state: ProviderState, answer: Redirect | Missing) -> None:
    """The saga of a short link becomes the saga of the link that it leads to."""
    if isinstance(answer, Redirect):
        case.note(state, "hit", url=answer.url)
        case.redirect(read_link(answer.url))
        case.settle(state, State.FOUND)
    else:
        case.note(state, "miss", url=None)
        case.settle(state, State.WAITING, answer.reason)


def _take_on_trust(step: Step, candidates: Sequence[Music]) -> Decision:
    """With only a link there is nothing to compare, so the answer stands unless it is of two minds."""
    if not candidates or len({name_key(candidate) for candidate in candidates}) > 1:
        return Decision(
            None, 0, (), tuple((one, "the link is filed under other music too") for one in candidates)
        )
    return Decision(candidates[0], 1.0 if step.by == "source" else BRIDGED_CONFIDENCE, (), ())


def _best_reason(state: ProviderState, decision: Decision) -> str:
    """A near miss on an earlier rung says more than an empty reply on a later one."""
    keep_earlier = state.reason.startswith("only ") or not decision.reasons
    return state.reason if keep_earlier else decision.reasons[0]


def _has_code(case: Case) -> bool:
    return bool(case.item and case.item.code)


def _item_for(case: Case, state: ProviderState, hit: Music, *, is_source: bool) -> Item:
    """The source has the last word: if we took its link for other music, the others start again."""
    if (item := case.item) and (not is_source or case.catalogue.holds(item, hit)):
        return item
    if item:
        for other in case.states.values():
            if other is not state:
                case.restart(other)
    item = case.catalogue.home_of(hit, state.provider)
    case.bind(item)
    return item


def _record(case: Case, item: Item, provider: Provider, step: Step, hit: Music, decision: Decision) -> None:
    catalogue, country, listings = case.catalogue, case.saga.country, case.listings
    old = listings.get(provider.name)
    is_twin = old and old.url and hit.link and old.link.id != hit.link.id and catalogue.is_fresh(old)
    if not is_twin:  # of a listing that other sagas are being served
        catalogue.learn(item, hit, provider.name)
        evidence = {"confidence": decision.confidence, "reasons": list(decision.reasons)}
        catalogue.record(item, provider.name, country, hit.link, matched_by=step.by, **evidence)
    confidence = min(decision.confidence, BRIDGED_CONFIDENCE)
    how = {"matched_by": provider.name, "confidence": confidence, "via": provider.name}
    for link in hit.elsewhere:
        if link.provider not in providers.searchable():
            catalogue.record(item, link.provider, country, link, **how)
