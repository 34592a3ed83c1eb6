"""One real call per operation of a provider, on well-known music."""

import time
from collections.abc import Iterator, Mapping, Sequence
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
IDS: Mapping[str, Mapping[str, Sequence[str]]] = {
    "spotify": {
        "track-id": ("2plbrEY59IikOBgBGLjaoe", "3jfr0TF6DQcOLat8gGn7E2"),
        "album-id": ("10FLjwfpbxLmW8c25Xyc2N", "41MnTivkwTO3UUJ8DrqEJJ"),
        "artist-id": ("1HY2Jd0NmPuamShAr6KMms", "0oSGxfWSnnOXhD2fKuz2Gy"),
    },
    "applemusic": {"track-id": ("900032829",), "album-id": ("1728639278", "900721190")},
    "tidal": {"track-id": ("381265362", "58756128"), "album-id": ("381265361", "396698918")},
    "deezer": {"track-id": ("2947516331",), "album-id": ("629506181",)},
    "musicbrainz": {
        "link": ("https://www.deezer.com/track/3135556", "https://www.deezer.com/album/302127"),
        "track-id": ("b9ad642e-b012-41c7-b72a-42cf4911f9ff",),
        "album-id": ("c9d52105-5c20-3216-bc1b-e54918f8f688",),
    },
    "youtube": {"track-id": ("dQw4w9WgXcQ",), "album-id": ("OLAK5uy_lcx2mROj6Pf7bLJzgYWtl73ILCEKjnrKY",)},
}


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    level: Literal["ok", "note", "problem"]
    message: str


def samples(provider: Provider) -> dict[str, Sequence[str]]:
    """What to ask of each operation."""
    steps = [step for subject in SUBJECTS for step in provider.find(subject)]
    values = {**{step.operation: (step.value,) for step in reversed(steps)}, **IDS[provider.name]}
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
