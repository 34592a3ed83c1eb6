import csv
from io import BytesIO, StringIO
from zipfile import ZIP_DEFLATED, ZipFile

from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.results import results_of
from bridgebeats.jobs.sheets import read_sheet, sheet_of
from bridgebeats.tables import write_workbook
from tests.fixtures.waiting import wait_until

BATCHING = ["applemusic", "tidal"]


def links(simulator, count, start=0):
    catalogue = simulator.catalogue
    return [catalogue.track(number).url("spotify") for number in range(start, start + count)]


def submit(inputs, to=BATCHING, owner="a key"):
    """A job of a list of inputs, or of a file's text."""
    sheet = read_sheet(BytesIO(inputs.encode())) if isinstance(inputs, str) else sheet_of(inputs)
    return lifecycle.create(sheet, owner=owner, to=to)


def results(job):
    job.refresh_from_db()
    return [row.result for row in results_of(job)]


def finish(job):
    wait_until(lambda: Job.objects.get(id=job.id).closed_at, timeout=90, interval=0.05)
    return results(job)


def table(data):
    return list(csv.DictReader(StringIO(data.decode("utf-8-sig"), newline="")))


def workbook(**sheets):
    write_workbook(file := BytesIO(), sheets)
    return file.getvalue()


def zipped(members):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()
