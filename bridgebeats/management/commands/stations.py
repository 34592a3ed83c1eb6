import sys
from argparse import ArgumentTypeError
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat, pluralize

from bridgebeats.db import writing
from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.music.inputs import tidy
from bridgebeats.radio import pushing, reads
from bridgebeats.radio.importing import estimate, name_from, save_stations, with_address
from bridgebeats.radio.lists import MAX_FILE_BYTES, read_list
from bridgebeats.radio.models import PROBED, Station, validate_stream_url
from bridgebeats.radio.reports import PeriodError, Report
from bridgebeats.runtime import tunables
from bridgebeats.tables import TableError


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2027-01-31") from None


class Command(BaseCommand):
    help = "Add, import and list radio stations, and report their plays."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="Add one station.")
        add.add_argument("url", nargs="?", default="", metavar="URL", help="A stream or a playlist.")
        add.add_argument("--name", default="")
        add.add_argument("--time-zone", default="UTC", help="Of its play reports, such as Europe/Berlin.")
        add.add_argument("--push", action="store_true", help="It pushes its titles. Prints its secret.")
        add.add_argument("--widget", action="store_true", help="Let anyone see and frame its widget.")

        load = actions.add_parser("import", help="Add or update stations from a list.")
        load.add_argument("file", help="JSON, CSV, a workbook, M3U or PLS; - is standard input.")

        show = actions.add_parser("list", help="List stations, with what they are playing.")
        show.add_argument("search", nargs="?", default="", help="Words of a name, genre or country.")
        show.add_argument("--json", action="store_true", help="Print JSON Lines.")

        report = actions.add_parser("report", help="Write a station's plays in a period.")
        report.add_argument("id", type=int, metavar="ID")
        report.add_argument("--from", dest="first", type=day, required=True, metavar="DATE")
        report.add_argument("--to", dest="last", type=day, required=True, metavar="DATE", help="Included.")
        report.add_argument("--output", type=Path, metavar="OUT", help="A .csv or .xlsx file.")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"{action}_stations")(**options)

    def add_stations(
        self, *, url: str, name: str, time_zone: str, push: bool, widget: bool, **_: Any
    ) -> None:
        if not (url or (push and name)):
            raise UsageError("Give the stream's address, or --push and --name.")
        station = Station(url=url.strip(), name=tidy(name), time_zone=time_zone, widget=widget)
        try:
            if url:
                validate_stream_url(url)
                station.name = station.name or name_from(url)
            station.full_clean()
        except ValidationError as error:
            raise UsageError(" ".join(error.messages)) from None
        with writing():
            if url and (other := with_address(url)):
                raise UsageError(f"Station {other.id}, {other}, already has this address.")
            station.save()
        self.stdout.write(f"Added station {station.id}, {station}. Its page is /radio/{station.id}/.")
        if push:
            self.stdout.write(
                f"It pushes titles to /api/v1/radios/{station.id}/now-playing with this secret:"
            )
            self.stdout.write(pushing.new_secret(station))

    def import_stations(self, *, file: str, **_: Any) -> None:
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
        self.stdout.write(save_stations(found.stations).summary(len(found.problems)))
        self.stdout.write(costs(Station.objects.filter(PROBED).count()))

    def list_stations(self, *, search: str, json: bool, **_: Any) -> None:
        stations = Station.objects.filter(reads.matching(search)).select_related("now_playing").order_by("id")
        for station in stations.iterator():
            on_air = reads.in_words(station)
            if json:
                fields = {name: getattr(station, name) for name in ("name", "url", "enabled", "external_id")}
                self.write_json({"id": str(station.id), **fields, "on_air": on_air})
            else:
                self.stdout.write(f"{station.id:>5}  {tidy(station.name)[:40]:<40}  {tidy(on_air)}")
        if not (json or stations.exists()):
            self.stdout.write("No station matches." if search else "No stations yet. Try `stations add URL`.")

    def report_stations(self, *, id: int, first: date, last: date, output: Path | None, **_: Any) -> None:
        if not (station := Station.objects.filter(id=id).first()):
            raise UsageError(f"There is no station {id}. `stations list` shows the ids.")
        if output and output.suffix.lower() not in (".csv", ".xlsx"):
            raise UsageError("--output must end in .csv or .xlsx.")
        try:
            report = Report(station, first, last)
            chunks = report.render("xlsx" if output and output.suffix.lower() == ".xlsx" else "csv")
        except PeriodError as error:
            raise UsageError(str(error)) from None
        if output:
            try:
                with output.open("wb") as file:
                    file.writelines(chunks)
            except OSError as error:
                raise UsageError(f"Cannot write {output}: {error.strerror}.") from None
        else:
            for chunk in chunks:
                self.stdout.write(chunk.decode("utf-8-sig"), ending="")
        if report.notice:
            self.stderr.write(report.notice)


def open_list(name: str) -> IO[bytes]:
    stream = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
    if stream.seekable():
        return stream
    with stream:
        return BytesIO(stream.read(MAX_FILE_BYTES + 1))


def costs(stations: int) -> str:
    interval = tunables.PROBE_INTERVAL.value
    figures = estimate(stations, interval, tunables.PLAY_DAYS.value, tunables.MOST_PLAYS.value)
    traffic, with_pages, disk, most = (filesizeformat(size).replace("\xa0", " ") for size in figures)
    return (
        f"Reading {stations:,} station{pluralize(stations)} every {interval:g} s costs about:\n"
        f"  traffic  {traffic} a day, or {with_pages} if all have status pages\n"
        f"  disk     {disk} a day for the history, up to {most}"
    )
