"""What the service said and stored, read without any of its own code."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import psycopg
import redis

from benchmarks.faults.truth import Music, Question, music_meant, question_of
from bridgebeats.simulator.catalogue import Catalogue

WORK_KEYS = {
    "stream": ("queue:*", "radio:*"),
    "zset": ("queue:*:delayed", "queue:*|line", "discovery:firehose:*"),
}
NOT_WORK = ("queue:wake",)


@dataclass(frozen=True)
class Verdict:
    """How one lookup stood."""

    where: str
    question: Question
    status: str
    states: Mapping[str, str]
    links: Mapping[str, str]
    result: Mapping[str, Any] = field(default_factory=dict)
    to: tuple[str, ...] = ()
    """The providers that were wanted, where the answer may be compared with another."""

    @classmethod
    def of(
        cls, where: str, question: Question, result: Mapping[str, Any], to: Sequence[str] = ()
    ) -> "Verdict":
        """From a result of the API, or from whatever it sent in place of one."""
        states = {name: one["state"] for name, one in result.get("providers", {}).items()}
        links = {name: link["id"] for name, link in result.get("links", {}).items()}
        return cls(where, question, result.get("status", "lost"), states, links, result, tuple(to))

    @property
    def music(self) -> Music:
        return music_meant(self.question, self.result.get("isrc"))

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
    """Every saga, which includes those of the firehose and the radio, with what it found."""
    columns = "CAST(query AS text), CAST(progress AS text), status, awaited, discovered"
    for asked, stored, status, awaited, discovered in query(
        database_url, f"SELECT {columns} FROM lookups_saga"
    ):
        progress = json.loads(stored)
        findings = progress.get("findings", {})
        links = {name: link for one in findings.values() for name, link in one.get("elsewhere", {}).items()}
        result = {
            "status": status,
            "isrc": progress.get("music", {}).get("code"),
            "providers": findings | {name: {"state": "pending"} for name in awaited.split()},
            "links": links | {name: one["link"] for name, one in findings.items() if "link" in one},
        }
        yield Verdict.of(
            "discovery" if discovered else "saga", question_of(catalogue, json.loads(asked)), result
        )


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
