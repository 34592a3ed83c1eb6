"""Checks, through the API alone, of a service that has a snapshot's data."""

from tests.fixtures.engine import STORES
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import ids
from tests.stored.snapshot import reply

VARIABLES = {
    "BRIDGEBEATS_PROVIDERS": ",".join(STORES),
    "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "0.05",
}


def known_part(now, then):
    """What a reply has of the fields that it had then. A later version may add others."""
    if isinstance(now, dict) and isinstance(then, dict) and then:
        return {name: known_part(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


class Reader:
    def __init__(self, service, facts):
        self.service, self.facts = service, facts

    def get(self, route):
        return reply(self.service, self.facts["key"], route)

    def wait_for(self, route, condition):
        wait_until(lambda: condition(self.get(route)), timeout=90, interval=0.1)
        return self.get(route)

    def check_replies(self, prefix=""):
        for route, then in self.facts["replies"].items():
            if route.startswith(prefix):
                assert known_part(self.get(route), then) == then, route

    def check_lookups_finish(self, kind="pending"):
        for id, links in self.facts[kind].items():
            assert ids(self.wait_for(f"lookups/{id}", lambda result: result["status"] == "complete")) == links

    def check_job_finishes(self):
        job = self.facts["job"]
        self.wait_for(f"jobs/{job['id']}", lambda standing: standing["finished"])
        assert list(map(ids, self.get(f"jobs/{job['id']}/results"))) == job["links"]
