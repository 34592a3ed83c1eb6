"""Settings whose defaults come from the environment, and which the console can override while running.

Read one with `.value`, and change them with `change`.
"""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, Generic, TypeVar, cast

from django.conf import settings
from django.db import Error as DatabaseError
from pydantic import Field, TypeAdapter, ValidationError

from bridgebeats.db import release_connection, writing
from bridgebeats.runtime.models import Setting
from bridgebeats.runtime.providers import with_queues

logger = logging.getLogger(__name__)

T = TypeVar("T", int, float, bool)

REREAD_AFTER = 2  # seconds
GREATEST = 10**9
MOST_LATER_STEPS = 8  # paddings, searches and details that one provider may need after its first step


class Overrides:
    """The `Setting` rows, read again every few seconds. The last ones are kept while the database is away."""

    def __init__(self) -> None:
        self._values: Mapping[str, str] = {}
        self._stale_at = 0.0

    def current(self) -> Mapping[str, str]:
        """Returns the same object until a value changes, so callers can cache by its identity."""
        if time.monotonic() >= self._stale_at:
            try:
                values = dict(Setting.objects.values_list("key", "value"))
                self._values = self._values if values == self._values else values
            except DatabaseError as error:
                logger.warning("Keeping the last known settings: %s", error)
            finally:
                release_connection()
            self._stale_at = time.monotonic() + REREAD_AFTER
        return self._values

    def forget(self) -> None:
        self._stale_at = 0.0


overrides = Overrides()

_KINDS = {bool: "true or false", int: "a whole number, such as 20", float: "a number, such as 2.5"}


@dataclass(frozen=True)
class Tunable(Generic[T]):
    variable: str
    built_in: T
    help: str
    least: float = 0.001
    most: float = GREATEST
    group: str = ""

    @property
    def key(self) -> str:
        return self.variable.removeprefix("BRIDGEBEATS_").lower()

    @cached_property
    def default(self) -> T:
        return self._read(settings.ENVIRONMENT.get(self.variable), self.built_in)

    @property
    def value(self) -> T:
        return self.given(overrides.current())

    def given(self, stored: Mapping[str, str]) -> T:
        return self._read(stored.get(self.key), self.default)

    def parse(self, text: str) -> T:
        """Raises ValueError with the reason."""
        kind = type(self.built_in)
        bounds = Field() if kind is bool else Field(ge=kind(self.least), le=kind(self.most))
        bounded: Any = Annotated[kind, bounds]
        try:
            return cast(T, TypeAdapter(bounded).validate_python(text.strip()))
        except ValidationError as error:
            [problem] = error.errors()
            if problem["type"].endswith("_parsing"):
                raise ValueError(f"It should be {_KINDS[kind]}") from None
            raise ValueError(problem["msg"].replace("Input", "It", 1)) from None

    def _read(self, text: str | None, fallback: T) -> T:
        if not text:
            return fallback
        if text not in self._parsed:
            try:
                self._parsed[text] = self.parse(text)
            except ValueError as error:
                logger.warning("Using %s for %s, not %r. %s.", fallback, self.variable, text, error)
                self._parsed[text] = fallback
        return self._parsed[text]

    @cached_property
    def _parsed(self) -> dict[str, T]:
        return {}


_general: list[Tunable[Any]] = []


def _add(
    group: str, name: str, default: T, help: str, least: float = 0.001, most: float = GREATEST
) -> Tunable[T]:
    tunable = Tunable(f"BRIDGEBEATS_{name}", default, help, least, most, group)
    _general.append(tunable)
    return tunable


AGING_INTERVAL = _add("Lanes", "AGING_INTERVAL", 8, "Every Nth dequeue serves a lower lane first.", 2)
BULK_GATE_SIZE = _add("Lanes", "BULK_GATE_SIZE", 5, "Messages that open the bulk lane; 0 or 1 is no gate.", 0)
BULK_GATE_SECONDS = _add("Lanes", "BULK_GATE_SECONDS", 60.0, "Age at which one message opens the bulk lane.")

FEED_SHARES = {
    feed: _add(
        "Budgets",
        f"{feed.upper()}_BUDGET_PERCENT",
        percent,
        f"The share of each daily budget for {what}.",
        0,
        100,
    )
    for feed, percent, what in (
        ("firehose", 25, "the firehose"),
        ("radio", 20, "radio"),
        ("genres", 5, "genres"),
    )
}
"""By the name under which the feed calls. Jobs have the rest."""

