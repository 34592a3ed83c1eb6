import json

import requests

from bridgebeats.supervisor import ports
from tests.fixtures.waiting import wait_until
from tests.lookups.truth import ids


class Api:
    """One web process, as a caller sees it. Threads may share it."""

    def __init__(self, port, headers):
        self.url, self._headers = f"http://{ports.LOOPBACK}:{port}/api/v1", headers
        wait_until(lambda: ports.http_status(port, "/healthz"), timeout=90, interval=0.1)

    def send(self, method, route, **options):
        return requests.request(method, f"{self.url}/{route}", headers=self._headers, timeout=60, **options)

    def get(self, route, **params):
        response = self.send("GET", route, params=params)
        assert response.ok, response.text
        return response.json()

    def start(self, track, source="spotify"):
        return self.get("lookup", q=track.url(source), wait=0)["id"]

    def links_of(self, lookup):
        """Once it is complete."""
        wait_until(lambda: self.get(f"lookups/{lookup}")["status"] == "complete", timeout=60, interval=0.1)
        return ids(self.get(f"lookups/{lookup}"))

    def links_of_job(self, job):
        wait_until(lambda: self.get(f"jobs/{job}")["finished"], timeout=60, interval=0.1)
        return [ids(json.loads(line)) for line in self.send("GET", f"jobs/{job}/results").text.splitlines()]

    def titles(self, route):
        """Those of an event stream's `track` events, as they come."""
        with self.send("GET", route, stream=True) as response:
            lines = (line for line in response.iter_lines() if line.startswith((b"event", b"data")))
            for line in lines:
                if line == b"event: track":
                    yield json.loads(next(lines).removeprefix(b"data: "))["title"]


def beats(client, role):
    """The heartbeats of the processes with this role."""
    return [beat for beat in map(json.loads, client.hvals("heartbeats")) if beat["role"] == role]


def import_stations(service, transmitters):
    imported = service.run("stations", "import", "-", input=transmitters.playlist())
    assert imported.returncode == 0, imported.stderr
