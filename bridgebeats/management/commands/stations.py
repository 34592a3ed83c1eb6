import sys
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat, pluralize

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.radio.importing import MAX_FILE_BYTES, ImportResult, estimate, read_list, save_stations
from bridgebeats.radio.models import Station
from bridgebeats.runtime import tunables
from bridgebeats.tables import TableError


class Command(BaseCommand):
    help = "Add or update radio stations from a list."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["import"])
        parser.add_argument("file", help="JSON, CSV, M3U or PLS; - is standard input.")

    def handle(self, *, file: str, **options: Any) -> None:
        try:
            with open_list(file) as stream:
                found = read_list(stream)
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
        except TableError as error:
            raise UsageError(f"Cannot import {file}: {error}.") from None
        for problem in found.problems:
            self.stdout.write(f"Skipped: {problem}")
        if not found.stations:
            raise UsageError(f'{file} has no station with a stream address. In CSV, call its column "url".')
        self.stdout.write(summary(save_stations(found.stations), len(found.problems)))
        self.stdout.write(costs(Station.objects.filter(enabled=True).count()))


def open_list(name: str) -> IO[bytes]:
    stream = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
    if stream.seekable():
        return stream
    with stream:
        return BytesIO(stream.read(MAX_FILE_BYTES + 1))


def summary(outcome: ImportResult, skipped: int) -> str:
    counts = [
        f"{len(outcome.added):,} added",
        f"{len(outcome.updated):,} updated",
        f"{outcome.unchanged:,} unchanged",
    ]
    counts += [
        f"{count:,} {what}" for count, what in [(outcome.repeated, "repeated"), (skipped, "skipped")] if count
    ]
    return f"Stations: {', '.join(counts)}."


def costs(stations: int) -> str:
    interval = tunables.PROBE_INTERVAL.value
    figures = estimate(stations, interval, tunables.PLAY_DAYS.value, tunables.MOST_PLAYS.value)
    traffic, with_pages, disk, most = (filesizeformat(size).replace("\xa0", " ") for size in figures)
    return (
        f"Reading {stations:,} station{pluralize(stations)} every {interval:g} s costs about:\n"
        f"  traffic  {traffic} a day, or {with_pages} if all have status pages\n"
        f"  disk     {disk} a day for the history, up to {most}"
    )
