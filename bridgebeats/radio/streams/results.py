"""What one probe of a station finds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from bridgebeats.radio.titles.types import Tag

Status = Literal["ok", "no_metadata", "unsupported", "offline", "refused"]


class ProbeFailed(Exception):
    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status: Status = status


@dataclass(frozen=True, slots=True)
class StreamInfo:
    """How a stream describes itself."""

    name: bytes = b""
    genre: bytes = b""
    bitrate: int | None = None


@dataclass(frozen=True, slots=True)
class ProbeResult:
    status: Status
    tag: Tag | None = None
    info: StreamInfo = StreamInfo()
    detail: str = ""
    bytes_read: int = 0
    latency_ms: int = 0
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
