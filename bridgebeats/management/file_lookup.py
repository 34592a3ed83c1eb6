"""`lookup --file`: start a job, watch it, and write its results."""

import sys
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from django.utils import timezone
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from bridgebeats.jobs import lifecycle, output
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.output import Answered
from bridgebeats.jobs.progress import Outlook, outlooks
from bridgebeats.jobs.results import results_of
from bridgebeats.jobs.sheets import MAX_BYTES, read_sheet
from bridgebeats.lookups import BadRequestError
from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.management.printing import describe_result
from bridgebeats.management.workers import working
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS
from bridgebeats.queueing.policy import Cause
from bridgebeats.runtime.provider_status import Blocker
from bridgebeats.tables import TableError

OWNER = "command line"
_LOOK_EVERY = 0.25  # seconds
_STUCK_AFTER = 3


def look_up_file(
    command: BaseCommand, file: str, out: str | None, providers: Sequence[str], country: str, *, json: bool
) -> None:
    destination = _destination(out, file) if out else None
    with ExitStack() as stack:
        try:
            sheet = read_sheet(stack.enter_context(_opened(file)))
            stack.enter_context(working())
            job = lifecycle.create(sheet, owner=OWNER, to=providers, country=country, name=Path(file).name)
        except TableError as error:
            raise UsageError(f"Cannot use {'standard input' if file == '-' else file}: {error}.") from None
        except (BadRequestError, lifecycle.TooManyJobsError) as error:
            raise UsageError(str(error)) from None
        with suppress(KeyboardInterrupt):
            _watch(job)
        lifecycle.interrupt(job)  # does nothing to a job that has ended
    _report(command, job, destination, json=json)


def _destination(out: str, file: str) -> Path:
    """Checked before the job starts, since it may run for hours."""
    path = Path(out)
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise UsageError(f"--output must end in .csv or .jsonl, and {out} does not.")
    if path.exists() and Path(file).exists() and path.samefile(file):
        raise UsageError("--output would overwrite the input. Choose another name.")
    try:
        with path.open("ab") if path.exists() else TemporaryFile(dir=path.parent):
            return path
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None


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


def _watch(job: Job) -> None:
    last_left, moved_at = None, time.monotonic()
    with JobProgress(job) as progress:
        while not job.finished:
            progress.show(now := outlooks(job))
            if (left := [outlook.rows_left for outlook in now.values()]) != last_left:
                last_left, moved_at = left, time.monotonic()
            elif _only_denied_providers_left(now) and time.monotonic() - moved_at > _STUCK_AFTER:
                return
            time.sleep(_LOOK_EVERY)
            job.refresh_from_db()


def _only_denied_providers_left(now: Mapping[str, Outlook]) -> bool:
    """A throttle ends by itself, but refused credentials would be waited on for ever."""
    unfinished = [outlook for outlook in now.values() if outlook.rows_left]
    refused = any(outlook.blocker and outlook.blocker.cause is Cause.DENIED for outlook in unfinished)
    return refused and not any(outlook.finishes_at for outlook in unfinished)


def _report(command: BaseCommand, job: Job, destination: Path | None, *, json: bool) -> None:
    statuses: Counter[str] = Counter()

    def rows() -> Iterator[Answered]:
        for row in results_of(job):
            statuses[row.result["status"]] += 1
            if json:
                command.write_json(row.result)
            elif not destination:
                command.stdout.write(describe_result(row.result))
            yield row

    if destination:
        _save(job, rows(), destination)
    else:
        deque(rows(), maxlen=0)
    summary = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in statuses.most_common())
    if statuses.keys() & {"partial", "pending", "failed"}:
        raise Unfinished(f"{summary}. Run it again to carry on: what was answered is not asked again.")
    print(f"{summary}.", file=sys.stderr)


def _save(job: Job, rows: Iterator[Answered], path: Path) -> None:
    format: output.Format = "csv" if path.suffix.lower() == ".csv" else "jsonl"
    try:
        with path.open("wb") as file:
            file.writelines(output.render(format, job.header, job.providers, rows))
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
        self._console.print(f"Looking up {self._job.total:,} rows. For music that is new to us, expect:")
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
