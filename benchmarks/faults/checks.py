"""The guarantees. Each check gives a line for every breach that it finds."""

from collections import Counter
from collections.abc import Iterable, Mapping

from benchmarks.faults.evidence import Verdict
from benchmarks.faults.throttles import Throttle
from benchmarks.faults.truth import STORES, is_link_to, is_lookalike

FINAL_STATUSES = {"complete", "partial", "not_found", "failed"}
OPEN_STATES = {"pending", "rate_limited"}
COMPARED = ("status", "title", "artists", "album", "isrc", "upc", "duration_ms", "explicit", "links")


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
        if not (
            is_link_to(one.music, name, id)
            or _is_the_link_asked_about(one, name)
            or _is_the_nearest(one, name)
        )
    ]


def lookalikes(verdicts: Iterable[Verdict]) -> int:
    """The links that `wrong_links` lets pass although they are another recording."""
    return sum(_is_the_nearest(one, name) for one in verdicts for name in one.links)


def false_misses(verdicts: Iterable[Verdict]) -> list[str]:
    return [
        f"{name} in {one}" for one in verdicts for name in _said_to_lack_it(one) if _would_find(one, name)
    ]


def shaped_by_history(pairs: Iterable[tuple[Verdict, Verdict]]) -> list[str]:
    """Each pair is an answer of the run and a fresh installation's."""
    return [
        f"{name} in {ours}: {ours.result.get(name)}, but {fresh.result.get(name)} when fresh"
        for ours, fresh in pairs
        for name in COMPARED
        if ours.result.get(name) != fresh.result.get(name)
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


def _is_the_link_asked_about(verdict: Verdict, provider: str) -> bool:
    """It is given back even if it does not play here."""
    question = verdict.question
    return provider == question.source and verdict.links[provider] == question.music.id(provider)


def _is_the_nearest(verdict: Verdict, provider: str) -> bool:
    """A lookalike, from a provider that has nothing under the music's code."""
    asked = provider if provider in STORES else "musicbrainz"
    return is_lookalike(verdict.music, provider, verdict.links[provider]) and not _has_the_code(
        verdict, asked
    )


def _has_the_code(verdict: Verdict, provider: str) -> bool:
    code = verdict.result.get("isrc") or verdict.music.code
    return any(
        one.kind == "album" or one.code_on(provider) == code for one in verdict.music.listings(provider)
    )


def _would_find(verdict: Verdict, provider: str) -> bool:
    """Until some provider has named the music, there is only the link, the code or the name to go by."""
    question, music = verdict.question, verdict.music
    listings, by_code = music.listings(provider), _has_the_code(verdict, provider)
    by_name = any(not (one.is_untitled or one.is_hidden_from_search(provider)) for one in listings)
    if verdict.links:
        return by_code or by_name
    if question.source:
        return provider == question.source and music in listings
    return by_name if question.is_name else by_code
