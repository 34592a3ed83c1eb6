"""Steers a running simulator, in this process or another.

Providers go by their own names, except that the keyless Apple API is `itunes`.
"""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import requests

from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.credentials import environment, keyless_environment
from bridgebeats.simulator.world import Call, Fault, Playlist


class SimulatorClient:
    def __init__(self, url: str) -> None:
        self.url = url
        self._session = requests.Session()
        self._session.trust_env = False

    def command(self, name: str, /, **arguments: object) -> Any:
        response = self._session.post(f"{self.url}/control/{name}", json=arguments, timeout=30)
        if not response.ok:
            raise ValueError(response.text)
        return response.json()

    def environment(self) -> dict[str, str]:
        return environment(self.url)

    def keyless_environment(self) -> dict[str, str]:
        return keyless_environment(self.url)

    @property
    def catalogue(self) -> Catalogue:
        """What is being served. Each use is a round trip, so keep it in a variable for a long loop."""
        return Catalogue(**self.command("catalogue"))

    def use(self, catalogue: Catalogue) -> Catalogue:
        """Serve another catalogue until the next reset."""
        self.command("use", catalogue=asdict(catalogue))
        return catalogue

    def reset(self) -> None:
        """Back to how it started. Tokens stay valid."""
        self.command("reset")

    def reset_counts(self) -> None:
        self.command("reset_counts")

    def latency(self, seconds: float, provider: str | None = None) -> None:
        self.command("latency", seconds=seconds, provider=provider)

    def limit(self, provider: str, calls: int, seconds: float = 1.0) -> None:
        """Throttle, and count as a violation, every call beyond so many in any window."""
        self.command("limit", provider=provider, calls=calls, seconds=seconds)

    def inject(
        self,
        provider: str,
        fault: str,
        *,
        operation: str | None = None,
        value: str | None = None,
        times: int | None = None,
        retry_after: int | None = None,
    ) -> None:
        """Spoil the matching calls, so many times or until cleared. An unknown fault lists the known ones."""
        self.command("inject", fault=asdict(Fault(provider, fault, operation, value, times, retry_after)))

    def clear(self, provider: str | None = None) -> None:
        """Remove faults, which also releases stalled calls."""
        self.command("clear", provider=provider)

    def stall(self, provider: str, *, operation: str | None = None, times: int | None = None) -> None:
        self.inject(provider, "stall", operation=operation, times=times)

    def release(self, provider: str | None = None) -> None:
        self.command("clear", provider=provider, name="stall")

    def expire_tokens(self) -> None:
        self.command("expire_tokens")

    def add_playlist(self, provider: str, name: str, track_ids: list[str], **fields: Any) -> str:
        """Gives its link."""
        playlist = asdict(Playlist(provider, name, **fields))
        return str(self.command("add_playlist", playlist=playlist, track_ids=track_ids))

    def playlists(self, provider: str) -> list[Playlist]:
        return [Playlist(**playlist) for playlist in self.command("playlists", provider=provider)]

    def calls(self, provider: str | None = None, operation: str | None = None) -> int:
        """Calls that have arrived, answered or not. Those for tokens count only if asked for by name."""
        return sum(calls for calls, _ in self._counts(provider, operation))

    def values(self, provider: str | None = None, operation: str | None = None) -> int:
        """The ids, codes and queries in those calls."""
        return sum(values for _, values in self._counts(provider, operation))

    def violations(self, provider: str | None = None) -> int:
        counts: dict[str, int] = self.command("counts")["violations"]
        return counts.get(provider, 0) if provider else sum(counts.values())

    def log(self, provider: str | None = None) -> list[Call]:
        """The latest calls in order of arrival, without those for tokens."""
        calls = (Call(**call) for call in self.command("log"))
        return [call for call in calls if provider in (None, call.provider) and call.operation != "token"]

    def wait_for_calls(
        self, count: int, provider: str | None = None, operation: str | None = None, timeout: float = 30
    ) -> None:
        _wait(lambda: self.calls(provider, operation) >= count, timeout, f"{count} calls")

    def wait_for_stalled(self, count: int = 1, timeout: float = 30) -> None:
        _wait(lambda: self.command("counts")["stalled"] >= count, timeout, f"{count} stalled calls")

    def _counts(self, provider: str | None, operation: str | None) -> list[tuple[int, int]]:
        return [
            (calls, values)
            for name, asked, calls, values in self.command("counts")["calls"]
            if provider in (None, name) and (asked == operation if operation else asked != "token")
        ]


def _wait(condition: Callable[[], bool], timeout: float, what: str) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the simulator did not see {what} in {timeout} s")
        time.sleep(0.01)
