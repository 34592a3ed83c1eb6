"""Random histories of lookups, for G13: after any of them, an answer is what a fresh installation gives.

The engine runs here with no broker, so that the order of replies is ours to choose. The real clients ask the
untidy simulator, once for each distinct call.
"""

import random
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import cache
from unittest import mock

from django.db import transaction
from django.utils import timezone

from bridgebeats import lookups
from bridgebeats.lookups import corrections, maintenance, store
from bridgebeats.lookups.catalogue import Question, reply_to
from bridgebeats.lookups.models import Correction, Listing, Page, Reply, Saga
from bridgebeats.lookups.worker import AnsweredStep, apply_replies
from bridgebeats.music.inputs import identify, identify_typed
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.policy import EVERY_OPERATION, Cause
from bridgebeats.runtime import providers
from bridgebeats.runtime.models import ProviderPause
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.editions import EDITIONS
from bridgebeats.simulator.music import STORES, Track
from bridgebeats.simulator.short_links import short_link
from tests.lookups.truth import name_of, row_of

SONGS = 150
CATALOGUE = Catalogue(
    **dict.fromkeys(
        ("on_single", "on_compilation", "japanese_compilation", "rerecorded", "clean_twin", "live_album"), 0.4
    ),
    **dict.fromkeys(("missing", "refiled", "unplayable"), 0.08),
    japanese_ids=0.3,
    musicbrainz_links=0.5,
    listenbrainz_knows=0.7,
    namesake_first=0.4,
)
"""The default one, with far more songs that have several copies and versions, or that a service lacks."""
SERVICES = (*STORES, "youtube")
MAY_DIFFER = ("id", "page_url", "genres")
ALL = 1000  # more calls than any history needs


@cache
def fetch(provider, operation, values, country):
    return provider.fetch(operation, values, country)


class Installation:
    def __init__(self):
        self.now = timezone.now()
        self.throttled = set()

    @contextmanager
    def running(self):
        """Nothing that it stores outlasts the block."""
        with (
            mock.patch.object(timezone, "now", lambda: self.now),
            mock.patch.object(store.UnitOfWork, "send", lambda work: None),
            mock.patch.object(maintenance, "forget_answers", lambda: None),
            mock.patch.object(corrections.corrections_changed, "send_robust", lambda sender: None),
            transaction.atomic(),
        ):
            yield self
            transaction.set_rollback(True)

    def start(self, request):
        return lookups.start([request])[0].saga_id

    def deliver(self, draw, most=ALL):
        """Answers up to so many calls, in a random order. Lower lanes share calls."""
        for _ in range(most):
            if not (waiting := self._waiting()):
                return
            first = draw.choice(waiting)
            name, operation, country, _ = first[1]
            provider = providers.with_queues()[name]
            size = 1 if first[2]["lane"] == "interactive" else provider.batch_sizes[operation]
            others = (one for one in waiting if one is not first and one[1][:3] == first[1][:3])
            batch = [first, *others][:size]
            fetched = fetch(provider, operation, tuple(sorted({one[1].value for one in batch})), country)
            self.now += timedelta(milliseconds=1)
            apply_replies(
                [
                    AnsweredStep(
                        name,
                        store.Ticket(id, step["generation"]),
                        reply_to(asked.key, fetched[asked.value], self.now),
                    )
                    for id, asked, step in batch
                    if asked.value in fetched  # the rest wait for another call, as on the broker
                ]
            )
        assert most < ALL, "the lookups never end"

    def fail_a_step(self, draw):
        """As a dead letter does."""
        if waiting := self._waiting():
            id, question, _ = draw.choice(waiting)
            store.transact(lambda work: work.load([id])[0].fail_step(question.provider, "it broke"))

    def throttle(self, provider):
        self.throttled.add(provider)
        pause = {"until": self.now + timedelta(1000), "cause": Cause.RATE_LIMIT}
        ProviderPause.objects.update_or_create(pause, provider=provider, operation=EVERY_OPERATION)
        self._ask_stand_ins(provider)

    def lift_throttles(self):
        self.throttled.clear()
        ProviderPause.objects.all().delete()

    def cancel(self, saga_id):
        lookups.give_up([saga_id], "cancelled", on_lane=Lane.BACKGROUND)

    def look_up_again(self, saga_id):
        self.now += timedelta(milliseconds=1)
        maintenance.look_up_again(Saga.objects.get(id=saga_id))

    def correct(self, saga_id, service, address):
        if (saga := Saga.objects.get(id=saga_id)).page_id:
            recording = corrections.recording_of(saga)
            if not address:
                corrections.mark_absent(recording, service)
            elif identify(address).kind == recording.description["kind"]:  # a single's name finds its track
                corrections.pin(recording, address)

    def withdraw_corrections(self):
        for correction in Correction.objects.all():
            corrections.withdraw(correction)

    def pass_days(self, days):
        self.now += timedelta(days)
        maintenance.apply_retention()

    def pages(self):
        return {page.id: page.description for page in Page.objects.all()}

    def keep_only_corrections(self):
        """A correction's own page has to stay, but no lookup can find it."""
        for model in (Saga, Reply, Listing):
            model.objects.all()._raw_delete("default")
        Page.objects.exclude(id__in=Correction.objects.values("page"))._raw_delete("default")
        Page.objects.update(code="")

    def _ask_stand_ins(self, provider):
        lookups.ask_stand_ins(provider)

    def _waiting(self):
        return [
            (id, Question.parse(step["question"]), step)
            for id, steps in Saga.objects.filter(status="open").order_by("key").values_list("id", "steps")
            for name, step in sorted(steps.items())
            if name not in self.throttled
        ]


