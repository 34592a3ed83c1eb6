import csv
from io import BytesIO, StringIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl

from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.files import read_files
from bridgebeats.jobs.merging import Merger
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.results import results_of
from bridgebeats.jobs.rows import read_row
from bridgebeats.jobs.sheets import sheet_of
from bridgebeats.simulator.catalogue import Catalogue
from tests.fixtures.waiting import wait_until

BATCHING = ["applemusic", "tidal"]


def links(simulator, count, start=0):
    catalogue = simulator.catalogue
    return [catalogue.track(number).url("spotify") for number in range(start, start + count)]


def submit(inputs, to=BATCHING, owner="a key", country=None):
    """A job of a list of inputs, or of a file's text."""
    sheet = (
        read_files([("songs.csv", BytesIO(inputs.encode()))]) if isinstance(inputs, str) else sheet_of(inputs)
    )
    return lifecycle.create(sheet, owner=owner, to=to, country=country)


def read(data):
    """What each row of a file asks for."""
    return read_several({"songs": data})


def read_several(files):
    opened = [
        (name, BytesIO(data if isinstance(data, bytes) else data.encode())) for name, data in files.items()
    ]
    merger = Merger([])
    return [read_row(merger.layouts[layout], cells) for layout, cells in merger.rows(read_files(opened))]


def results(job):
    job.refresh_from_db()
    return [row.result for row in results_of(job)]


def finish(job):
    wait_until(lambda: Job.objects.get(id=job.id).closed_at, timeout=90, interval=0.05)
    return results(job)


def table(data):
    return list(csv.DictReader(StringIO(data.decode("utf-8-sig"), newline="")))


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := BytesIO())
    return file.getvalue()


def zipped(members):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def with_near_miss(engine):
    """A finished job. Deezer has its first row's song only live, and has its second."""
    catalogue = engine.simulator.use(Catalogue.tidy(missing={"deezer": 0.5}))
    tracks = [catalogue.track(number) for number in range(200)]
    near = next(one for one in tracks if not one.id("deezer") and one.other("live").id("deezer"))
    found = next(one for one in tracks if one.id("deezer"))
    job = submit([near.url("spotify"), found.url("spotify")], to=["deezer", "tidal"])
    finish(job)
    return job, near
