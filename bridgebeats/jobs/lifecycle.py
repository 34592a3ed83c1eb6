"""Creating, stopping and deleting jobs."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db.models import F, Q
from django.utils import timezone

from bridgebeats.db import delete_in_pages, writing
from bridgebeats.jobs import feeder
from bridgebeats.jobs.merging import Merger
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


class NotEndedError(Exception):
    """The message tells the caller what to do."""


def create(
    sheets: Sheet | Iterable[Sheet],
    *,
    owner: str,
    to: str | Iterable[str] | None = None,
    country: str | Iterable[str] | None = None,
    name: str = "",
) -> Job:
    """Store a job. Once this returns it will run to its end.

    With several countries, each row is stored once for each. With none, a country column counts.
    Raises `TableError`, `BadRequestError` or `TooManyJobsError`, and then nothing is stored.
    """
    countries = read_countries(country)
    job = Job(
        owner=owner,
        name=tidy(name)[:200],
        providers=list(read_providers(to, for_job=True)),
        country=read_country_or_default(next(iter(countries), None)),
    )
    if not job.providers:
        raise BadRequestError("No enabled provider can be searched. Add one to BRIDGEBEATS_PROVIDERS.")
    _check_room(owner)
    job.cursors = dict.fromkeys(job.providers, 0)
    with writing():
        job.save()
    try:
        merger = Merger(countries)
        _store_rows(job, merger.rows([sheets] if isinstance(sheets, Sheet) else sheets))
        job.header, job.layouts, job.notes = merger.header, merger.layouts, merger.notes
        if len(used := list(dict.fromkeys(code or job.country for code in merger.countries))) > 1:
            job.countries = used
        _weigh(job)
    except BaseException:
        delete(job)
        raise
    job.status = Job.Status.RUNNING
    with writing():
        job.save()
    feeder.wake()
    return job


def read_countries(codes: str | Iterable[str] | None) -> list[str]:
    """Such as `US,GB`. Raises `BadRequestError`."""
    listed = [codes or ""] if codes is None or isinstance(codes, str) else codes
    named = (code for text in listed for code in text.replace(",", " ").split())
    return list(dict.fromkeys(map(read_country_or_default, named)))


def retry(job: Job) -> int:
    """Ask again for the rows that failed or were never finished, and tell how many they are.

    Raises `NotEndedError` or `TooManyJobsError`.
    """
    with writing():
        job.refresh_from_db(from_queryset=Job.objects.select_for_update())
        if not job.closed_at:
            raise NotEndedError("The job has not ended yet. Ask again when it has.")
        if not (count := job.failed):
            return 0
        _check_room(job.owner)
        job.blocks.filter(tally__has_key="failed").exclude(results=None).update(
            earlier=F("results"), results=None
        )
        unfinished = job.blocks.filter(results=None)
        unfinished.update(sagas=[], watched=False)
        numbers = list(unfinished.values_list("number", flat=True))
        job.kept = job.done = job.total - sum(map(job.rows_in, numbers))
        job.status, job.closed_at, job.cursors = (
            Job.Status.RUNNING,
            None,
            dict.fromkeys(job.providers, min(numbers)),
        )
        job.save()
    feeder.wake()
    return count


def cancel(job: Job) -> None:
    """Keeps the results so far, and makes no more calls that only this job wants."""
    if _stop(job, Job.Status.CANCELLED):
        feeder.withdraw(job)


def interrupt(job: Job) -> None:
    """Starts no more rows. Every reply is kept, so running the file again repeats no call."""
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


def _check_room(owner: str) -> None:
    if Job.objects.filter(owner=owner, status=Job.Status.RUNNING).count() >= MAX_RUNNING:
        raise TooManyJobsError(f"You have {MAX_RUNNING} jobs running. Wait for one to finish, or cancel one.")


def _stop(job: Job, status: Job.Status) -> bool:
    with writing():
        stopped = Job.objects.filter(id=job.id, status=Job.Status.RUNNING).update(status=status)
    job.refresh_from_db()
    feeder.wake()
    return bool(stopped)


def _store_rows(job: Job, rows: Iterable[tuple[int, list[str]]]) -> None:
    """Counts them in `job.total`."""

    def blocks() -> Iterator[Block]:
        for number, group in enumerate(in_groups(rows, BLOCK_ROWS)):
            job.total += len(group)
            if job.total > MAX_ROWS:
                raise TableError(f"there are more than {MAX_ROWS:,} rows: split them into several jobs")
            layouts, cells = zip(*group, strict=True)
            yield Block(job=job, number=number, cells=pack(cells), layouts=layouts if any(layouts) else [])

    for some in in_groups(blocks(), _BLOCKS_AT_ONCE):
        with writing():
            Block.objects.bulk_create(some)
    if not job.total:
        raise TableError("there are no rows to look up")


def _weigh(job: Job) -> None:
    """Work out the costs from blocks spread over the whole job."""
    numbers = range(0, job.block_count, -(-job.block_count // _SAMPLE_BLOCKS))
    blocks = job.blocks.filter(number__in=list(numbers))
    job.costs = costs_of([job.request(wanted, job.providers) for one in blocks for wanted in one.wanted(job)])
