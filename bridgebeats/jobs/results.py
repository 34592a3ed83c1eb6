"""A job's results in input order: stored ones as they were, the rest as they stand now."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain

from bridgebeats.db import release_connection, writing
from bridgebeats.jobs import output
from bridgebeats.jobs.models import Block, Job, pack, unpack
from bridgebeats.jobs.outcomes import has_failed, outcome_of, tally_of
from bridgebeats.jobs.output import Answered, Format
from bridgebeats.jobs.rows import read_row
from bridgebeats.lookups import (
    Answer,
    LinkResult,
    ProviderResult,
    Result,
    describe,
    get,
    refusal_of,
    waiting_for,
)
from bridgebeats.runtime.provider_status import Blocker, ProviderStatus
from bridgebeats.tables import in_groups

CANCELLED = "the job was cancelled"
ACCEPTED = "accepted"
"""The `matched_by` of a link that a person chose for this job."""
TURNED_DOWN = "turned down in review"
_BLOCKS_AT_ONCE = 10
_PIECES_AT_ONCE = 200


def export(job: Job, format: Format, base_url: str = "") -> Iterator[bytes]:
    return map(b"".join, in_groups(output.render(format, job, results_of(job, base_url)), _PIECES_AT_ONCE))


def results_of(job: Job, base_url: str = "") -> Iterator[Answered]:
    return rows_in(job, blocks_of(job), base_url)


def blocks_of(job: Job, start: int = 0) -> Iterator[Block]:
    for first in range(start, job.block_count, _BLOCKS_AT_ONCE):
        yield from job.blocks.filter(number__range=(first, first + _BLOCKS_AT_ONCE - 1)).order_by("number")


def rows_in(job: Job, blocks: Iterable[Block], base_url: str = "") -> Iterator[Answered]:
    def read(block: Block) -> list[Answered]:
        rows = answered(job, block, base_url)
        release_connection()  # whoever is downloading may be slow
        return rows

    return compared(job, chain.from_iterable(map(read, blocks)))


def answered(job: Job, block: Block, base_url: str = "") -> list[Answered]:
    if block.results:
        results = unpack(block.results)
    else:
        blockers = {} if job.closed_at else ProviderStatus().job_blockers(job.providers, job.owner)
        results = standing(job, block, blockers)
    return [
        Answered(
            cells,
            Answer(result).shown(base_url=base_url),
            partial(read_row, layout, cells),
            bool(block.results),
        )
        for (layout, cells), result in zip(block.laid_out(job), results, strict=True)
    ]


def keep(job: Job, block: Block, results: list[Result]) -> None:
    """Store a block's results, unless it has some."""
    with writing():
        lock(job)
        if unkept := job.blocks.filter(id=block.id, results=None).only("tally").first():
            job.kept += len(results)
            store(job, unkept, results)


def lock(job: Job) -> None:
    """Within a transaction, before anything that changes the job's counts."""
    job.refresh_from_db(fields=["kept", "tally"], from_queryset=Job.objects.select_for_update())


def store(job: Job, block: Block, results: list[Result]) -> None:
    """The job must be locked."""
    tally = tally_of(results, job.providers)
    job.tally = Counter(job.tally) + tally - Counter(block.tally)
    job.save(update_fields=["kept", "tally"])
    Block.objects.filter(id=block.id).update(results=pack(results), earlier=None, tally=tally, watched=False)


def set_link(result: Result, service: str, link: LinkResult | None, standing: ProviderResult) -> None:
    """Overrule what was found on one service."""
    result["providers"] = result["providers"] | {service: standing}
    result["links"] = {name: one for name, one in result["links"].items() if name != service}
    if link:
        result["links"][service] = link
        result["search_urls"] = {
            name: url for name, url in result.get("search_urls", {}).items() if name != service
        }
    decided = all(one["state"] in ("found", "not_found") for one in result["providers"].values())
    result["status"] = "complete" if decided else "partial"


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
            result = _awaiting(
                describe(None, wanted.country or job.country, "pending"), job.providers, blockers
            )
        result = {**result, "input": wanted.input}
        results.append(_cancelled(result) if job.status == Job.Status.CANCELLED else result)
    if block.earlier and results:
        return [_after_retry(*pair) for pair in zip(unpack(block.earlier), results, strict=True)]
    return results


def _after_retry(earlier: Result, now: Result) -> Result:
    """Asking again loses neither a link nor what a person decided."""
    if not has_failed(earlier) or (has_failed(now) and len(now["links"]) < len(earlier["links"])):
        return earlier
    for name, was in earlier["providers"].items():
        link = earlier["links"].get(name)
        if (link and link["matched_by"] == ACCEPTED) or was.get("reason") == TURNED_DOWN:
            if not now["title"]:
                now["kind"], now["title"], now["artists"] = (
                    earlier["kind"],
                    earlier["title"],
                    earlier["artists"],
                )
            set_link(now, name, link, was)
    return now


def compared(job: Job, rows: Iterable[Answered]) -> Iterator[Answered]:
    """A service that has a row's music in another of the job's countries does not sell it in this one."""
    return chain.from_iterable(map(_marked, output.by_country(rows))) if job.countries else iter(rows)


def _marked(by_country: Mapping[str, Answered]) -> Iterator[Answered]:
    for country, row in by_country.items():
        standings = row.result["providers"] = dict(row.result["providers"])
        for name, was in standings.items():
            missing = was["state"] == "not_found" and was.get("reason") != TURNED_DOWN
            if missing and (sold := [code for code, one in by_country.items() if _is_sold(one.result, name)]):
                reason = f"not sold in {country}, though it is in {', '.join(sold)}"
                standings[name] = {**was, "reason": reason, "not_sold_here": True}
        yield row


def _is_sold(result: Result, service: str) -> bool:
    """On the service's own word: an unread link or a person's choice proves nothing."""
    link = result["links"].get(service)
    return (
        bool(link and link["matched_by"] not in ("row", ACCEPTED)) and outcome_of(result, service) == "found"
    )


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
