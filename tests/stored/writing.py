"""Writes this version's snapshot: a service that was killed with something of every kind in its stores."""

import time
import tomllib
from pathlib import Path
from threading import Event

import pytest
from django.conf import settings

from bridgebeats.firehose import shares
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.writer import ShareWriter
from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.sheets import sheet_of
from bridgebeats.lookups import corrections, dead_letters
from bridgebeats.lookups.models import DeadLetter, Saga
from bridgebeats.management.base import migrate_if_needed
from bridgebeats.management.commands.release import create_admin
from bridgebeats.simulator.bluesky_records import post
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.runner import Simulator
from bridgebeats.supervisor.child import CODE_ROOT
from bridgebeats.web import keys
from tests.firehose.helpers import event
from tests.fixtures import isolation
from tests.fixtures.engine import STORES, Engine
from tests.fixtures.redis_server import RedisServer
from tests.fixtures.service import ADMIN_PASSWORD, Service
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import truth
from tests.now_playing import probes
from tests.stored import snapshot
from tests.stored.snapshot import reply

CHART = "trending?limit=2"


class Story:
    def __init__(self, engine):
        self.engine, self.simulator, self.client = engine, engine.simulator, engine.broker.client
        self.track = self.simulator.catalogue.track
        self.buffer = PostBuffer()
        self.routes, self.pending = [], {}
        create_admin(ADMIN_PASSWORD)
        key, self.secret = keys.create("Stored")
        keys.create("Deleted")[0].delete()
        self.owner = f"key:{key.id}"
        self.quiet, self.busy = probes.add_station("Lantern FM"), probes.add_station("Rádio Maré")

    def finish_some_work(self):
        engine, track = self.engine.start(), self.track
        engine.tune(attempts=1, bulk_gate_size=0, bulk_linger_seconds=0.05)
        self.simulator.inject("deezer", "server_error", value=track(3).id("deezer"))
        asked = [track(1).url("spotify"), track(2).code, track(20).album.url("tidal"), "Nobody - Nothing"]
        sagas = engine.begin(*asked, track(3).url("deezer"))
        engine.finish(sagas)
        self.dead = {sagas.pop(): truth(track(3))}
        self.simulator.clear()
        corrections.pin(engine.recording(sagas[1]), track(99).url("tidal"))
        job = self._job(track(4).url("tidal"), '=not "music",\tété\\N', track(1).code)
        for number, second in ((1, 0), (2, 200)):
            probes.hear(self.quiet, probes.name_of(track(number)), second)
        self._share(1, 1, 2)
        wait_until(lambda: Job.objects.get(id=job.id).closed_at and probes.playing(self.quiet)["links"])
        wait_until(lambda: not Saga.objects.filter(status="open") and DeadLetter.objects.exists())
        shares.count_resolved()
        engine.stop()
        self.routes += [f"lookups/{id}" for id in sagas]
        self.routes += [f"jobs/{job.id}/results", CHART]
        self.routes += [f"radios/{self.quiet.id}/{part}" for part in ("history", "top")]

    def fail_some_work(self):
        """Leaves one entry delayed, and one dead that no worker has collected."""
        engine = self.engine
        engine.tune(attempts=2, retry_seconds=60)
        self.simulator.inject("deezer", "server_error", times=1)
        self._begin(5, "deezer")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(dead_letters, "collect", lambda: None)
            engine.start()
            wait_until(lambda: self.client.zcard("queue:deezer:delayed"))
            engine.tune(attempts=1)
            self.simulator.inject("tidal", "server_error", times=1)
            self.dead[engine.begin(self.track(6).url("tidal"))[0]] = truth(self.track(6))
            wait_until(lambda: self.client.xlen("queue:tidal:dlq"))
            engine.stop()
        engine.tune(attempts=7, retry_seconds=None, bulk_linger_seconds=600)

    def leave_work_waiting(self):
        self._begin(7, "spotify")
        self.client.xreadgroup("workers", "worker", {"queue:spotify:interactive": ">"}, count=1)
        self._begin(8, "applemusic")
        self._begin(9, "tidal", lane="background")
        self._begin(10, "spotify", lane="bulk")
        self._begin(11, "spotify", lane="bulk")
        self._begin(12, "deezer", lane="bulk")
        self._share(13)
        job = self._job(*(self.track(number).code for number in (14, 15)))
        probes.send(*(probes.probe(self.busy.id, probes.name_of(self.track(n)), n * 20) for n in (16, 17)))
        return {
            "job": {"id": job.id, "links": [truth(self.track(number)) for number in (14, 15)]},
            "station": {"id": self.busy.id, "titles": [self.track(number).title for number in (17, 16)]},
            "shared": self.track(13).title,
        }

    def _begin(self, number, source, **options):
        [saga] = self.engine.begin(self.track(number).url(source), **options)
        self.pending[saga] = truth(self.track(number))

    def _job(self, *inputs):
        return lifecycle.create(sheet_of(inputs), owner=self.owner)

    def _share(self, *numbers):
        for number in numbers:
            self.buffer.add(event(time.time_ns() % 10**10, post(link=self.track(number).url("spotify"))))
        assert ShareWriter(self.buffer, Event()).step()


def replies(story, database):
    stores = {"DATABASE_URL": f"sqlite:///{database}", "REDIS_URL": settings.REDIS_URL, "SECRET_KEY": "any"}
    providers = story.simulator.environment() | {"BRIDGEBEATS_PROVIDERS": ",".join(STORES)}
    with Service(stores | providers) as service:
        service.start("web")
        found = {route: reply(service, story.secret, route) for route in story.routes}
    for entry in found[CHART]["items"]:
        del entry["shares_by_day"]  # it changes at midnight
    return found


def main():
    version = tomllib.loads((CODE_ROOT / "pyproject.toml").read_text())["project"]["version"]
    folder, database = Path(__file__).with_name(f"version-{version}"), settings.DATABASES["default"]["NAME"]
    with (
        RedisServer(isolation.REDIS_DIR),
        Simulator(Catalogue.tidy()) as simulator,
        pytest.MonkeyPatch.context() as patch,
    ):
        migrate_if_needed()
        story = Story(Engine(simulator, patch))
        story.finish_some_work()
        facts = {"key": story.secret, "replies": replies(story, database), "setting": ["attempts", 7]}
        story.fail_some_work()
        facts |= story.leave_work_waiting() | {"pending": story.pending, "dead": story.dead}
        story.client.delete("heartbeats")
        snapshot.save(folder, database, story.client, facts)
    print(f"Wrote {folder}")
