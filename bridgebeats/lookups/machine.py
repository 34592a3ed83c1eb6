"""Every change that can happen to a saga. `docs/architecture.md` draws them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from bridgebeats import db
from bridgebeats.lookups.catalogue import Catalogue, Question
from bridgebeats.lookups.models import Saga, name_of
from bridgebeats.lookups.planner import Need, Plan, naming
from bridgebeats.lookups.requests import LookupRequest
from bridgebeats.lookups.search import Judgement
from bridgebeats.lookups.stored import (
    Json,
    Progress,
    ProviderFinding,
    QueuedStep,
    music_from_json,
    music_to_json,
    query_to_json,
)
from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers, tunables

LONGEST_TIMELINE = 60
MOST_CALLERS = 5  # later ones wait for these
MOST_REJECTIONS_KEPT = 5
REPRIEVE = timedelta(hours=1)


class SagaState:
    """A saga during one unit of work. After most changes it needs a plan, which `apply_plan` takes in."""

    def __init__(self, saga: Saga, now: datetime) -> None:
        self.saga = saga
        self.now = now
        self.changed = saga._state.adding
        self.needs_plan = False
        self.others_could_answer = False
        self.was_open = saga.is_open and not saga._state.adding
        self.progress_before = saga.progress
        self.new_steps: set[str] = set()
        """The providers whose steps are to be enqueued."""
        self.new_callers: list[Caller] = []
        """Those for whom the other steps are to be enqueued too."""
        self.epoch_before = saga.epoch
        self._answered: dict[str, QueuedStep] = {}

    @classmethod
    def open(cls, request: LookupRequest, now: datetime) -> Self:
        hint = request.useful_hint
        saga = db.new(
            Saga,
            key=request.key,
            stored_query=query_to_json(request.query),
            stored_hint=hint and music_to_json(hint),
            country=request.country,
            discovered=request.discovered,
            lane=request.lane,
            stored_callers=[list(request.caller)],
            opened_at=now,
            due_at=now + timedelta(seconds=tunables.SAGA_EXPIRY.value),
        )
        return cls(saga, now)

    # What callers and operators do

    def join(self, request: LookupRequest, catalogue: Catalogue) -> None:
        """Add the caller's providers, raise the lane, and start again if anything failed or is stale."""
        saga = self.saga
        wanted = [
            name for name in request.providers if name in saga.providers or name not in request.postponed
        ]
        if not saga.is_open:
            saga.stored_callers = [list(request.caller)]  # stored only if it opens again
        elif request.lane.outranks(saga.lane):
            self._set(lane=request.lane, stored_callers=[list(request.caller)])
            self.needs_plan = True
        elif request.lane == saga.lane:
            self._add_caller(request.caller)
        failed = saga.failures or self._has_failed_finding()
        if failed or set(wanted) != set(saga.providers) or self._is_stale(catalogue):
            self._set(providers=wanted)
            self._start_again(request.lane)

    def replay(self) -> None:
        """Ask again the questions that failed."""
        if self.saga.failures:
            self._start_again(Lane(self.saga.lane))

    def look_up_again(self) -> None:
        """Ask every question again, whatever the catalogue has, at interactive speed."""
        progress: Progress = {**self.saga.progress, "findings": {}}
        self._set(progress=progress, ignores_before=self.now, lane=Lane.INTERACTIVE, steps={})
        self._start_again(Lane.INTERACTIVE)

    def forget_findings(self) -> None:
        """Have the next caller's request planned from the replies as they are then."""
        self._set(progress={**self.saga.progress, "final": False})

    # What workers do

    def current_step(self, provider: str, generation: int) -> QueuedStep | None:
        step = self.saga.steps.get(provider)
        return step if step and step["generation"] == generation else None

    def apply_reply(self, provider: str) -> None:
        """The provider's step has its reply in the catalogue, or is no longer worth a call."""
        steps = dict(self.saga.steps)
        step = steps.pop(provider)
        self._answered[step["question"]] = step
        self._set(steps=steps)
        self.needs_plan = True

    def fail_step(self, provider: str, reason: str) -> None:
        question = self.saga.steps[provider]["question"]
        self.apply_reply(provider)
        self._set(failures=self.saga.failures | {question: reason})
        self._record([self._event(Question.parse(question), "failed") | {"reason": reason}])

    def lose_steps(self) -> None:
        """One of its messages is gone, so the sweep must enqueue its steps again."""
        self._set(epoch=0)
        self.epoch_before = 0

    def seek_stand_ins(self) -> None:
        """A provider that it waits for is paused or late."""
        self.needs_plan = self.saga.is_open

    def postpone_expiry(self) -> None:
        self._set(due_at=self.now + REPRIEVE)

    def give_up(self, reason: str) -> None:
        """Make no more calls. Whatever has no answer has failed, so no other provider stands in."""
        saga = self.saga
        pending = [name for name, step in saga.steps.items() if not step["refresh"]]
        failed: ProviderFinding = {"state": "failed", "reason": reason, "checked_at": 0, "final": True}
        findings = dict.fromkeys(saga.awaited.split(), failed) | saga.progress.get("findings", {})
        findings |= {name: failed for name in pending if "link" not in findings[name]}
        for provider in list(saga.steps):
            self.fail_step(provider, reason)
        self.needs_plan = False
        self._set(progress={**saga.progress, "findings": findings})
        why = naming(next(iter(pending), ""), reason)
        self._finish(None if "music" in saga.progress else (Saga.Status.FAILED, why))

    # What the planner has worked out

    def apply_plan(self, plan: Plan) -> None:
        self.needs_plan, self.others_could_answer = False, plan.others_could_answer
        music = plan.progress.get("music")
        if music != self.saga.progress.get("music") or not self.saga.title:
            described = music_from_json(music) if music else self.saga.hint
            self._set(title=name_of(described) if described else "")
        self._set(progress=plan.progress)
        self._set(steps={name: self._step_for(name, need) for name, need in plan.needs.items()})
        if self.changed:
            self._record(self._events(plan.judgements))
        if plan.needs:
            self._stay_open()
        else:
            self._finish(plan.unknown_because)

    def show_on(self, page_id: str | None) -> None:
        self._set(page_id=page_id)

    def _add_caller(self, caller: Caller) -> None:
        """So that nobody waits in another's line, or for another's share of a budget."""
        callers = self.saga.callers
        if caller not in callers and len(callers) < MOST_CALLERS:
            self._set(stored_callers=[list(one) for one in (*callers, caller)])
            self.new_callers.append(caller)

    def _step_for(self, provider: str, need: Need) -> QueuedStep:
        """The step that is queued already, unless it asks something else or belongs in a higher lane now."""
        lane, old = self._lane_for(provider, need), self.saga.steps.get(provider)
        if old and old["question"] == need.question.key and not lane.outranks(old["lane"]):
            return {**old, "refresh": need.refresh, "held": need.held}
        self.new_steps.add(provider)
        self._set(generation=self.saga.generation + 1, epoch=0)
        return {
            "question": need.question.key,
            "generation": self.saga.generation,
            "lane": lane,
            "since": self.now.timestamp(),
            "refresh": need.refresh,
            "held": need.held,
        }

    def _lane_for(self, provider: str, need: Need) -> Lane:
        if self.saga.discovered and providers.with_queues()[provider].slow:
            return Lane.BULK
        if need.refresh and self.saga.lane == Lane.INTERACTIVE:
            return Lane.BACKGROUND  # nobody waits for it
        return Lane(self.saga.lane)

    def _stay_open(self) -> None:
        saga = self.saga
        answered = {*saga.progress.get("findings", ()), *saga.progress.get("source", ())}
        unanswered = [name for name in saga.providers if name not in answered]
        self._set(awaited=" ".join(dict.fromkeys([*saga.steps, *unanswered])))
        if not saga.is_open:
            expiry = self.now + timedelta(seconds=tunables.SAGA_EXPIRY.value)
            self._set(status=Saga.Status.OPEN, reason="", due_at=expiry)

    def _finish(self, unknown_because: tuple[Saga.Status, str] | None) -> None:
        saga = self.saga
        failed = self._has_failed_finding()
        status, reason = unknown_because or (Saga.Status.PARTIAL if failed else Saga.Status.COMPLETE, "")
        self._set(status=status, reason=reason, awaited="")
        if self.changed:
            saga.due_at = self.now

    def _has_failed_finding(self) -> bool:
        return any(one["state"] == "failed" for one in self.saga.progress.get("findings", {}).values())

    def _is_stale(self, catalogue: Catalogue) -> bool:
        """Music that was not found is always planned again, since a provider may have been enabled."""
        saga = self.saga
        if not saga.progress.get("final"):
            return not saga.steps
        now = self.now.timestamp()
        return not saga.is_open and any(
            not one["final"]
            or now - one["checked_at"] > catalogue.lifetime(name, hit=one["state"] == "found")
            for name, one in saga.progress["findings"].items()
        )

    def _start_again(self, lane: Lane) -> None:
        """What was found is still served, until the planner has something better."""
        saga = self.saga
        if not saga.is_open:
            saga.lane, saga.opened_at = lane, self.now  # stored only if the plan changes something
        findings = saga.progress.get("findings", {})
        if saga.failures or "music" in saga.progress:
            kept = {name: one for name, one in findings.items() if one["state"] != "failed"}
            self._set(failures={}, progress={**saga.progress, "final": False, "findings": kept})
        self.needs_plan = True

    def _set(self, **values: object) -> None:
        """The JSON in a saga is replaced, never changed in place, so that a change can be told."""
        if not values.items() <= self.saga.__dict__.items():
            self.saga.__dict__.update(values)
            self.changed = True

    # The timeline that the console shows

    def _events(self, judgements: Iterable[Judgement]) -> list[Json]:
        """Each reply once. A hit by id or code is left out when nobody waits: a job would store millions."""
        saga = self.saga
        everything, opened_at = saga.lane == Lane.INTERACTIVE, saga.opened_at.timestamp()
        seen = {
            event["question"] for event in saga.timeline if event["at"] >= opened_at
        } - self._answered.keys()
        events = []
        for question, by, decision in judgements:
            hit = decision.match
            if (everything or not hit or by == "search") and question.key not in seen:
                seen.add(question.key)
                event = self._event(question, "hit" if hit else "miss")
                if hit and hit.link:
                    event["url"] = hit.link.url
                if decision.rejected:
                    event["turned_down"] = [
                        {"name": name_of(music), "url": music.link and music.link.url, "reason": reason}
                        for music, reason in decision.rejected[:MOST_REJECTIONS_KEPT]
                    ]
                events.append(event)
        return events

    def _event(self, question: Question, outcome: str) -> Json:
        """With no lane, the catalogue had the reply already."""
        step, now = self._answered.get(question.key), self.now.timestamp()
        return {
            "question": question.key,
            "lane": step["lane"] if step else "",
            "asked_at": step["since"] if step else now,
            "at": now,
            "outcome": outcome,
        }

    def _record(self, events: list[Json]) -> None:
        if events:
            self._set(timeline=[*self.saga.timeline, *events][-LONGEST_TIMELINE:])
