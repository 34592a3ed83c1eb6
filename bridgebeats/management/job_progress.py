"""A running job on standard error: a bar for each provider, and who is being waited for until when."""

from collections.abc import Mapping
from datetime import datetime
from typing import Self

from django.utils import timezone
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from bridgebeats.jobs.models import Job
from bridgebeats.jobs.progress import Outlook
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS
from bridgebeats.runtime.provider_status import Blocker


class JobProgress:
    """Estimates and waits are also printed as lines, which is all that a log gets."""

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
