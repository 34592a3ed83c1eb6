"""Replays invented Bluesky traffic through the firehose, and times the trending query on a month of counts.

All readers take the same events from the same simulator. Rates are per second of the reading process's CPU
time, all threads counted, until every post is fetched and every share stored. No worker runs, so lookups
start until their queues are full.
"""

import gc
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from statistics import median
from threading import Event, Thread

import django
import websocket

from bridgebeats.simulator.runner import simulator_process
from tests.fixtures.environment import isolated_environment
from tests.fixtures.redis_server import RedisServer
from tests.fixtures.waiting import wait_until

TARGET_RATE = 10_000
LONG_AGO = 12 * 10**14  # a cursor


def bare(url: str, events: int) -> str:
    socket = websocket.create_connection(f"{url}?cursor={LONG_AGO}", skip_utf8_validation=True)
    for _ in range(events):
        json.loads(socket.recv())
    socket.shutdown()
    return ""


def ours(url: str, events: int) -> str:
    from django.conf import settings

    from bridgebeats.firehose.models import Cursor
    from bridgebeats.firehose.service import Firehose

    settings.JETSTREAM_URLS = [url]
    Cursor(1, LONG_AGO).save()
    firehose = Firehose()

    def is_done() -> bool:
        details = firehose.details()
        return details["events"] >= events and not details["waiting_reposts"]

    thread = Thread(target=firehose.run)
    thread.start()
    try:
        wait_until(is_done, timeout=300, interval=0.05)
    finally:
        firehose.stopped.set()
        thread.join()
    return "{links:,} links, {lookups:,} lookups started, {shed_reposts} reposts shed".format(
        **firehose.details()
    )


def read_loop(url: str, events: int) -> str:
    from bridgebeats.firehose.buffer import PostBuffer
    from bridgebeats.firehose.jetstream import Reader

    buffer, stopped = PostBuffer(LONG_AGO), Event()
    reader = Reader([url], buffer, stopped)
    thread = Thread(target=reader.run)
    thread.start()
    try:
        wait_until(lambda: buffer.counts["events"] >= events, timeout=300, interval=0.05)
    finally:
        stopped.set()
        reader.interrupt()
        thread.join()
    return ""


def rate(reader: Callable[[str, int], str], url: str, events: int) -> tuple[float, float, str]:
    cpu, wall = time.process_time(), time.perf_counter()
    note = reader(url, events)
    return events / (time.process_time() - cpu), events / (time.perf_counter() - wall), note


def start_afresh() -> None:
    from django.core.management import call_command

    from bridgebeats.queueing.broker import get_broker

    call_command("flush", interactive=False, verbosity=0)
    get_broker().client.flushall()


def compare(name: str, url: str, events: int, rounds: int) -> None:
    runs: dict[object, list[tuple[float, float, str]]] = {bare: [], ours: [], read_loop: []}
    for _ in range(rounds):
        start_afresh()
        for reader in (bare, ours, read_loop):
            runs[reader].append(rate(reader, url, events))
    (peer, _, _), (own, wall, note), (loop, _, _) = (sorted(one)[rounds // 2] for one in runs.values())
    print(f"{name}: {own:,.0f} events a CPU second (target: {TARGET_RATE:,}), {wall:,.0f} by the clock")
    print(f"    {note}")
    print(f"    bare websocket-client loop {peer:,.0f}, so {own / peer:.2f}x")
    print(f"    our read loop without hydration and storing {loop:,.0f}, so {loop / peer:.2f}x")


def trending(pages: int) -> None:
    from django.db import connection, transaction
    from django.utils import timezone

    from bridgebeats import db
    from bridgebeats.firehose.models import DailyShares
    from bridgebeats.firehose.shares import KEPT_DAYS, today
    from bridgebeats.firehose.trending import most_shared
    from bridgebeats.lookups.models import Page

    start_afresh()
    draw, now = random.Random(0), timezone.now()
    counts = [
        (f"page{index}", today() - timedelta(back), int(draw.paretovariate(1.1)))
        for back in range(KEPT_DAYS)
        for index in draw.sample(range(pages), pages // 4)
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        db.upsert(Page(id=f"page{index}", description={}, refreshed_at=now) for index in range(pages))
        table = DailyShares._meta.db_table
        cursor.executemany(f"INSERT INTO {table} (page_id, day, shares) VALUES (%s, %s, %s)", sorted(counts))
    print(f"Trending among {sum(count[2] for count in counts):,} shares in {len(counts):,} daily counts:")
    for days in (1, 7, KEPT_DAYS):
        times = []
        for _ in range(5):
            started = time.perf_counter()
            most_shared(days, 50)
            times.append(time.perf_counter() - started)
        print(f"    {days:>2} days {median(times) * 1000:5.1f} ms")


def main(quick: bool) -> None:
    events = 30_000 if quick else 100_000
    with (
        simulator_process("--tidy") as simulator,
        RedisServer() as redis,
        tempfile.TemporaryDirectory() as folder,
    ):
        variables = isolated_environment() | simulator.environment()
        os.environ.clear()
        os.environ.update(
            variables,
            DJANGO_SETTINGS_MODULE="settings",
            BRIDGEBEATS_DATA_DIR=folder,
            REDIS_URL=redis.url,
            BRIDGEBEATS_HYDRATION_PER_SECOND="1000000",
        )
        django.setup()
        from bridgebeats.management.base import migrate_if_needed

        migrate_if_needed()
        gc.freeze()  # as every command does
        simulator.command("chatter", events=events, music=0.01)
        print(
            f"{events:,} events: half reposts, a third of those of posts never seen; 1 post in 100 has music"
        )
        for name, url in zip(("v2", "v1"), variables["JETSTREAM_URL"].split(","), strict=True):
            compare(name, url, events, rounds=1 if quick else 3)
        trending(20_000 if quick else 100_000)


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
