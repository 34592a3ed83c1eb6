"""Files and playlists on the command line: start a job, watch it, and write its results."""

import signal
import sys
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self, cast

from django.utils import timezone
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from bridgebeats.jobs import lifecycle, output, playlists
from bridgebeats.jobs.files import MAX_BYTES, name_for, read_files
from bridgebeats.jobs.models import Block, Job
from bridgebeats.jobs.output import Answered
from bridgebeats.jobs.progress import Outlook, outlooks
from bridgebeats.jobs.results import blocks_of, rows_in
from bridgebeats.lookups import BadRequestError
from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.management.job_summary import JobSummary
from bridgebeats.management.printing import describe_result
from bridgebeats.management.workers import working
from bridgebeats.monitoring.words import some
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.provider_status import Blocker
from bridgebeats.tables import TableError

OWNER = "command line"
_LOOK_EVERY = 0.25  # seconds
_STUCK_AFTER = 3


@contextmanager
def job_of(
    files: Sequence[str], links: Sequence[str], to: Sequence[str], country: str | None
) -> Iterator[Job]:
    """A job of files and playlist links, with workers for it. Leaving the block early interrupts it."""
    with ExitStack() as stack:
        sheets = read_files([(file, stack.enter_context(_opened(file))) for file in files])
        name = name_for(["standard input" if file == "-" else file for file in files]) if files else ""
        stack.enter_context(working())
        try:
            if links:
                print(f"Reading {some(len(links), 'playlist')}.", file=sys.stderr)
                first, listed = playlists.read_playlists(links, country, OWNER, playlists.COMMAND_SECONDS)
                name, sheets = name or first, chain(sheets, listed)
            job = lifecycle.create(sheets, owner=OWNER, to=to, country=country, name=name)
        except TableError as error:
            raise UsageError(f"Cannot use {name}: {tidy(str(error))}.") from None
        except (BadRequestError, lifecycle.TooManyJobsError) as error:
            raise UsageError(str(error)) from None
        stack.callback(lifecycle.interrupt, job)
        yield job


def check_destination(out: str, files: Sequence[str]) -> Path:
    """Checked before the job starts, since it may run for hours."""
    path = Path(out)
    if path.suffix.lower()[1:] not in output.CONTENT_TYPES:
        raise UsageError(f"--output must end in .csv, .xlsx, .jsonl, .m3u8 or .xspf, and {out} does not.")
    if path.exists() and any(Path(file).exists() and path.samefile(file) for file in files):
        raise UsageError("--output would overwrite the input. Choose another name.")
    try:
        with path.open("ab") if path.exists() else TemporaryFile(dir=path.parent):
            return path
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None


def report(command: BaseCommand, job: Job, destination: Path | None, *, json: bool) -> None:
    """Writes the results as they come, and then a summary."""
    summary = JobSummary(job)
    prints = json or not destination

    def rows(blocks: Iterator[Block]) -> Iterator[Answered]:
        for row in rows_in(job, blocks):
            summary.add(row)
            if json:
                command.write_json(row.result)
            elif prints:
                command.stdout.write(describe_result(row.result))
            yield row

    with closing(watch(job)) as blocks:
        if prints and sys.stdout.isatty():  # results would run into the bars
            deque(blocks, maxlen=0)
        ready = blocks_of(job) if job.finished else blocks
        if destination:
            _save(job, rows(ready), destination)
        else:
            deque(rows(ready), maxlen=0)
    print(*summary.lines(), sep="\n", file=sys.stderr)
    if summary.failed:
        raise Unfinished(
            f"No final answer for {summary.failed:,} of {job.total:,}. "
            "Run it again to carry on: what was answered is not asked again."
        )


@contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """The file, seekable even if it is a pipe."""
    with ExitStack() as stack:
        try:
            source: IO[bytes] = (
                sys.stdin.buffer if file == "-" else stack.enter_context(Path(file).open("rb"))
            )
            if file == "-" or not source.seekable():
                copy = stack.enter_context(TemporaryFile())
                while copy.tell() <= MAX_BYTES and (chunk := source.read(1 << 20)):
                    copy.write(chunk)
                source = copy
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
        yield source


