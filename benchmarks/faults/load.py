"""Callers, jobs and Bluesky posts, behaving as patient clients do."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from random import Random
from typing import Any, TypeVar

import orjson
import requests

from benchmarks.faults.evidence import Verdict
from benchmarks.faults.scale import Scale
from benchmarks.faults.stack import Stack
from benchmarks.faults.truth import BATCHING, STORES, Question, invent
from bridgebeats.simulator.bluesky_records import post
from bridgebeats.simulator.catalogue import Catalogue

T = TypeVar("T")

CALLERS = 40
LINKS_PER_POST = 3
UNREAD_DOWNLOADS = 12  # more than the web process has threads for views


class Load:
    def __init__(self, stack: Stack, scale: Scale, catalogue: Catalogue, draw: Random) -> None:
        self._stack = stack
        self._scale = scale
        self._headers = stack.service.client().headers
        self._sessions = threading.local()
        self.files = [invent(catalogue, draw, scale.rows_per_job, BATCHING) for _ in range(scale.jobs)]
        self.links = invent(catalogue, draw, scale.shared_links, STORES, links_only=True)
        self.calls = invent(catalogue, draw, scale.calls, STORES)
        # Every tenth caller wants what a lower lane is being asked at about that time.
        for place in range(0, scale.calls, 10):
            lower = self.links if place % 20 else self.files[place * scale.jobs // scale.calls]
            self.calls[place] = lower[place * len(lower) // scale.calls]
        self.answers: list[Verdict] = []
        """What callers were told while the faults were happening."""
        self.statuses: Counter[int] = Counter()
        self._lookups: list[tuple[Question, str, str]] = []
        self._jobs: dict[str, list[Question]] = {}

    def parts(self) -> list[Callable[[], None]]:
        posts = [self.links[at : at + LINKS_PER_POST] for at in range(0, len(self.links), LINKS_PER_POST)]
        simulator = self._stack.simulator
        simulator.command("chatter", per_second=30, music=0)

        def publish(_: int, links: Sequence[Question]) -> None:
            simulator.command("publish", record=post(" ".join(link.text for link in links)))

        return [
            lambda: self._spread(self.call, self.calls, CALLERS),
            lambda: self._spread(self._submit, self.files, 1),
            lambda: self._spread(publish, posts, 1),
        ]

    def unfinished_jobs(self) -> list[str]:
        return [id for id in self._jobs if not self._request("GET", f"jobs/{id}").json().get("finished")]

    @contextmanager
    def unread_downloads(self) -> Iterator[None]:
        """Of the first job's results, if there is one yet."""
        with ExitStack() as downloads:
            for id in list(self._jobs)[:1] * UNREAD_DOWNLOADS:
                downloads.enter_context(self._request("GET", f"jobs/{id}/results", stream=True))
            yield

    def final_answers(self) -> Iterator[Verdict]:
        """Everything that was accepted, read back through the API."""
        for question, id, to in self._lookups:
            result = self._request("GET", f"lookups/{id}", params={"to": to}).json()
            yield Verdict.of("lookup", question, result, to.split(","))
        for id, questions in self._jobs.items():
            lines = self._request("GET", f"jobs/{id}/results").content.splitlines()
            for place, question in enumerate(questions):
                result = orjson.loads(lines[place]) if place < len(lines) else {}
                yield Verdict.of("job row", question, result, BATCHING)

    def _spread(self, act: Callable[[int, T], None], things: Sequence[T], threads: int) -> None:
        start = time.monotonic()

        def act_in_time(place: int, thing: T) -> None:
            time.sleep(max(0, start + self._scale.seconds * place / len(things) - time.monotonic()))
            act(place, thing)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(act_in_time, range(len(things)), things))

    def call(self, place: int, question: Question) -> None:
        to = ",".join((*STORES, "musicbrainz") if place % 5 < 2 else STORES)
        result = self._request(
            "GET", "lookup", params={"q": question.text, "to": to, "wait": place % 3}
        ).json()
        self.answers.append(Verdict.of("first answer", question, result))
        if result.get("id"):
            self._lookups.append((question, result["id"], to))

    def _submit(self, _: int, questions: list[Question]) -> None:
        order = {"inputs": [question.text for question in questions], "to": BATCHING}
        self._jobs[self._request("POST", "jobs", json=order).json()["id"]] = questions

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        """Tries again until the service gives an answer that is not its own failure."""
        if not hasattr(self._sessions, "own"):
            self._sessions.own = requests.Session()
            self._sessions.own.trust_env, self._sessions.own.headers = False, self._headers
        url, deadline = f"{self._stack.service.url}/api/v1/{path}", time.monotonic() + self._scale.patience
        while time.monotonic() < deadline:
            try:
                response = self._sessions.own.request(method, url, timeout=90, **options)
            except requests.RequestException:
                pass
            else:
                self.statuses[response.status_code] += 1
                if response.status_code < 500 and response.status_code != 429:
                    return response
            time.sleep(0.3)
        raise TimeoutError(f"The service never answered {method} {path}")
