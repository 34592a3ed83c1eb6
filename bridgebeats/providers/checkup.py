"""One real call per operation of a provider, on well-known music."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bridgebeats.music.models import Music
from bridgebeats.providers.base import (
    AccessDeniedError,
    BatchRefusedError,
    Missing,
    Provider,
    ProviderError,
    RejectedError,
    ThrottledError,
)
from bridgebeats.providers.http import HttpResponse, collect_responses

COUNTRY = "US"
"""Where the samples are known to be sold."""

ARTISTS = ("Lady Gaga", "Bruno Mars")
SUBJECTS = (
    Music("track", "Die With A Smile", ARTISTS, code="USUM72409273"),
    Music("album", "Die With A Smile", ARTISTS, code="602475093060"),
)


@dataclass(frozen=True, slots=True)
class Call:
    provider: Provider
    operation: str
    values: Sequence[str]
    response: HttpResponse


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    level: Literal["ok", "note", "problem"]
    message: str
    call: Call | None = None
    """The call behind it, if that got a response."""


def samples(provider: Provider) -> dict[str, Sequence[str]]:
    """What to ask of each operation."""
    steps = [step for subject in SUBJECTS for step in provider.find(subject)]
    values = {**{step.operation: (step.value,) for step in reversed(steps)}, **provider.samples}
    return {operation: values[operation] for operation in provider.batch_sizes}


def check_provider(provider: Provider, requests_per_second: float) -> Iterator[CheckResult]:
    """Stops at a throttle or at refused credentials, which further calls would only repeat."""
    if provider.advice:
        yield CheckResult(provider.name, "note", provider.advice)
    waiting = list(samples(provider).items())
    while waiting:
        operation, values = waiting.pop(0)
        check = f"{provider.name} {operation}"
        with collect_responses() as responses:
            try:
                result = _ask(check, provider, operation, values)
            except BatchRefusedError as error:
                result = CheckResult(check, "note", f"{error}, so they will be asked singly")
                waiting.insert(0, (operation, values[:1]))
            except ProviderError as error:
                result = CheckResult(check, "problem", _with_remedy(error))
                if isinstance(error, ThrottledError | AccessDeniedError):
                    waiting.clear()
        yield replace(result, call=Call(provider, operation, values, responses[-1]) if responses else None)
        if waiting:
            time.sleep(1 / requests_per_second)


def _with_remedy(error: ProviderError) -> str:
    if isinstance(error, ThrottledError):
        return f"{error}; check again in {error.seconds:,.0f} s"
    if isinstance(error, AccessDeniedError | RejectedError):
        return str(error)
    return f"{error}; check the network, any proxy, and any address set for this service"


def _ask(check: str, provider: Provider, operation: str, values: Sequence[str]) -> CheckResult:
    replies = provider.titles(operation, values, COUNTRY)
    if len(replies) < len(values):
        return CheckResult(
            check, "problem", "the reply could not be read; the service may have changed its API"
        )
    for answer in replies.values():
        if isinstance(answer, Missing):
            return CheckResult(check, "note", f"answered: {answer.reason}")
        if answer:
            return CheckResult(check, "ok", f"found {answer[0]!r}")
    return CheckResult(check, "note", "answered, but does not list the sample")
