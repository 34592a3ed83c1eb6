"""Writes `upgrade-0.1.0`: what 0.1.0 stores of the untidy catalogue, with its wrong links.

`python -m tests.stored.upgrade_story CHECKOUT` runs the release in that folder as real processes.
"""

import sys
from html import unescape
from pathlib import Path

from benchmarks.faults.evidence import count, query
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import STORES
from bridgebeats.simulator.runner import Simulator
from bridgebeats.simulator.short_links import short_link
from tests.fixtures import service as services
from tests.fixtures.waiting import wait_until
from tests.stored import snapshot
from tests.stored.snapshot import reply

FOLDER = Path(__file__).with_name("upgrade-0.1.0")
CATALOGUE = Catalogue.tidy(rerecorded=0.3, newer_only={"tidal": 1.0}, missing={"deezer": 0.1})
VARIABLES = {
    "BRIDGEBEATS_ALLOWED_NETWORKS": "127.0.0.1/32",
    "BRIDGEBEATS_BACKGROUND_LINGER_SECONDS": "0.05",
    "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "0.05",
    **{f"{name.upper()}_REQUESTS_PER_SECOND": "1000" for name in (*STORES, "musicbrainz", "youtube")},
}
PLAIN, RERECORDED = (
    [track for track in map(CATALOGUE.track, range(200)) if track.quirks == quirks]
    for quirks in (set(), {"rerecorded"})
)
JOB_ROWS = [PLAIN[20 + row // 100] for row in range(400)]
"""Each block of the job has a song of its own."""

IMPORTS = """
from datetime import timedelta
from django.contrib.auth.models import Group, Permission
from django.db.models import F
from bridgebeats.lookups import corrections, upkeep
from bridgebeats.lookups.models import Item, Listing, Saga
item = lambda id: Saga.objects.get(id=id).item
"""
STRIP = """
for model, field in (Item, "refreshed_at"), (Listing, "checked_at"), (Saga, "due_at"):
    model.objects.update(**{field: F(field) - timedelta(400)})
upkeep.apply_retention()
"""
ADD_GROUP = """
Group.objects.create(name="Curators").permissions.set(Permission.objects.filter(codename="change_listing"))
"""


class Story:
    def __init__(self, service, simulator):
        self.service, self.simulator, self.client = service, simulator, service.client()
        self.key = self.client.headers["Authorization"].split()[1]
        self.pages, self.lookups = {}, {}

    def look_up(self, name, text, **options):
        result = self._ask(text, wait=30, **options)
        assert result["status"] not in ("partial", "pending"), result
        self.lookups[name] = result["id"]
        return result["id"]

    def note_pages(self):
        for name, id in self.lookups.items():
            if (result := reply(self.service, self.key, f"lookups/{id}"))["page_url"]:
                html = unescape(self.client.get(self.service.url + result["page_url"]).text)
                links = [link["url"] for link in result["links"].values() if link["url"] in html]
                self.pages[name] = {"path": result["page_url"], "title": result["title"], "links": links}

    def shell(self, code):
        ran = self.service.run("shell", "--no-imports", "-c", IMPORTS + code)
        assert ran.returncode == 0, ran.stderr

    def make_pages(self, age, plain, corrected, rerecorded):
        """A right one, a corrected one, and one with another recording's link on Tidal."""
        self.look_up(f"{age} right", plain.url("spotify"))
        self.look_up(f"{age} tainted", rerecorded.url("spotify"))
        id = self.look_up(f"{age} corrected", corrected.url("spotify"))
        self.shell(
            f"corrections.pin(item({id!r}), 'US', {PLAIN[30].url('tidal')!r})\n"
            f"corrections.mark_absent(item({id!r}), 'deezer', 'US')"
        )

    def finish_some_work(self):
        self.make_pages("stripped", PLAIN[0], PLAIN[1], RERECORDED[0])
        self.note_pages()
        self.shell(STRIP)
        self.lookups.clear()
        self.make_pages("fresh", PLAIN[2], PLAIN[3], RERECORDED[1])
        self.look_up("wrong answer", RERECORDED[1].other("rerecording").url("tidal"))
        self.look_up("short link", short_link(PLAIN[4]))
        self.look_up("video", PLAIN[5].url("youtube"))
        self.look_up("name", f"{PLAIN[6].artists[0]} - {PLAIN[6].title}", to="deezer,tidal")
        self.look_up("album", PLAIN[7].album.code)
        self.look_up("missing", CATALOGUE.first("missing").url("spotify"))
        self.look_up("dead link", "https://www.deezer.com/track/1")
        self.look_up("dead short link", "https://spotify.link/nothing")
        id = self.look_up("japan", PLAIN[8].url("deezer"), country="JP")
        self.shell(f"corrections.mark_absent(item({id!r}), 'tidal', 'JP')" + ADD_GROUP)
        row = PLAIN[9]
        sheet = f"Title,Artist,ISRC,URL\n{row.title},{row.artists[0]},{row.code},{row.url('spotify')}\n"
        job = self._post(files={"file": ("row.csv", sheet)})
        wait_until(lambda: reply(self.service, self.key, f"jobs/{job}")["finished"])
        self.lookups["row"] = reply(self.service, self.key, f"jobs/{job}/results")[0]["id"]
        self.note_pages()
        routes = [f"jobs/{job}/results", *(f"lookups/{id}" for id in self.lookups.values())]
        return {route: reply(self.service, self.key, route) for route in routes}

    def leave_work_half_done(self, worker):
        """Tidal never answers, so its cursor in the job falls behind. Then the worker is killed."""
        database = self.service.environment["DATABASE_URL"]
        self.simulator.stall("tidal")
        job = self._post(json={"inputs": [row.url("spotify") for row in JOB_ROWS], "to": ["deezer", "tidal"]})
        pending = [
            self._begin(PLAIN[10], PLAIN[10].url("deezer"), STORES),
            self._begin(PLAIN[11], PLAIN[11].url("youtube"), ["tidal"], "youtube"),
            self._begin(PLAIN[12], short_link(PLAIN[12]), STORES),
        ]
        others = "lookups_providerstate WHERE state = 'pending' AND provider != 'tidal'"
        ahead = "jobs_job WHERE cursors ->> 'deezer' > cursors ->> 'tidal'"
        wait_until(lambda: count(database, ahead) and not count(database, others))
        worker.kill()
        print("Cursors:", query(database, f"SELECT cursors FROM {ahead}"))
        pending += [
            self._begin(PLAIN[13], short_link(PLAIN[13]), STORES),
            self._begin(PLAIN[14], PLAIN[14].url("youtube"), STORES, "youtube"),
            self._begin(PLAIN[15], f"{PLAIN[15].artists[0]} - {PLAIN[15].title}", STORES),
            self._begin(PLAIN[16].album, PLAIN[16].album.code, STORES),
        ]
        return {"job": {"id": job}, "pending": dict(pending)}

    def _begin(self, music, text, to, *source):
        links = {name: music.id(name) for name in (*to, *source) if music.id(name)}
        return self._ask(text, wait=0, to=",".join(to))["id"], links

    def _ask(self, text, **options):
        return self.client.get(f"{self.service.url}/api/v1/lookup", params={"q": text, **options}).json()

    def _post(self, **body):
        return self.client.post(f"{self.service.url}/api/v1/jobs", **body).json()["id"]


def main(checkout):
    services.MANAGE[1] = str(Path(checkout, "manage.py").resolve())
    with Simulator(CATALOGUE) as simulator:
        slow_tidal = {"TIDAL_REQUESTS_PER_SECOND": "1"}
        with services.Service(simulator.environment() | VARIABLES | slow_tidal) as service:
            web, worker, scheduler = map(service.start, ("web", "worker", "scheduler"))
            service.wait_until_healthy()
            story = Story(service, simulator)
            facts = {"key": story.key, "replies": story.finish_some_work(), "pages": story.pages}
            facts |= story.leave_work_half_done(worker)
            web.kill()
            scheduler.kill()
            (client := service.redis.client()).delete("heartbeats")
            snapshot.save(FOLDER, service.folder.database, client, facts)


if __name__ == "__main__":
    main(*sys.argv[1:])