def watch(job: Job) -> Generator[Block, None, None]:
    """Shows the job's progress, and gives its blocks in order as they become final.

    After Ctrl-C it gives the rest as they stand.
    """
    given, last_left, moved_at = 0, None, time.monotonic()
    with _noting_interrupt() as interrupts, JobProgress(job) as progress:
        while not (job.finished or interrupts):
            progress.show(now := outlooks(job))
            if (left := [outlook.rows_left for outlook in now.values()]) != last_left:
                last_left, moved_at = left, time.monotonic()
            elif _only_denied_providers_left(now) and time.monotonic() - moved_at > _STUCK_AFTER:
                break
            while block := job.blocks.filter(number=given).exclude(results=None).first():
                given += 1
                yield block
            time.sleep(_LOOK_EVERY)
            job.refresh_from_db()
    lifecycle.interrupt(job)  # does nothing to a job that has ended
    yield from blocks_of(job, given)


@contextmanager
def _noting_interrupt() -> Iterator[list[int]]:
    """The first Ctrl-C is only noted, so that it cannot cut a row of the output in half."""
    noted: list[int] = []

    def note(number: int, _frame: object) -> None:
        noted.append(number)
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, usual)


def _only_denied_providers_left(now: Mapping[str, Outlook]) -> bool:
    """A throttle ends by itself, but refused credentials would be waited on for ever."""
    unfinished = [outlook for outlook in now.values() if outlook.rows_left]
    refused = any(outlook.blocker and outlook.blocker.cause is Cause.DENIED for outlook in unfinished)
    return refused and not any(outlook.finishes_at for outlook in unfinished)


def _save(job: Job, rows: Iterator[Answered], path: Path) -> None:
    try:
        with path.open("wb") as file:
            for piece in output.render(cast(output.Format, path.suffix.lower()[1:]), job, rows):
                file.write(piece)
                file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Unfinished(
            f"Cannot write {path}: {error.strerror}. Running it again makes no new calls."
        ) from None


class JobProgress:
    """Shows a running job on standard error, with a bar for each provider.

    Estimates and waits are also printed as lines, because a log file gets no bars.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._tasks: dict[str, TaskID] = {}
        self._blockers: dict[str, Blocker | None] = {}

    def __enter__(self) -> Self:
        for note in self._job.notes:
            self._console.print(tidy(note))
        self._bars.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bars.stop()

    def show(self, outlooks: Mapping[str, Outlook]) -> None:
        if not self._tasks:
            self._announce(outlooks)
        self._update("Rows", self._job.done, "")
        for name, outlook in outlooks.items():
            self._update(_label(name), self._job.total - outlook.rows_left, _note(outlook))
            if outlook.blocker and outlook.blocker != self._blockers.get(name):
                self._console.print(f"{_label(name)}: {_note(outlook)}")
            self._blockers[name] = outlook.blocker

    def _announce(self, outlooks: Mapping[str, Outlook]) -> None:
        self._console.print(
            f"Looking up {some(self._job.total, 'row')}. For music that is new to us, expect:"
        )
        for name, outlook in outlooks.items():
            self._console.print(f"  {_label(name)}: {_time_left(outlook)}")

    def _update(self, label: str, done: int, note: str) -> None:
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(label, total=self._job.total, note="")
        self._bars.update(self._tasks[label], completed=done, note=note)


def _label(provider: str) -> str:
    return LABELS.get(provider, "Short links")


def _note(outlook: Outlook) -> str:
    if blocker := outlook.blocker:
        until = f" until {_clock(blocker.retry_at)}" if blocker.retry_at else ""
        return f"waiting{until}: {tidy(blocker.reason)}"
    return _time_left(outlook) if outlook.rows_left else ""


def _time_left(outlook: Outlook) -> str:
    if outlook.finishes_at is None:
        return "no end in sight"
    seconds = (outlook.finishes_at - timezone.now()).total_seconds()
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:,.0f} {unit}"
    return f"about {seconds:.0f} seconds" if seconds >= 5 else "a few seconds"


def _clock(moment: datetime) -> str:
    soon = (moment - timezone.now()).total_seconds() < 12 * 3600
    return f"{moment:%H:%M:%S} UTC" if soon else f"{moment:%Y-%m-%d %H:%M} UTC"
