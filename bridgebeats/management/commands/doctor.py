import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import redis
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import DatabaseError, connection, connections

from bridgebeats.management.base import (
    BaseCommand,
    Unfinished,
    UsageError,
    describe_outage,
    migrate_if_needed,
)
from bridgebeats.management.recording import Recorder
from bridgebeats.providers.checkup import CheckResult, check_provider
from bridgebeats.providers.registry import NAMES
from bridgebeats.queueing.policy import Cause
from bridgebeats.redis import connect, problems
from bridgebeats.runtime import tunables
from bridgebeats.runtime.provider_status import current_pauses
from bridgebeats.runtime.providers import how_to_enable, music_services
from bridgebeats.supervisor.environment import SetupError
from bridgebeats.supervisor.local_servers import IN_MEMORY_URL, local_servers


class Command(BaseCommand):
    help = "Check the stores, make one real call per operation of each provider, and say what to fix."
    needs_database = False  # a database that cannot be used is one of its findings
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--record", metavar="DIR", type=Path, help="Save each reply there, with secrets removed."
        )

    def handle(self, *, record: Path | None, **options: Any) -> None:
        try:
            recorder = Recorder(record) if record else None
        except OSError as error:
            raise UsageError(f"Cannot record in {record}: {error.strerror}.") from None
        wrong = 0
        with local_servers(settings.ENVIRONMENT):
            for result in _results():
                wrong += result.level == "problem"
                if recorder and result.call:
                    recorder.save(result.call)
                if options["json"]:
                    self.write_json({"check": result.check, "level": result.level, "message": result.message})
                else:
                    self.stdout.write(f"{result.level:<9}{result.check:<26}{result.message}")
                self.stdout.flush()
        if wrong:
            raise Unfinished(f"{wrong} {'problem' if wrong == 1 else 'problems'} to fix.")


def _results() -> Iterator[CheckResult]:
    database = _check_database()
    yield database
    if "replica" in settings.DATABASES:
        yield _check_replica()
    yield from _check_redis()
    yield from _check_providers(has_database=database.level == "ok")


def _check_database() -> CheckResult:
    try:
        migrate_if_needed()
    except DatabaseError as error:
        return CheckResult("database", "problem", describe_outage(error) or f"The migrations failed: {error}")
    return CheckResult("database", "ok", f"{connection.display_name}, with every migration applied")


def _check_replica() -> CheckResult:
    try:
        with connections["replica"].cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except DatabaseError as error:
        return CheckResult(
            "replica", "problem", f"Cannot read the replica: {error}. Check DATABASE_REPLICA_URL."
        )
    return CheckResult("replica", "ok", "readable")


def _check_redis() -> list[CheckResult]:
    if settings.REDIS_URL == IN_MEMORY_URL:
        return [
            CheckResult("redis", "note", "none: `lookup` works without it, but `up` needs Redis or Valkey")
        ]
    try:
        client = connect(settings.REDIS_URL)
        client.ping()
        found = [CheckResult("redis", "problem", problem) for problem in problems(client)]
    except redis.RedisError as error:
        return [CheckResult("redis", "problem", describe_outage(error) or f"Cannot use Redis: {error}")]
    return found or [CheckResult("redis", "ok", "reachable, and set up to keep queues")]


def _check_providers(*, has_database: bool) -> Iterator[CheckResult]:
    try:
        providers = music_services()
    except SetupError as error:
        yield CheckResult("providers", "problem", str(error))
        return
    waits = _waits() if has_database else {}
    with ThreadPoolExecutor(len(NAMES)) as threads:
        checks: dict[str, Future[tuple[CheckResult, ...]]] = {}
        for name in providers.keys() - waits.keys():
            pace = tunables.of_provider(name).pace
            rate = pace.value if has_database else pace.default
            checks[name] = threads.submit(tuple, check_provider(providers[name], rate))
        for name in NAMES:
            if name in checks:
                yield from checks[name].result()
            elif name in providers:
                yield CheckResult(
                    name, "problem", f"not called: it asked us to wait {waits[name]:,.0f} s more"
                )
            else:
                yield CheckResult(name, "note", f"off; to use it, {how_to_enable(name)}")


def _waits() -> dict[str, float]:
    """The seconds left of each provider's longest `Retry-After`."""
    return {
        name: max(ends) - time.time()
        for name, pauses in current_pauses().items()
        if (ends := [pause.until for pause in pauses if pause.cause == Cause.RATE_LIMIT])
    }
