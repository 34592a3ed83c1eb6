import time
from pathlib import Path

import orjson

from bridgebeats.firehose.buffer import Share
from bridgebeats.firehose.events import read_event
from bridgebeats.simulator.bluesky_records import address_of

DAY_US = 86_400 * 10**6


def made_events(version):
    return Path(__file__).with_name(f"jetstream-made-v{version}.jsonl").read_bytes().splitlines()


def now_us():
    return time.time_ns() // 1000


def spotify(number):
    return f"https://open.spotify.com/track/0FakeTrackIdAAAAAAAA{number:02}"


def frame(number, record, time_us=None):
    commit = {
        "operation": "create",
        "collection": record["$type"],
        "rkey": f"3i{number:011}",
        "record": record,
    }
    did = address_of(number).split("/")[2]
    return orjson.dumps({"did": did, "time_us": time_us or now_us(), "kind": "commit", "commit": commit})


def event(number, record, time_us=None):
    """The making of a record. A post's address is `address_of(number)`."""
    return read_event(frame(number, record, time_us))


def shares_of(link, posts, days_ago=0):
    return [Share(address_of(number), now_us() - days_ago * DAY_US, link) for number in posts]


def links_in(buffer):
    return [share.link for share in buffer.unstored()[0]]


class Clock:
    now = 0.0

    def __call__(self):
        return self.now
