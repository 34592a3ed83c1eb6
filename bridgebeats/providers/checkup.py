"""One real call per operation of a provider, on well-known music."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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

COUNTRY = "US"
"""Where the samples are known to be sold."""

ARTISTS = ("Lady Gaga", "Bruno Mars")
SUBJECTS = (
    Music("track", "Die With A Smile", ARTISTS, code="USUM72409273"),
    Music("album", "Die With A Smile", ARTISTS, code="602475093060"),
)


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    level: Literal["ok", "note", "problem"]
    message: str


def samples(provider: Provider) -> dict[str, Sequence[str]]:
    """What to ask of each operation."""
    steps = [step for subject in SUBJECTS for step in provider.find(subject)]
    values = {**{step.operation: (step.value,) for step in reversed(steps)}, **provider.samples}
    return {operation: values[operation] for operation in provider.batch_sizes}


def check_provider(provider: Provider, requests_per_second: float) -> Iterator[CheckResult]:
    """Stops at a throttle or at refused credentials, which further calls would only repeat."""
    waiting = list(samples(provider).items())
    while waiting:
        operation, values = waiting.pop(0)
        check = f"{provider.name} {operation}"
        try:
            yield _ask(check, provider, operation, values)
        except BatchRefusedError as error:
            yield CheckResult(check, "note", f"{error}, so they will be asked singly")
            waiting.insert(0, (operation, values[:1]))
        except ThrottledError as error:
            yield CheckResult(check, "problem", f"{error}; check again in {error.seconds:,.0f} s")
            return
        except AccessDeniedError as error:
            yield CheckResult(check, "problem", str(error))
            return
        except RejectedError as error:
            yield CheckResult(check, "problem", str(error))
        except ProviderError as error:
            advice = "check the network, any proxy, and any address set for this service"
            yield CheckResult(check, "problem", f"{error}; {advice}")
        if waiting:
            time.sleep(1 / requests_per_second)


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
