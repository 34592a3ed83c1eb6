"""The guarantees. Each check gives a line for every breach that it finds."""

from collections import Counter
from collections.abc import Iterable, Mapping

from benchmarks.faults.evidence import Verdict
from benchmarks.faults.throttles import Throttle
from benchmarks.faults.truth import is_link_to

FINAL_STATUSES = {"complete", "partial", "not_found", "failed"}
OPEN_STATES = {"pending", "rate_limited"}


def unfinished(verdicts: Iterable[Verdict]) -> list[str]:
    return [
        str(one)
        for one in verdicts
        if one.status not in FINAL_STATUSES or OPEN_STATES & {*one.states.values()}
    ]


def wrong_links(verdicts: Iterable[Verdict]) -> list[str]:
    return [
        f"{name} in {one}"
        for one in verdicts
        for name, id in one.links.items()
        if not is_link_to(one.question.music, name, id)
    ]


def false_misses(verdicts: Iterable[Verdict]) -> list[str]:
    return [
        f"{name} in {one}" for one in verdicts for name in _said_to_lack_it(one) if _would_find(one, name)
    ]


def doubled_plays(plays: Iterable[tuple[int, str]]) -> list[str]:
    """No simulated station plays a song twice in one run."""
    return [f"station {id} played {title} {n} times" for (id, title), n in Counter(plays).items() if n > 1]


def doubled_shares(counted: int, posted: int) -> list[str]:
    return [f"{counted} shares were counted, of {posted}"] if counted > posted else []


def broken_limits(violations: Mapping[str, int]) -> list[str]:
    return [f"{name} got {calls} calls over its limit" for name, calls in violations.items()]


def ignored_throttles(throttles: Iterable[Throttle]) -> list[str]:
    return [f"{one.provider} got {one.hasty_calls} calls too soon" for one in throttles if one.hasty_calls]


def left_in_redis(work: Mapping[str, int]) -> list[str]:
    return [f"{key} holds {size}" for key, size in work.items()]


def server_errors(statuses: Mapping[int, int]) -> list[str]:
    """A 503 is a clear refusal."""
    return [f"{n} answers were {status}" for status, n in statuses.items() if status >= 500 and status != 503]


def _said_to_lack_it(verdict: Verdict) -> list[str]:
    if verdict.status == "not_found":
        return list(verdict.states)
    return [name for name, state in verdict.states.items() if state == "not_found"]


def _would_find(verdict: Verdict, provider: str) -> bool:
    """Until some provider has named the music, there is only the link or the code to go by."""
    question, music = verdict.question, verdict.question.music
    if not music.is_on(provider):
        return False
    if verdict.links:
        return True
    if question.source:
        return provider == question.source
    return music.kind == "album" or question.text != music.code or music.code_on(provider) == music.code
