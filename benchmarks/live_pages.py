"""How long a link takes from its provider's reply to an open page in Chromium, on the real service.

The clock starts when the reply arrives, just before it is stored, and stops when the button is in the page.
"""

import shutil
import sqlite3
import statistics
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime

from playwright.sync_api import Page, sync_playwright

from benchmarks.lookups import STORES, p95
from bridgebeats.simulator.music import Track
from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.browser import FLAGS, NAMES
from tests.fixtures.service import Service

TARGET_MS = 500
NOTE_WHEN_SHOWN = """() => {
    window.shown = new Promise(resolve => new MutationObserver(() => {
        if (document.querySelector("a.service .tidal")) resolve(Date.now());
    }).observe(document.body, {childList: true, subtree: true}));
}"""


def delay_ms(page: Page, service: Service, address: str, track: Track, find: Callable[[], object]) -> float:
    """Opens a page that lacks Tidal's link, and then has it found."""
    with page.expect_response("**/events?*"):
        page.goto(address)
    assert not page.locator("a.service .tidal").count()
    page.evaluate(NOTE_WHEN_SHOWN)
    find()
    shown_at = float(page.evaluate("window.shown"))
    with closing(sqlite3.connect(service.folder.database)) as database:
        query = "SELECT checked_at FROM lookups_listing WHERE url = ?"
        [[replied_at]] = database.execute(query, [track.url("tidal")])
    return shown_at - datetime.fromisoformat(replied_at).replace(tzinfo=UTC).timestamp() * 1000


def main(quick: bool) -> None:
    samples = 8 if quick else 40
    program = next(filter(None, map(shutil.which, NAMES)))
    with simulator_process("--tidy") as simulator:
        variables = {f"{name.upper()}_REQUESTS_PER_SECOND": "50" for name in STORES} | {
            "BRIDGEBEATS_PROVIDERS": ",".join(STORES),
            "BRIDGEBEATS_BACKGROUND_LINGER_SECONDS": "0.1",
            "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "0.1",
        }
        with Service(simulator.environment() | variables) as service, sync_playwright() as playwright:
            service.up()
            api = service.client()
            browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
            page = browser.new_page(extra_http_headers={"Authorization": str(api.headers["Authorization"])})

            def look_up(track: Track, to: str) -> str:
                query = {"q": track.url("deezer"), "to": to}
                return str(api.get(f"{service.url}/api/v1/lookup", params=query).json()["page_url"])

            def on_home(track: Track) -> float:
                simulator.stall("tidal")
                address = f"{service.url}/?q={track.url('deezer')}"
                return delay_ms(page, service, address, track, simulator.release)

            def from_person(track: Track) -> float:
                return delay_ms(
                    page, service, look_up(track, "deezer"), track, lambda: look_up(track, "tidal")
                )

            def from_job(track: Track) -> float:
                job = {"inputs": [track.url("deezer")], "to": ["tidal"]}
                address, jobs = look_up(track, "deezer"), f"{service.url}/api/v1/jobs"
                return delay_ms(page, service, address, track, lambda: api.post(jobs, json=job))

            cases = {"Home": on_home, "Share, from a person": from_person, "Share, from a job": from_job}
            for first, (name, measure) in enumerate(cases.items()):
                tracks = map(simulator.catalogue.track, range(first * samples, (first + 1) * samples))
                delays = list(map(measure, tracks))
                figures = f"median {statistics.median(delays):.0f} ms, p95 {p95(delays):.0f} ms"
                print(f"{name}: {figures} (target: p95 under {TARGET_MS} ms)")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
