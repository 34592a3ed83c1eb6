"""What became of a row, for each service and as a whole, and the counts of that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # every process imports this with the models, and most never need the engine
    from bridgebeats.lookups import LinkResult, Result

SURE = 0.9  # the confidence of a match by name that gave no cause for doubt

Outcome = Literal["found", "missing", "failed", "unfinished", "unsupported"]
Trouble = Literal["missing", "doubtful", "failed"]
TROUBLES: tuple[Trouble, ...] = ("missing", "doubtful", "failed")
_BY_STATE: dict[str, Outcome] = {
    "found": "found",
    "not_found": "missing",
    "failed": "failed",
    "unsupported": "unsupported",
    "complete": "missing",
}


class Counts(NamedTuple):
    """The rows of one service. Those that are `doubtful` are among the `found`."""

    found: int
    doubtful: int
    missing: int
    failed: int
    unfinished: int
    unsupported: int


def outcome_of(result: Result, service: str) -> Outcome:
    """A service that was not asked, since the music stayed unknown, shares the row's status.

    A row's own link is no find where it does not play.
    """
    standing = result["providers"].get(service)
    if service in result["links"] and not (standing and standing["state"] == "not_found"):
        return "found"
    return _BY_STATE.get(standing["state"] if standing else result["status"], "unfinished")


def is_doubtful(link: LinkResult) -> bool:
    """A row's own link was not judged at all."""
    return link["confidence"] < SURE and link["matched_by"] != "row"


def has_failed(result: Result) -> bool:
    """Whether asking again could help."""
    return result["status"] in ("partial", "pending", "failed")


def troubles_of(result: Result, services: Sequence[str]) -> Iterator[Trouble]:
    if any(outcome_of(result, name) in ("missing", "unsupported") for name in services):
        yield "missing"
    if any(is_doubtful(result["links"][name]) for name in services if name in result["links"]):
        yield "doubtful"
    if has_failed(result):
        yield "failed"


def tally_of(results: Iterable[Result], services: Sequence[str]) -> Counter[str]:
    """Rows by trouble, and under keys such as `tidal:found`. It is stored, and has no zeros."""
    tally: Counter[str] = Counter()
    for result in results:
        tally.update(troubles_of(result, services))
        for name in services:
            tally[f"{name}:{outcome_of(result, name)}"] += 1
            if name in result["links"] and is_doubtful(result["links"][name]):
                tally[f"{name}:doubtful"] += 1
    return tally


def counts_of(tally: Mapping[str, int], services: Sequence[str], total: int) -> dict[str, Counts]:
    """Of `total` rows. Those that are not in the tally are unfinished."""
    counts = {}
    for name in services:
        known = Counts(*(tally.get(f"{name}:{field}", 0) for field in Counts._fields))
        counts[name] = known._replace(
            unfinished=total - known.found - known.missing - known.failed - known.unsupported
        )
    return counts


def reasons_of(result: Result) -> Iterator[tuple[str | None, str]]:
    """Why links are missing, each with its service, or with None if it is about the row as a whole."""
    reasons = {
        name: f"throttled until {standing.get('retry_at')}"
        if standing["state"] == "rate_limited"
        else standing.get("reason")
        for name, standing in result["providers"].items()
    }
    overall = result.get("reason")
    if overall and not any(reason and overall.endswith(reason) for reason in reasons.values()):
        yield None, overall
    yield from ((name, reason) for name, reason in reasons.items() if reason)
