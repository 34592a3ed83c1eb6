"""Creating, stopping and deleting jobs."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from bridgebeats.db import delete_in_pages, writing
from bridgebeats.jobs import feeder
from bridgebeats.jobs.models import BLOCK_ROWS, Block, Job, pack
from bridgebeats.jobs.pacing import costs_of
from bridgebeats.jobs.sheets import Sheet
from bridgebeats.lookups import BadRequestError, read_country_or_default, read_providers
from bridgebeats.music.inputs import tidy
from bridgebeats.runtime import tunables
from bridgebeats.tables import TableError, in_groups

MAX_ROWS = 1_000_000
MAX_RUNNING = 50  # for one owner: each has rows in Redis
_BLOCKS_AT_ONCE = 50  # in one transaction, so that lookups are never kept from the write lock for long
_SAMPLE_BLOCKS = 5
_READING_ABANDONED_AFTER = timedelta(days=1)


class TooManyJobsError(Exception):
    """The message tells the caller what to do."""


def create(
    sheet: Sheet,
    *,
    owner: str,
    to: str | Iterable[str] | None = None,
    country: str | None = None,
    name: str = "",
) -> Job:
    """Store a job. Once this returns it will run to its end.

    Raises `TableError`, `BadRequestError` or `TooManyJobsError`, and then nothing is stored.
    """
    job = Job(
        owner=owner,
        name=tidy(name)[:200],
        providers=list(read_providers(to)),
        country=read_country_or_default(country),
    )
    if not job.providers:
        raise BadRequestError("No enabled provider can be searched. Add one to BRIDGEBEATS_PROVIDERS.")
    if Job.objects.filter(owner=owner, status=Job.Status.RUNNING).count() >= MAX_RUNNING:
        raise TooManyJobsError(f"You have {MAX_RUNNING} jobs running. Wait for one to finish, or cancel one.")
    job.roles, job.notes, job.cursors = sheet.roles, list(sheet.notes), dict.fromkeys(job.providers, 0)
    with writing():
        job.save()
    try:
        width = _store_rows(job, sheet.rows)
        job.header = _named(sheet.header, width)
        _weigh(job)
    except BaseException:
        delete(job)
        raise
    job.status = Job.Status.RUNNING
    with writing():
        job.save()
    feeder.wake()
    return job


def cancel(job: Job) -> None:
    """Keeps the results so far, and makes no more calls that only this job wants."""
    if _stop(job, Job.Status.CANCELLED):
        feeder.withdraw(job)


def interrupt(job: Job) -> None:
    """Starts no more rows. Those under way are left alone, so running the file again repeats no call."""
    _stop(job, Job.Status.INTERRUPTED)


def delete(job: Job) -> None:
    delete_in_pages(Block.objects.filter(job=job))
    with writing():
        Job.objects.filter(id=job.id).delete()


def apply_retention() -> None:
    now = timezone.now()
    old = Q(closed_at__lt=now - timedelta(tunables.JOB_DAYS.value))
    abandoned = Q(status=Job.Status.READING, created_at__lt=now - _READING_ABANDONED_AFTER)
    for job in Job.objects.filter(old | abandoned):
        delete(job)


def _stop(job: Job, status: Job.Status) -> bool:
    with writing():
        stopped = Job.objects.filter(id=job.id, status=Job.Status.RUNNING).update(status=status)
    job.refresh_from_db()
    feeder.wake()
    return bool(stopped)


def _store_rows(job: Job, rows: Iterable[list[str]]) -> int:
    """Counts them in `job.total`, and returns the most cells in one."""
    width = 0

    def blocks() -> Iterator[Block]:
        nonlocal width
        for number, group in enumerate(in_groups(rows, BLOCK_ROWS)):
            job.total += len(group)
            if job.total > MAX_ROWS:
                raise TableError(f"there are more than {MAX_ROWS:,} rows: split them into several jobs")
            width = max(width, *map(len, group))
            yield Block(job=job, number=number, cells=pack(group))

    for some in in_groups(blocks(), _BLOCKS_AT_ONCE):
        with writing():
            Block.objects.bulk_create(some)
    if not job.total:
        raise TableError("there are no rows to look up")
    return width


def _named(header: list[str], width: int) -> list[str]:
    if not header and width == 1:
        return ["input"]
    return [*header, *(f"column_{number + 1}" for number in range(len(header), width))]


def _weigh(job: Job) -> None:
    """Work out the costs from blocks spread over the whole job."""
    numbers = range(0, job.block_count, -(-job.block_count // _SAMPLE_BLOCKS))
    blocks = job.blocks.filter(number__in=list(numbers))
    job.costs = costs_of([job.request(wanted, job.providers) for one in blocks for wanted in one.wanted(job)])
