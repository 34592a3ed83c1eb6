"""What the service said and stored, read without any of its own code."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import psycopg
import redis

from benchmarks.faults.truth import Question, question_of
from bridgebeats.simulator.catalogue import Catalogue

WORK_KEYS = {"stream": ("queue:*", "radio:*"), "zset": ("queue:*:delayed", "discovery:firehose:*")}
NOT_WORK = ("queue:wake",)


@dataclass(frozen=True)
class Verdict:
    """How one lookup stood."""

    where: str
    question: Question
    status: str
    states: Mapping[str, str]
    links: Mapping[str, str]

    @classmethod
    def of(cls, where: str, question: Question, result: Mapping[str, Any]) -> "Verdict":
        """From a result of the API, or from whatever it sent in place of one."""
        states = {name: one["state"] for name, one in result.get("providers", {}).items()}
        links = {name: link["id"] for name, link in result.get("links", {}).items()}
        return cls(where, question, result.get("status", "lost"), states, links)

    @property
    def failed(self) -> bool:
        return self.status == "failed" or "failed" in self.states.values()

    def __str__(self) -> str:
        return f"{self.where} {self.question.text} is {self.status}: {dict(self.states)} {dict(self.links)}"


def query(database_url: str, statement: str) -> list[Any]:
    if database_url.startswith("sqlite:"):
        connection: Any = sqlite3.connect(database_url.removeprefix("sqlite:///"), timeout=60)
    else:
        connection = psycopg.connect(database_url)
    with closing(connection):
        return connection.execute(statement).fetchall()


def count(database_url: str, rows: str) -> int:
    return query(database_url, f"SELECT COUNT(*) FROM {rows}")[0][0]


def stored_lookups(database_url: str, catalogue: Catalogue) -> Iterator[Verdict]:
    """Every saga, which includes those of the firehose and the radio, with its item's listings."""
    states: dict[str, dict[str, str]] = defaultdict(dict)
    for saga, provider, state in query(
        database_url, "SELECT saga_id, provider, state FROM lookups_providerstate"
    ):
        states[saga][provider] = state
    listings: dict[str, dict[str, str]] = defaultdict(dict)
    for item, provider, ref in query(database_url, "SELECT item_id, provider, ref FROM lookups_listing"):
        listings[item][provider] = ref.split(":", 2)[-1]
    sagas = query(
        database_url, "SELECT id, CAST(asked AS text), status, item_id, discovered FROM lookups_saga"
    )
    for id, asked, status, item, discovered in sagas:
        misses = {name: "not_found" for name, found in listings[item].items() if not found}
        links = {name: found for name, found in listings[item].items() if found}
        question = question_of(catalogue, json.loads(asked))
        yield Verdict("discovery" if discovered else "saga", question, status, states[id] | misses, links)


def plays(database_url: str) -> list[tuple[int, str]]:
    return query(database_url, "SELECT station_id, title FROM radio_play ORDER BY id")


def counted_shares(database_url: str) -> int:
    return query(database_url, "SELECT COALESCE(SUM(shares), 0) FROM firehose_dailyshares")[0][0]


def work_in(client: redis.Redis) -> dict[str, int]:
    """Entries that wait or are being worked on, by key."""
    sizes = {
        key.decode(): client.xlen(key) if kind == "stream" else client.zcard(key)
        for kind, patterns in WORK_KEYS.items()
        for pattern in patterns
        for key in client.scan_iter(pattern, count=10_000, _type=kind)
    }
    return {key: size for key, size in sizes.items() if size and key not in NOT_WORK}
