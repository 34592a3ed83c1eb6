"""Random histories of lookups, for G13: after any of them, an answer is what a fresh installation gives.

The engine runs here with no broker, so that the order of replies is ours to choose. The real clients ask the
untidy simulator, once for each distinct call.
"""

import random
from contextlib import contextmanager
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
from bridgebeats.music.inputs import identify
from bridgebeats.queueing.lanes import Lane
from bridgebeats.runtime import providers
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.editions import EDITIONS
from bridgebeats.simulator.music import Track
from tests.lookups.truth import name_of, row_of

SONGS = 150
CATALOGUE = Catalogue(
    **dict.fromkeys(
        ("on_single", "on_compilation", "japanese_compilation", "rerecorded", "clean_twin", "live_album"), 0.4
    )
)
"""The default one, with far more songs that have several copies and versions."""
SERVICES = ("spotify", "applemusic", "tidal", "deezer", "youtube")
MAY_DIFFER = ("id", "page_url", "genres")


@cache
def fetch(provider, operation, values, country):
    return provider.fetch(operation, values, country)


class Installation:
    def __init__(self):
        self.now = timezone.now()

    @contextmanager
    def running(self):
        """Nothing that it stores outlasts the block."""
        with (
            mock.patch.object(timezone, "now", lambda: self.now),
            mock.patch.object(store.UnitOfWork, "send", lambda work: None),
            mock.patch.object(corrections.corrections_changed, "send_robust", lambda sender: None),
            transaction.atomic(),
        ):
            yield self
            transaction.set_rollback(True)

    def start(self, request):
        return lookups.start([request])[0].saga_id

    def deliver(self, draw, most=1000):
        """Answers up to so many calls, in a random order. Lower lanes share calls."""
        for _ in range(most):
            waiting = [
                (id, Question.parse(step["question"]), step)
                for id, steps in Saga.objects.filter(status="open").order_by("key").values_list("id", "steps")
                for step in steps.values()
            ]
            if not waiting:
                return
            first = draw.choice(waiting)
            name, operation, country, _ = first[1]
            provider = providers.with_queues()[name]
            size = 1 if first[2]["lane"] == "interactive" else provider.batch_sizes[operation]
            batch = [first, *(one for one in waiting if one is not first and one[1][:3] == first[1][:3])][
                :size
            ]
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
                ]
            )

    def answer(self, request, draw):
        saga_id = self.start(request)
        self.deliver(draw)
        result = lookups.get([saga_id], request.providers)[saga_id].result
        return {name: value for name, value in result.items() if name not in MAY_DIFFER}

    def correct(self, saga_id, service, address):
        if (saga := Saga.objects.filter(id=saga_id).first()) and saga.page_id:
            recording = corrections.recording_of(saga)
            corrections.pin(recording, address) if address else corrections.mark_absent(recording, service)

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


def random_request(draw, tracks):
    """Of one song's copies and versions, in every form that callers and feeds use."""
    track, other = draw.choice(tracks), draw.choice(tracks)
    link = track.url(draw.choice(SERVICES)) or track.code
    text, hint, discovered = draw.choice(
        [
            (link, None, False),
            (link, None, False),
            (link, None, True),
            (track.code, None, False),
            (name_of(track), None, False),
            (name_of(track).upper(), None, True),
            (link, row_of(track), False),
            (link, row_of(track, code=other.code), False),
            (link, row_of(other, code=None), False),
            (other.code, row_of(track, code=other.code, album=None, duration_ms=None), False),
        ]
    )
    everyone = providers.searchable()
    wanted = draw.choice([everyone, lookups.read_providers(draw.sample(everyone, draw.randint(1, 2)))])
    lane = Lane.BULK if discovered else draw.choice([Lane.INTERACTIVE, Lane.BACKGROUND])
    return lookups.LookupRequest(
        identify(text), wanted, draw.choice(["US", "US", "JP"]), lane, hint, discovered
    )


def differences(seed, installation=Installation):
    """What this seed's history changed: in the answer to a last lookup, or in a page that it had made."""
    draw = random.Random(seed)
    index = draw.randrange(SONGS)
    tracks = [track for edition in EDITIONS if (track := Track(CATALOGUE, index, edition)).exists]
    with installation().running() as engine:
        pages = {}
        for _ in range(draw.randint(1, 4)):
            saga_id = engine.start(random_request(draw, tracks))
            engine.deliver(draw, draw.choice([0, 2, 1000, 1000]))
            pages = engine.pages() | pages
            if draw.random() < 0.2:
                service = draw.choice(SERVICES)
                engine.correct(saga_id, service, draw.choice([None, draw.choice(tracks).url(service)]))
            if draw.random() < 0.25:
                engine.pass_days(draw.choice([2, 8, 31]))
        probe = random_request(draw, tracks)
        after_history = engine.answer(probe, draw)
        changed = [
            (id, name, pages[id][name], now.get(name))
            for id, now in engine.pages().items()
            for name in ("title", "album", "code")
            if name in pages.get(id, ()) and pages[id][name] != now.get(name)
        ]
        engine.keep_only_corrections()
        fresh = engine.answer(probe, draw)
    return changed + [
        (probe, name, after_history.get(name), fresh[name])
        for name in fresh
        if fresh[name] != after_history.get(name)
    ]
