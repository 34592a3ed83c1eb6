"""From a message to the first reply: `up` with no keys, at the default paces, on the untidy catalogue."""

import itertools
import statistics
import sys
import time
from collections.abc import Iterator

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.chats import ChatServer
from bridgebeats.simulator.discord import Discord
from bridgebeats.simulator.runner import simulator_process
from bridgebeats.simulator.telegram import Telegram
from tests.fixtures.service import Service
from tests.fixtures.waiting import wait_until

SOURCES = ("spotify", "applemusic", "deezer", "tidal", "youtube")
LATENCY = 0.1
CHATS = 20
PAUSE = 4  # seconds between lone messages
GIVE_UP = 40
TARGET_MEDIAN, TARGET_CROWD = 2, 10

Link = tuple[str, str]  # its service and address


def new_links(catalogue: Catalogue) -> Iterator[Link]:
    """Each from another album, and from the services in turn."""
    tracks = map(catalogue.track, itertools.count(0, 37))
    for source in itertools.cycle(SOURCES):
        yield source, next(url for track in tracks if track.plays_on(source) and (url := track.url(source)))


def first_replies(asked: list[tuple[ChatServer, int, Link]]) -> list[tuple[str, float]]:
    """Posts them all at once. A message that is never answered takes for ever."""
    sent = [
        (source, time.monotonic(), server.replies[server.say(chat, url)])
        for server, chat, (source, url) in asked
    ]
    deadline = time.monotonic() + GIVE_UP
    wait_until(lambda: all(posts for *_, posts in sent) or time.monotonic() > deadline, timeout=2 * GIVE_UP)
    return [(source, posts[0].at - at if posts else float("inf")) for source, at, posts in sent]


def by_source(timings: list[tuple[str, float]]) -> str:
    times = {name: sorted(seconds for source, seconds in timings if source == name) for name in SOURCES}
    return "\n".join(f"  {name:<11}{' '.join(f'{one:5.1f}' for one in each)}" for name, each in times.items())


def main(quick: bool) -> None:
    with simulator_process() as simulator, Discord() as discord, Telegram() as telegram:
        simulator.latency(LATENCY)
        links, servers, chats = (
            new_links(simulator.catalogue),
            itertools.cycle([discord, telegram]),
            itertools.count(10, 10),
        )
        with Service(
            simulator.keyless_environment() | discord.environment() | telegram.environment()
        ) as service:
            service.up()
            wait_until(lambda: discord.ready and telegram.ready, timeout=100)
            alone = []
            for _ in range(5 if quick else 25):
                alone += first_replies([(next(servers), next(chats), next(links))])
                time.sleep(PAUSE)
            crowd = first_replies([(next(servers), next(chats), next(links)) for _ in range(CHATS)])
    median, slowest = statistics.median(took for _, took in alone), max(took for _, took in crowd)
    print(f"One message at a time: median {median:.2f} s (target: under {TARGET_MEDIAN} s)")
    print(by_source(alone))
    print(f"{CHATS} chats at once: the last is answered after {slowest:.1f} s (target: {TARGET_CROWD} s)")
    print(by_source(crowd))
    print(f"Messages that a platform would have refused: {len(discord.violations + telegram.violations)}")


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