BACKGROUND_LINGER = _add("Batches", "BACKGROUND_LINGER_SECONDS", 2.0, "How long a job's batch waits to fill.")
BULK_LINGER = _add("Batches", "BULK_LINGER_SECONDS", 86_400.0, "How long a bulk lookup's first batch waits.")
FOLLOW_UP_LINGER = _add("Batches", "FOLLOW_UP_LINGER_SECONDS", 600.0, "The most that a later batch waits.")

ATTEMPTS = _add("Failures", "ATTEMPTS", 5, "Failed tries before a message becomes a dead letter.", 1, 100)
RETRY_BACKOFF = _add("Failures", "RETRY_SECONDS", 1.0, "The wait after a first failure. It doubles.", most=60)
COOLDOWN = _add("Failures", "COOLDOWN_SECONDS", 5.0, "The rest after a failed batch. It doubles.", most=60)
RECLAIM = _add(
    "Failures", "RECLAIM_SECONDS", 60.0, "Silence after which a worker's messages are taken back.", 0.5
)
SAGA_EXPIRY = _add("Failures", "SAGA_EXPIRY_SECONDS", 172_800.0, "When a lookup that is stuck is given up.")

FRESH_DAYS = _add(
    "Catalogue", "FRESH_DAYS", 7.0, "After this a link is served while it is refreshed.", most=3650
)
MISS_DAYS = _add("Catalogue", "MISS_DAYS", 1.0, "After this a miss is asked again.", most=3650)
DETAIL_DAYS = _add("Catalogue", "DETAIL_DAYS", 30.0, "Replies and artwork are deleted after this.", 1, 3650)

SAGA_DAYS = _add("Retention", "SAGA_RETENTION_DAYS", 7.0, "How long finished lookups are kept.", 0.1, 3650)
JOB_DAYS = _add("Retention", "JOB_RETENTION_DAYS", 30.0, "How long job results are kept.", 0.1, 3650)
DEAD_LETTER_DAYS = _add(
    "Retention", "DEAD_LETTER_RETENTION_DAYS", 30.0, "How long dead letters are kept.", 0.1, 3650
)
ACTION_DAYS = _add("Retention", "ACTION_RETENTION_DAYS", 365.0, "How long the action log is kept.", 1, 3650)
PLAY_DAYS = _add("Retention", "PLAY_RETENTION_DAYS", 90.0, "How long radio plays are kept.", 0.1, 3650)
MOST_PLAYS = _add("Retention", "PLAY_RETENTION_COUNT", 10_000_000, "The most radio plays that are kept.", 1)
PLAY_COUNT_DAYS = _add(
    "Retention", "PLAY_COUNT_RETENTION_DAYS", 730.0, "How long counts of deleted plays are kept.", 0.1, 3650
)

PROBE_INTERVAL = _add("Radio", "PROBE_INTERVAL_SECONDS", 60.0, "How often each station is read.", 0.1, 86_400)
PROBE_TIMEOUT = _add("Radio", "PROBE_TIMEOUT_SECONDS", 8.0, "The deadline of one probe.", 0.1, 120)
PROBES_AT_ONCE = _add("Radio", "PROBES_AT_ONCE", 300, "Connections that one prober keeps open.", 1, 20_000)
PROBES_HELD = _add(
    "Radio", "PROBES_HELD", 50, "Of those, how many follow stations with listeners.", 0, 20_000
)
PROBES_PER_SERVER = _add("Radio", "PROBES_PER_SERVER", 8, "Probes at once on one host and port.", 1, 1000)
PROBE_BACK_OFF = _add(
    "Radio", "PROBE_BACK_OFF_SECONDS", 1800.0, "The longest that a dead station is left; 0 is no back-off.", 0
)
TITLE_EXPIRY = _add(
    "Radio", "TITLE_EXPIRY_SECONDS", 3600.0, "A title that stays this long has frozen, and is not shown.", 1
)
ENRICHMENT_RATE = _add("Radio", "ENRICHMENT_PER_SECOND", 2.0, "New songs looked up each second.", most=1000)

FIREHOSE_SILENCE = _add(
    "Firehose",
    "FIREHOSE_SILENCE_SECONDS",
    30.0,
    "With no event for so long, the next host is tried.",
    0.1,
    3600,
)
HYDRATION_PACE = _add(
    "Firehose", "HYDRATION_PER_SECOND", 10.0, "Calls a second that fetch reposted and quoted posts.", 0.1
)
TRENDING_SHARES = _add(
    "Firehose", "TRENDING_SHARES", 3, "Shares from which music is worth a slow provider's time.", 1
)

