"""A client of the HTTP API. Its results are the API's own JSON objects, which `/api/docs` describes."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from bridgebeats.version import __version__

if TYPE_CHECKING:
    from bridgebeats.lookups import Result

Names = str | Iterable[str] | None
JOB_POLL_SECONDS = 1.0


class ApiError(requests.RequestException):
    """The service refused a request. `detail` names the cause."""

    def __init__(self, response: requests.Response) -> None:
        self.status = response.status_code
        self.detail: str = _object_in(response).get("detail") or response.reason
        wait = response.headers.get("Retry-After", "")
        self.retry_after = int(wait) if wait.isdecimal() else None
        super().__init__(f"{self.status}: {self.detail}", response=response)


class Client:
    """`Client("https://music.example.com", key).lookup("Blur - Parklife")`

    A read that is told to come back later waits as long as it is told, and is repeated up to `retries` times.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 2,
    ) -> None:
        self._url, self._key, self._timeout = f"{url.rstrip('/')}/api/v1", key, timeout
        self._session = requests.Session()
        self._session.auth = self._authorize  # as a plain header, the key would lose to a .netrc file
        self._session.headers["User-Agent"] = f"bridgebeats-python/{__version__}"
        retry = Retry(retries, allowed_methods=["GET"], raise_on_status=False)
        self._session.mount(self._url, HTTPAdapter(max_retries=retry))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def lookup(
        self, query: str, *, to: Names = None, country: str | None = None, wait: float | None = None
    ) -> Result:
        """Looks up a link, an ISRC, a UPC or a name. Its `status` says whether more is to come."""
        params = {"q": query, "to": _joined(to), "country": country, "wait": wait}
        try:
            return cast("Result", self._send("GET", "lookup", params=params).json())
        except ApiError as error:
            if (
                error.response is not None
                and (body := _object_in(error.response)).get("status") == "unsupported"
            ):
                return cast("Result", body)
            raise

    def result(self, id: str) -> Result:
        """An earlier lookup, as it stands now."""
        return cast("Result", self._send("GET", "lookups", id).json())

    def start_job(self, inputs: Iterable[str] | Path, *, to: Names = None, country: Names = None) -> str:
        """Starts a job for many inputs, or for the file at a `Path`, and gives its id."""
        if isinstance(inputs, str):
            raise TypeError("give a list of inputs, or a file as a pathlib.Path")
        options = {"to": _joined(to), "country": _joined(country)}
        if isinstance(inputs, Path):
            with inputs.open("rb") as file:
                response = self._send("POST", "jobs", data=options, files={"file": file})
        else:
            response = self._send("POST", "jobs", json={"inputs": list(inputs), **options})
        return str(response.json()["id"])

    def job(self, id: str) -> dict[str, Any]:
        """How a job stands."""
        return dict(self._send("GET", "jobs", id).json())

    def wait_for_job(self, id: str, timeout: float = float("inf")) -> dict[str, Any]:
        """Raises `TimeoutError` if it has not finished in that many seconds. The job goes on."""
        deadline = time.monotonic() + timeout
        while not (job := self.job(id))["finished"]:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"job {id} has done {job['done']} of {job['total']} rows")
            time.sleep(JOB_POLL_SECONDS)
        return job

    def job_results(self, id: str) -> Iterator[Result]:
        """One for each input, in order, read as they are used."""
        with self._send("GET", "jobs", id, "results", stream=True) as response:
            yield from map(json.loads, filter(None, response.iter_lines(chunk_size=2**16)))

    def cancel_job(self, id: str) -> dict[str, Any]:
        return dict(self._send("DELETE", "jobs", id).json())

    def now_playing(self, station: int | str) -> dict[str, Any]:
        return dict(self._send("GET", "radios", str(station), "now-playing").json())

    def _send(self, method: str, *path: str, **options: Any) -> requests.Response:
        url = "/".join([self._url, *(quote(part, safe="") for part in path)])
        response = self._session.request(method, url, timeout=self._timeout, **options)
        if not response.ok:
            raise ApiError(response)
        return response

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key.strip()}"
        return request


def _joined(names: Names) -> str | None:
    return names if names is None or isinstance(names, str) else ",".join(names)


def _object_in(response: requests.Response) -> dict[str, Any]:
    """Empty for a proxy's own error page."""
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
