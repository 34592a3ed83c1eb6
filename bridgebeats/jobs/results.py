"""A job's results in input order: stored ones as they were, the rest as they stand now."""

from collections.abc import Iterator, Mapping

from bridgebeats.db import release_connection
from bridgebeats.jobs import output
from bridgebeats.jobs.models import Block, Job, unpack
from bridgebeats.jobs.output import Answered, Format
from bridgebeats.lookups import Answer, ProviderResult, Result, describe, get, refusal_of, waiting_for
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus

CANCELLED = "the job was cancelled"
_BLOCKS_AT_ONCE = 10


def export(job: Job, format: Format, base_url: str = "") -> Iterator[bytes]:
    return output.render(format, job.header, job.providers, results_of(job, base_url))


def results_of(job: Job, base_url: str = "") -> Iterator[Answered]:
    blockers = {} if job.closed_at else ProviderStatus().job_blockers(job.providers)
    for first in range(0, job.block_count, _BLOCKS_AT_ONCE):
        for block in job.blocks.filter(number__range=(first, first + _BLOCKS_AT_ONCE - 1)).order_by("number"):
            results = unpack(block.results) if block.results else standing(job, block, blockers)
            release_connection()  # whoever is downloading may be slow
            for cells, result in zip(unpack(block.cells), results, strict=True):
                yield Answered(cells, Answer(result).shown(base_url=base_url))


def answers_for(job: Job, block: Block) -> dict[str, Answer]:
    return get(set(filter(None, block.sagas)), job.providers)


def standing(
    job: Job, block: Block, blockers: Mapping[str, Blocker], known: Mapping[str, Answer] | None = None
) -> list[Result]:
    """The block's results, each with its own row's input and with a state for every provider."""
    known = answers_for(job, block) if known is None else known
    unasked = [name for name in job.providers if job.cursors[name] <= block.number]
    results = []
    for index, wanted in enumerate(block.wanted(job)):
        if wanted.query.reason:
            result = refusal_of(job.request(wanted, ())).result
        elif answer := known.get(block.sagas[index] if block.sagas else ""):
            result = _awaiting(answer.result, unasked, blockers)
        else:
            result = _awaiting(describe(None, job.country, "pending"), job.providers, blockers)
        result = {**result, "input": wanted.input}
        results.append(_cancelled(result) if job.status == Job.Status.CANCELLED else result)
    return results


def _awaiting(result: Result, names: list[str], blockers: Mapping[str, Blocker]) -> Result:
    """A saga knows nothing yet of the providers that have not reached its row."""
    missing = {
        name: waiting_for(name, blockers.get(name)) for name in names if name not in result["providers"]
    }
    if not missing:
        return result
    result = result.copy()
    result.pop("reason", None)
    result["status"] = "partial" if result["title"] else "pending"
    result["providers"] = result["providers"] | missing
    return result


def _cancelled(result: Result) -> Result:
    """Nothing stays pending in a cancelled job."""
    failed: ProviderResult = {"state": "failed", "reason": CANCELLED}
    result["providers"] = {
        name: failed if now["state"] in ("pending", "rate_limited") else now
        for name, now in result["providers"].items()
    }
    if result["status"] == "pending":
        result["status"], result["reason"] = "failed", CANCELLED
    return result