ANONYMOUS_LIMIT = _add("Access", "ANONYMOUS_PER_MINUTE", 60, "Requests from one address with no key.", 1)
MOST_WAITING = _add(
    "Access", "WAITING_PER_CALLER", 200, "Lookups that a caller may have waiting for one provider.", 1
)
MOST_WAITING_ANONYMOUS = _add("Access", "WAITING_PER_VISITOR", 30, "The same for an address with no key.", 1)


@dataclass(frozen=True)
class ProviderTunables:
    paused: Tunable[bool]
    pace: Tunable[float]
    burst: Tunable[int]
    budget: Tunable[int]
    gate_size: Tunable[int]
    batch_sizes: Mapping[str, Tunable[int]]

    def all(self) -> list[Tunable[Any]]:
        return [self.paused, self.pace, self.burst, self.budget, self.gate_size, *self.batch_sizes.values()]


@cache
def of_provider(name: str) -> ProviderTunables:
    provider = with_queues()[name]

    def tunable(suffix: str, default: T, help: str, least: float = 0, most: float = GREATEST) -> Tunable[T]:
        return Tunable(
            f"{name}_{suffix}".upper().replace("-", "_"), default, help, least, most, provider.label
        )

    return ProviderTunables(
        paused=tunable("paused", False, "Make no calls. Work waits."),
        pace=tunable(
            "requests_per_second", float(provider.requests_per_second), "Across all processes.", 0.001
        ),
        burst=tunable("burst", provider.burst, "Calls that may go at once after a quiet spell.", 1, 1000),
        budget=tunable(
            "daily_budget", provider.daily_budget, "Values a day for the lower lanes; 0 is no budget."
        ),
        gate_size=tunable("bulk_gate_size", -1, "This provider's own bulk gate; -1 is the general one.", -1),
        batch_sizes={
            operation: tunable(f"{operation}_batch_size", size, f"Values in one {operation} call.", 1, size)
            for operation, size in provider.batch_sizes.items()
            if size > 1
        },
    )


def every() -> dict[str, Tunable[Any]]:
    per_provider = (tunable for name in with_queues() for tunable in of_provider(name).all())
    return {tunable.key: tunable for tunable in (*_general, *per_provider)}


def feed_shares() -> dict[str, float]:
    """As fractions. Percentages that add up to more than 100 are scaled down."""
    whole = max(100, sum(share.value for share in FEED_SHARES.values()))
    return {feed: share.value / whole for feed, share in FEED_SHARES.items()}


def total_linger(stored: Mapping[str, str]) -> float:
    """The longest that a lookup can spend waiting for batches to fill."""
    first = max(BULK_LINGER.given(stored), BACKGROUND_LINGER.given(stored))
    return first + MOST_LATER_STEPS * min(first, FOLLOW_UP_LINGER.given(stored))


def change(changes: Mapping[str, str | None]) -> None:
    """Override these tunables, or with None restore their defaults. Raises ValueError with the reason."""
    known = every()
    if unknown := changes.keys() - known.keys():
        raise ValueError(f"There is no setting named {min(unknown)}.")
    values = {key: str(known[key].parse(text)) for key, text in changes.items() if text is not None}
    with writing():
        kept = Setting.objects.exclude(key__in=list(changes))
        conflict = expiry_conflict(dict(kept.values_list("key", "value")) | values)
        if conflict and changes.keys() & {
            t.key for t in (SAGA_EXPIRY, BULK_LINGER, BACKGROUND_LINGER, FOLLOW_UP_LINGER)
        }:
            raise ValueError(f"{conflict}, or a lookup could expire before its batch leaves.")
        Setting.objects.filter(key__in=list(changes)).delete()
        Setting.objects.bulk_create(Setting(key=key, value=value) for key, value in values.items())
    overrides.forget()


def expiry_conflict(stored: Mapping[str, str]) -> str:
    """Empty if there is none. `change` refuses to make one, but the environment can."""
    if (lingers := total_linger(stored)) < (expiry := SAGA_EXPIRY.given(stored)):
        return ""
    return f"The lingers add up to {lingers:,.0f} s, which must be below the saga expiry of {expiry:,.0f} s"


def problems() -> list[str]:
    conflict = expiry_conflict(overrides.current())
    return (
        [f"{conflict}. Until {SAGA_EXPIRY.variable} is raised, it counts from their end."] if conflict else []
    )
