import asyncio
from argparse import ArgumentTypeError
from typing import Any, get_args

from django.conf import settings
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand
from bridgebeats.radio.streams.http import Connector
from bridgebeats.radio.streams.reader import StationReader, read_metadata
from bridgebeats.radio.streams.results import ProbeResult
from bridgebeats.radio.titles.text import decode
from bridgebeats.radio.titles.types import Order, Rules, is_charset
from bridgebeats.runtime.tunables import PROBE_TIMEOUT

AT_ONCE = 32
LINGER_SECONDS = 2
"""The title can have changed since the burst's last block, and there is no later probe to find that out."""
KINDS = {"ad": "An advert", "station": "The station's name", "other": "Not a song", "empty": "No title"}


def charset(name: str) -> str:
    if not is_charset(name):
        raise ArgumentTypeError(f"{name!r} is not a known charset; examples are cp1250, cp1253 and tis-620")
    return name


def seconds(text: str) -> float:
    if not 0 < float(text) <= 600:
        raise ArgumentTypeError("should be more than 0 and at most 600")
    return float(text)


class Command(BaseCommand):
    help = "Read what radio streams are playing, once each."
    needs_database = False
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("urls", nargs="+", metavar="URL", type=decode, help="A stream or a playlist.")
        parser.add_argument("--name", type=decode, help="The station's name, to tell it from a song.")
        parser.add_argument("--order", choices=get_args(Order), default="artist-title")
        parser.add_argument("--charset", type=charset, help="Of the titles, if they come out garbled.")
        parser.add_argument(
            "--timeout", type=seconds, default=PROBE_TIMEOUT.default, help="Seconds to give each stream."
        )

    def handle(self, *, urls: list[str], name: str | None, timeout: float, **options: Any) -> None:
        rules = Rules((name,) if name else (), options["order"], options["charset"] or "")
        asyncio.run(self.probe_all(urls, rules, timeout, options["json"]))

    async def probe_all(self, urls: list[str], rules: Rules, timeout: float, as_json: bool) -> None:
        connector, turns = Connector(settings.ALLOWED_NETWORKS), asyncio.Semaphore(AT_ONCE)

        async def probe(url: str) -> ProbeResult:
            async with turns:
                with StationReader(connector, timeout) as reader:
                    return await reader.probe(url, LINGER_SECONDS)

        for url, task in [(url, asyncio.create_task(probe(url))) for url in urls]:
            record = to_record(url, await task, rules)
            if as_json:
                self.write_json(record)
            else:
                self.stdout.write(describe(record))


def to_record(url: str, result: ProbeResult, rules: Rules) -> dict[str, Any]:
    metadata = read_metadata(result, rules)
    return {
        "url": url,
        "status": result.status,
        "kind": metadata.parsed.kind,
        "artist": metadata.parsed.artist,
        "title": metadata.parsed.title,
        "raw": metadata.raw,
        "station": rules.names[0] if rules.names else metadata.station,
        "genre": metadata.genre,
        "bitrate": result.info.bitrate,
        "latency_ms": result.latency_ms,
        "detail": result.detail or None,
    }


def describe(record: dict[str, Any]) -> str:
    if record["status"] != "ok":
        playing = f"{record['status'].replace('_', ' ').capitalize()}: {record['detail']}"
    elif record["kind"] == "track":
        playing = f"{record['artist']} - {record['title']}"
    else:
        playing = KINDS[record["kind"]] + (f": {record['raw']!r}" if record["raw"].strip() else "")
    about = [record["station"], record["genre"], record["bitrate"] and f"{record['bitrate']} kbit/s"]
    lines = [record["url"], ", ".join(filter(None, about)), playing]
    return "\n  ".join(filter(None, lines))
