"""Going through a job's rows, and overruling the matcher for this job."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from bridgebeats.db import writing
from bridgebeats.jobs import results
from bridgebeats.jobs.models import BLOCK_ROWS, Job, unpack
from bridgebeats.jobs.outcomes import Trouble, outcome_of, troubles_of
from bridgebeats.jobs.output import Answered
from bridgebeats.jobs.results import ACCEPTED, TURNED_DOWN
from bridgebeats.lookups import LinkResult, NearMiss, ProviderResult, Result
from bridgebeats.music.links import read_link
from bridgebeats.music.services import LABELS


def rows_of(job: Job, trouble: Trouble | None, start: int, count: int) -> list[tuple[int, Answered]]:
    """So many rows from `start` on, each with its number in the job.

    With a trouble, only stored results count, and the blocks' tallies tell which blocks to open.
    """
    if trouble:
        troubled = job.blocks.filter(tally__has_key=trouble).exclude(results=None).order_by("number")
        sizes = [(number, tally[trouble]) for number, tally in troubled.values_list("number", "tally")]
    else:
        sizes = [(number, job.rows_in(number)) for number in range(job.block_count)]
    numbers: list[int] = []
    skipped = seen = 0
    for number, size in sizes:
        if seen + size <= start:
            skipped += size
        elif seen < start + count:
            numbers.append(number)
        seen += size
    rows = (
        (number, row)
        for block in job.blocks.filter(number__in=numbers).order_by("number")
        for number, row in enumerate(
            results.compared(job, results.answered(job, block)), block.number * BLOCK_ROWS + 1
        )
        if not trouble or trouble in troubles_of(row.result, job.providers)
    )
    return list(islice(rows, start - skipped, start - skipped + count))


def accept(job: Job, row: int, service: str) -> Result:
    """Take the service's nearest candidate, or its doubtful link, as right. Raises ValueError."""
    with _editing(job, row) as result:
        standing = result["providers"].get(service)
        if service in result["links"] and outcome_of(result, service) == "found":
            link = result["links"][service]
        elif near := standing and standing.get("near"):
            query = read_link(near["url"])
            link = LinkResult(id=query.id or "", url=near["url"], matched_by="", confidence=0)
            if not result["title"]:
                result.pop("reason", None)
                result["kind"], result["title"], result["artists"] = (
                    query.kind,
                    near["title"],
                    near["artists"],
                )
        else:
            raise ValueError(f"Row {row} has no candidate on {LABELS.get(service, 'that service')}.")
        link.pop("reasons", None)
        found: ProviderResult = {"state": "found"}
        if standing and "near" in standing:  # for `turn_down`
            found["near"] = standing["near"]
        results.set_link(result, service, {**link, "matched_by": ACCEPTED, "confidence": 1.0}, found)
    return result


def turn_down(job: Job, row: int, service: str) -> None:
    """The link becomes the nearest candidate, so it can be accepted again. Raises ValueError."""
    with _editing(job, row) as result:
        if not (link := result["links"].get(service)):
            raise ValueError(f"Row {row} has no link on {LABELS.get(service, 'that service')}.")
        near = NearMiss(
            title=result["title"] or "", artists=result["artists"], url=link["url"], reason=TURNED_DOWN
        )
        if standing := result["providers"].get(service):
            near = standing.get("near", near)
        results.set_link(result, service, None, {"state": "not_found", "reason": TURNED_DOWN, "near": near})


@contextmanager
def _editing(job: Job, row: int) -> Iterator[Result]:
    if not 1 <= row <= job.total:
        raise ValueError(f"The job has no row {row}.")
    number, index = divmod(row - 1, BLOCK_ROWS)
    with writing():
        results.lock(job)
        block = job.blocks.get(number=number)
        if not block.results:
            raise ValueError(f"Row {row} is not final yet.")
        stored = unpack(block.results)
        yield stored[index]
        results.store(job, block, stored)
