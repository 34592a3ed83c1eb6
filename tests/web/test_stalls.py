"""Callers that stop reading or sending, and a database that cannot be written, hold up nobody else."""

import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import repeat
from urllib.parse import urlsplit

import pytest
from django.db import connection

from bridgebeats import db
from bridgebeats.lookups import waiting
from bridgebeats.web import protocol, server
from tests.jobs.helpers import submit


def connect(site, first_words):
    address = urlsplit(site.url)
    caller = socket.create_connection((address.hostname, address.port), 30)
    caller.sendall(first_words.encode())
    return caller


@pytest.fixture
def download(api, site, monkeypatch):
    """Starts a download of endless results and reads only its start. `ended` counts those given up."""

    def export(*arguments):
        try:
            yield from repeat(b"x" * 100_000)
        finally:
            start.ended += 1

    def start():
        head = f"Host: 127.0.0.1\r\nAuthorization: Bearer {api.secret}\r\n\r\n"
        caller = cleanup.enter_context(connect(site, f"GET /api/v1/jobs/{job.id}/results HTTP/1.1\r\n{head}"))
        assert caller.recv(12) == b"HTTP/1.1 200"
        return caller

    monkeypatch.setattr("bridgebeats.web.api.jobs.export", export)
    job, start.ended = submit(["USUM72409273"], owner=f"key:{api.key.pk}"), 0
    with ExitStack() as cleanup:
        yield start


@pytest.mark.guarantee(id="G16")
def test_downloads_that_stop_reading_hold_no_thread_and_end_when_their_callers_leave(
    api, site, download, wait_until
):
    callers = [download() for _ in range(server.VIEW_THREADS + 2)]

    assert (api.get("/metrics").status_code, site.staff().get("/admin/").status_code) == (200, 200)
    assert download.ended == 0
    for caller in callers:
        caller.close()
    wait_until(lambda: download.ended == len(callers))


def test_a_caller_that_stops_reading_or_never_ends_its_headers_is_dropped(
    site, download, monkeypatch, wait_until
):
    monkeypatch.setattr(protocol, "LONGEST_SILENCE", 0.2)

    download()
    with connect(site, "GET /healthz HTTP/1.1\r\nHost: 127") as unfinished:
        assert unfinished.recv(1) == b""
    wait_until(lambda: download.ended == 1)


def test_while_another_program_holds_the_write_lock_whatever_only_reads_is_served(
    idle_engine, api, site, track, monkeypatch
):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite has one lock for all writers")
    engine, staff = idle_engine.start(), site.staff()
    page = urlsplit(api.look_up(track.url("spotify")).json()["page_url"]).path
    new_links = [engine.simulator.catalogue.track(number).url("spotify") for number in range(20, 32)]
    waiting.forget_answers()
    monkeypatch.setattr(db, "LONGEST_WRITE", 0.5)

    with (
        ThreadPoolExecutor(24) as threads,
        closing(sqlite3.connect(connection.settings_dict["NAME"], 30)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        jobs = [threads.submit(api.post, "/api/v1/jobs", json={"inputs": [link]}) for link in new_links]
        refusals = {
            (reply.status_code, reply.json()["detail"]) for reply in threads.map(api.look_up, new_links)
        }

        assert refusals == {(503, "The database is away, busy or full. Try again shortly.")}
        assert api.look_up(track.url("spotify")).json()["status"] == "complete"
        assert [staff.get(path).status_code for path in (page, "/admin/", "/metrics")] == [200] * 3
        assert "database" not in api.get("/healthz").json()["detail"]
        assert not any(job.done() for job in jobs)

    assert all(job.result().ok for job in jobs)
    monkeypatch.setattr(db, "LONGEST_WRITE", 30)
    assert api.look_up(new_links[0]).json()["status"] == "complete"
