"""What 0.1.0 made of the untidy catalogue, wrong links included, in today's engine. See `upgrade_story`."""

from html import unescape

import pytest
import requests

from benchmarks.faults.evidence import query
from bridgebeats.simulator.short_links import short_link
from tests.lookups.truth import ids, name_of, truth
from tests.stored.reading import Reader
from tests.stored.snapshot import Snapshot
from tests.stored.upgrade_story import CATALOGUE, FOLDER, JOB_ROWS, PLAIN, RERECORDED, VARIABLES

pytestmark = pytest.mark.timeout(300)

PERMISSIONS = """
SELECT g.name, model, codename FROM auth_group g
JOIN auth_group_permissions ON group_id = g.id
JOIN auth_permission p ON permission_id = p.id
JOIN django_content_type t ON content_type_id = t.id
WHERE model IN ('listing', 'correction') ORDER BY 1, 3
"""


class Upgraded(Reader):
    def look_up(self, text, **options):
        return self.get("lookup?" + requests.compat.urlencode({"q": text, "wait": 30, **options}))

    def path(self, name):
        return self.facts["pages"][name]["path"]

    def html(self, path):
        page = requests.get(self.service.url + path)
        assert page.status_code == 200, path
        return unescape(page.text)


def test_everything_opens_and_no_wrong_link_answers_again(service_on_either, simulator):
    service, snapshot = service_on_either, Snapshot(FOLDER)
    simulator.use(CATALOGUE)
    service.environment |= VARIABLES
    snapshot.open_in(service)
    upgraded, processes = Upgraded(service, snapshot.facts), [service.start("web")]

    upgraded.check_replies()
    check_pages_show_their_links(upgraded)
    check_the_console(upgraded)
    processes += map(service.start, ("worker", "scheduler"))
    check_half_done_work_finishes(upgraded)
    for age, plain, corrected, rerecorded in (
        ("stripped", *PLAIN[0:2], RERECORDED[0]),
        ("fresh", *PLAIN[2:4], RERECORDED[1]),
    ):
        check_only_the_same_music_keeps_an_address(upgraded, age, plain, rerecorded)
        check_corrections_hold_by_every_route(upgraded, age, corrected)
    assert "tidal" not in upgraded.look_up(PLAIN[8].code, country="JP")["links"]
    assert "tidal" in upgraded.look_up(PLAIN[8].code, country="US")["links"]
    assert not any("Traceback" in process.output for process in processes)


def check_pages_show_their_links(upgraded):
    for name, page in upgraded.facts["pages"].items():
        html = upgraded.html(page["path"])
        assert [text for text in (page["title"], *page["links"]) if text not in html] == [], name


def check_the_console(upgraded):
    service, operator = upgraded.service, upgraded.service.signed_in()
    database = service.environment["DATABASE_URL"]
    for (id,) in query(database, "SELECT id FROM lookups_saga"):
        assert operator.get(f"{service.url}/admin/lookups/{id}/").status_code == 200
    assert operator.get(f"{service.url}/admin/corrections/").text.count(PLAIN[30].url("tidal")) >= 2
    assert query(database, PERMISSIONS) == [
        ("Curators", "correction", "change_correction"),
        ("Operators", "correction", "change_correction"),
        ("Operators", "correction", "view_correction"),
        ("Viewers", "correction", "view_correction"),
    ]


def check_half_done_work_finishes(upgraded):
    upgraded.check_lookups_finish()
    for id, links in upgraded.facts["pending"].items():
        if "youtube" in links:
            assert upgraded.get(f"lookups/{id}")["links"]["youtube"]["matched_by"] == "source"
    upgraded.facts["job"]["links"] = [truth(row, ("spotify", "deezer", "tidal")) for row in JOB_ROWS]
    upgraded.check_job_finishes()


def check_only_the_same_music_keeps_an_address(upgraded, age, plain, older):
    """0.1.0 put the newer recording's Tidal link on the older one's page."""
    newer, tainted = older.other("rerecording"), upgraded.facts["pages"][f"{age} tainted"]
    assert newer.url("tidal") in tainted["links"]

    assert upgraded.look_up(plain.url("deezer"))["page_url"] == upgraded.path(f"{age} right")
    found = upgraded.look_up(newer.url("tidal"))
    assert (found["isrc"], ids(found)["spotify"]) == (newer.code, newer.id("spotify"))
    assert found["page_url"] != tainted["path"]
    assert older.url("spotify") in upgraded.html(tainted["path"])
    assert upgraded.look_up(older.url("spotify"))["page_url"] == tainted["path"]


def check_corrections_hold_by_every_route(upgraded, age, track):
    """A stripped page has lost its code, so a lookup must find one of its other links to be recognised."""
    to = "" if age == "stripped" else "tidal,deezer"
    routes = [track.code, name_of(track), short_link(track)]
    routes += [track.url(name) for name in ("deezer", "tidal", "applemusic", "youtube")]
    for text in routes:
        links = ids(upgraded.look_up(text, to=to))
        assert (links["tidal"], links.get("deezer")) == (PLAIN[30].id("tidal"), None), (age, text)
