"""The replies that `doctor --record` saves, so that a report about a live service can become a test."""

import json
import re
from pathlib import Path

from bridgebeats.providers.checkup import COUNTRY, Call
from bridgebeats.runtime.redaction import HIDDEN, Redactor

INDEX = "calls.jsonl"

_SECRET_FIELD = re.compile("token|secret|password", re.IGNORECASE)
_SIGNATURE = re.compile(r"(?<=hmac=)\w+")  # in the addresses of Deezer's audio previews


class Recorder:
    """Writes each body to `SERVICE/OPERATION.json`, and what was asked to a line of the index."""

    def __init__(self, folder: Path) -> None:
        """Raises `OSError` unless the folder can be written and holds nothing yet."""
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise FileExistsError(0, "it is not empty")
        (folder / INDEX).touch()
        self._folder = folder
        self._redact = Redactor()

    def save(self, call: Call) -> None:
        client = type(call.provider)
        service = client.__module__.rpartition(".")[2]
        file = f"{service}/{call.operation}{'-batch' if len(call.values) > 1 else ''}.json"
        (self._folder / service).mkdir(exist_ok=True)
        (self._folder / file).write_text(self._without_secrets(call.response.body), encoding="utf-8")
        line = {
            "client": client.__name__,
            "operation": call.operation,
            "values": call.values,
            "country": COUNTRY,
            "status": call.response.status,
            "file": file,
        }
        with (self._folder / INDEX).open("a", encoding="utf-8") as index:
            index.write(json.dumps(line) + "\n")

    def _without_secrets(self, body: bytes) -> str:
        """JSON is cleaned value by value, so that it stays JSON."""
        try:
            return json.dumps(self._clean(json.loads(body)), indent=1)
        except (ValueError, RecursionError):
            return self._redact(body.decode(errors="replace"))

    def _clean(self, node: object) -> object:
        if isinstance(node, dict):
            return {key: HIDDEN if _SECRET_FIELD.search(key) else self._clean(it) for key, it in node.items()}
        if isinstance(node, list):
            return [self._clean(item) for item in node]
        return self._redact(_SIGNATURE.sub(HIDDEN, node)) if isinstance(node, str) else node