class History:
    """What one seed does to an installation. All of it is about the copies and versions of one song."""

    def __init__(self, seed):
        self.draw = draw = random.Random(seed)
        index = draw.randrange(SONGS)
        self.music = [track for edition in EDITIONS if (track := Track(CATALOGUE, index, edition)).exists]
        if draw.random() < 0.15:
            self.music = list(dict.fromkeys(track.album for track in self.music))
        self.requests = []
        self.corrections = []
        """Each as the request on whose answer it was made, the service, and the address if it is a pin."""
        self.pages = {}
        """As each first was."""

    def request(self):
        """One in four repeats an earlier one, perhaps in another lane."""
        draw = self.draw
        lane = draw.choice([Lane.INTERACTIVE, Lane.BACKGROUND])
        if self.requests and draw.random() < 0.25:
            earlier = draw.choice(self.requests)
            return earlier if earlier.discovered else replace(earlier, lane=lane)
        text, hint, discovered = draw.choice(self._inputs())
        everyone = providers.searchable()
        wanted = draw.choice([everyone, lookups.read_providers(draw.sample(everyone, draw.randint(1, 2)))])
        country = draw.choice(["US", "US", "JP"])
        query = identify(text) if hint or discovered else identify_typed(text)
        request = lookups.LookupRequest(
            query, wanted, country, Lane.BULK if discovered else lane, hint, discovered
        )
        self.requests.append(request)
        return request

    def play(self, engine):
        draw = self.draw
        for _ in range(draw.randint(1, 4)):
            request = self.request()
            if draw.random() < 0.15:
                engine.throttle(draw.choice(list(providers.music_services())))
            postponed = request.providers[draw.randint(1, 4) :] if request.lane == Lane.BACKGROUND else ()
            saga_id = engine.start(replace(request, postponed=postponed))
            engine.deliver(draw, draw.choice([0, 1, 2, 3, ALL, ALL, ALL]))
            self.pages = engine.pages() | self.pages
            self._disturb(engine, request, saga_id)
            self.pages = engine.pages() | self.pages
            if draw.random() < 0.25:
                engine.pass_days(draw.choice([2, 8, 31, 100]))
        engine.lift_throttles()

    def answer(self, engine, request, rival=None):
        """The result once all calls have been made. A `rival` is asked for at about the same time."""
        saga_id = engine.start(request)
        if rival:
            engine.deliver(self.draw, self.draw.randrange(3))
            engine.start(rival)
        engine.deliver(self.draw)
        answer = lookups.get([saga_id], request.providers)[saga_id]
        assert answer.final, request
        return {name: value for name, value in answer.result.items() if name not in MAY_DIFFER}

    def make_correction(self, engine, request, service, address):
        saga_id = engine.start(request)
        engine.deliver(self.draw)
        engine.correct(saga_id, service, address)

    def _disturb(self, engine, request, saga_id):
        draw = self.draw
        match draw.randrange(20):
            case 0 | 1:
                engine.throttle(draw.choice(list(providers.music_services())))
                engine.deliver(draw)
            case 2 | 3:
                engine.fail_a_step(draw)
                engine.deliver(draw, draw.choice([0, ALL]))
            case 4:
                engine.cancel(saga_id)
            case 5 | 6:
                engine.look_up_again(saga_id)
                engine.deliver(draw, draw.choice([0, 2, ALL]))
            case 7 | 8 | 9 | 10:
                service = draw.choice(SERVICES)
                correction = request, service, draw.choice([None, draw.choice(self.music).url(service)])
                engine.lift_throttles()
                self.make_correction(engine, *correction)
                self.corrections.append(correction)
            case 11 | 12 | 13:
                engine.withdraw_corrections()
                self.corrections.clear()

    def _inputs(self):
        """Every form that callers and feeds use: the text, its hint, and whether it was discovered."""
        draw = self.draw
        music, other = draw.choice(self.music), draw.choice(self.music)
        link = music.url(draw.choice(SERVICES)) or music.code
        short = short_link(music) if music.id("spotify") else link
        plain = [(link, None, False), (link, None, False), (link, None, True), (short, None, False)]
        plain += [
            (music.url("soundcloud") or link, None, False),
            (name_of(music).replace(" - ", " "), None, False),
        ]
        if music.kind == "album":
            return [*plain, (music.code, None, False), (name_of(music), None, False)]
        return [
            *plain,
            (music.code, None, False),
            (name_of(music), None, False),
            (name_of(music).upper(), None, True),
            (name_of(music), row_of(music, code=None), False),
            (link, row_of(music), False),
            (link, row_of(music, code=other.code), False),
            (link, row_of(other, code=None), False),
            (other.code, row_of(music, code=other.code, album=None, duration_ms=None), False),
        ]


def differences(seed, installation=Installation):
    """What this seed's history changed: in the answer to a last lookup, or in a page that it had made.

    The fresh installation has its corrections made anew, so the history may not have shaped those either.
    """
    history = History(seed)
    with installation().running() as engine:
        history.play(engine)
        probe = history.request()
        after_history = history.answer(engine, probe, history.draw.choice([None, history.request()]))
        changed = [
            (id, name, first[name], now.get(name))
            for id, now in engine.pages().items()
            for name in ("kind", "title", "artists", "album", "code")
            if name in (first := history.pages.get(id, ())) and first[name] != now.get(name)
        ]
    with installation().running() as engine:
        for correction in history.corrections:
            history.make_correction(engine, *correction)
            engine.keep_only_corrections()
        fresh = history.answer(engine, probe)
    return changed + [
        (probe, name, after_history.get(name), fresh.get(name))
        for name in fresh | after_history
        if fresh.get(name) != after_history.get(name)
    ]
