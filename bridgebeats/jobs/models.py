import zlib
from collections.abc import Container
from itertools import repeat
from typing import Any

import orjson
from django.db import models
from django.db.models import Q
from django.utils import timezone

from bridgebeats.db import public_id
from bridgebeats.jobs.columns import Role
from bridgebeats.jobs.outcomes import has_failed
from bridgebeats.jobs.rows import Wanted, read_row
from bridgebeats.lookups import Caller, LookupRequest
from bridgebeats.music.models import Query
from bridgebeats.queueing.lanes import Lane

BLOCK_ROWS = 100  # a whole number of batches of 20, 25 or 50
_ANSWERED = Wanted("", Query("unsupported", reason="answered before"))


class Job(models.Model):
    class Status(models.TextChoices):
        READING = "reading"  # its rows are being stored, and nobody has been told of it
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"
        INTERRUPTED = "interrupted"  # cancelled by stopping the command that ran it

    id = models.CharField(max_length=20, primary_key=True, default=public_id)
    owner = models.CharField(max_length=64, db_index=True)
    name = models.CharField(max_length=200, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.READING)
    providers = models.JSONField(default=list)
    country = models.CharField(max_length=2)
    header = models.JSONField(default=list)
    layouts = models.JSONField(default=list)
    """What the columns mean: one list of roles for each kind of sheet."""
    countries = models.JSONField(default=list)
    """Those that its rows are looked up in, if there are several. `country` is for rows that name none."""
    notes = models.JSONField(default=list)
    costs = models.JSONField(default=dict)
    """For each provider, a link's source included: the `calls`, `values` and `reads` of an average row,
    and in `may_miss` the share of rows that need another call if the first finds nothing."""
    total = models.IntegerField(default=0)
    done = models.IntegerField(default=0)
    kept = models.IntegerField(default=0)
    """Rows in the blocks that have their results."""
    tally = models.JSONField(default=dict)
    """The sum of its blocks' tallies."""
    cursors = models.JSONField(default=dict)
    """For each provider, the first block that it has not been asked about."""
    busy = models.JSONField(default=dict)
    """For each provider, the rows that it has been asked about and has not answered."""
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True, db_index=True)
    """When the last result was stored."""

    def __str__(self) -> str:
        return self.name or self.id

    @property
    def finished(self) -> bool:
        return self.status not in (Job.Status.READING, Job.Status.RUNNING)

    @property
    def caller(self) -> Caller:
        return Caller(self.owner, self.id)

    @property
    def failed(self) -> int:
        """The rows that asking again could help."""
        return int(self.tally.get("failed", 0) + (self.total - self.kept if self.closed_at else 0))

    @property
    def block_count(self) -> int:
        return -(-self.total // BLOCK_ROWS)

    def rows_in(self, block: int) -> int:
        return min(BLOCK_ROWS, self.total - block * BLOCK_ROWS)

    def asked_about(self, block: int) -> tuple[str, ...]:
        return tuple(name for name in self.providers if self.cursors[name] > block)

    def rows_left(self, provider: str) -> int:
        return int(max(0, self.total - self.cursors[provider] * BLOCK_ROWS) + self.busy.get(provider, 0))

    def request(self, wanted: Wanted, ready: Container[str]) -> LookupRequest:
        """The providers that are not `ready` for this row are postponed."""
        names, postponed = tuple(self.providers), tuple(name for name in self.providers if name not in ready)
        return LookupRequest(
            wanted.query,
            names,
            wanted.country or self.country,
            Lane.BACKGROUND,
            wanted.hint,
            postponed=postponed,
            caller=self.caller,
        )


class Block(models.Model):
    """Consecutive rows of a job. Stored together, a million rows are ten thousand writes."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="blocks", db_index=False)
    number = models.IntegerField()
    watched = models.BooleanField(default=False)
    """Some provider that was asked about it has yet to answer."""
    sagas = models.JSONField(default=list)
    """For each row, once started: its saga's id, or null if it cannot be looked up."""
    cells = models.BinaryField()
    results = models.BinaryField(null=True)
    """Stored once every row is final, since they outlive the sagas."""
    earlier = models.BinaryField(null=True)
    """Its results from before, while its failed rows are asked again."""
    layouts = models.JSONField(default=list)
    """For each row, which of the job's layouts it has. Empty if all have the first."""
    tally = models.JSONField(default=dict)
    """Of its stored results, as `outcomes.tally_of` counts them."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="block_order")]
        indexes = [models.Index(fields=["job", "number"], name="block_watched", condition=Q(watched=True))]

    def __str__(self) -> str:
        return f"{self.job_id}, from row {self.number * BLOCK_ROWS + 1}"

    def laid_out(self, job: Job) -> list[tuple[list[Role | None], list[str]]]:
        """Each row's roles and cells."""
        layouts = (job.layouts[number] for number in self.layouts or repeat(0))
        return list(zip(layouts, unpack(self.cells), strict=False))

    def wanted(self, job: Job) -> list[Wanted]:
        """What is left to look up. When a job is asked again, a row that has its answer asks for nothing."""
        if self.results:
            return []
        rows = [read_row(roles, cells) for roles, cells in self.laid_out(job)]
        if not self.earlier:
            return rows
        return [
            wanted if has_failed(result) else _ANSWERED
            for wanted, result in zip(rows, unpack(self.earlier), strict=True)
        ]


def pack(rows: object) -> bytes:
    return zlib.compress(orjson.dumps(rows), level=1)


def unpack(packed: bytes | memoryview) -> Any:
    return orjson.loads(zlib.decompress(packed))
