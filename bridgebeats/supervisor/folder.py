"""The data folder: the embedded stores, the generated secret and the locks that guard them."""

import fcntl
import hashlib
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import quote

from platformdirs import user_data_path

from bridgebeats.supervisor.environment import SetupError

MAX_SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107


@dataclass(frozen=True)
class FileLock:
    """A lock between processes, which the kernel frees if its holder dies.

    Acquiring it gives an open file. The lock is held until every copy of that file is closed.
    """

    path: Path

    def acquire(self, *, shared: bool = False) -> BinaryIO:
        file = self.path.open("rb")
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        return file

    def try_acquire(self, *, shared: bool = False) -> BinaryIO | None:
        file = self.path.open("rb")
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_available(self, *, shared: bool = False) -> bool:
        if file := self.try_acquire(shared=shared):
            file.close()
        return file is not None

    @property
    def has_owner(self) -> bool:
        return not self.is_available(shared=True)

    @property
    def has_sharers(self) -> bool:
        return not self.is_available() and not self.has_owner


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def named_in(cls, environment: Mapping[str, str]) -> Self:
        path = Path(environment.get("BRIDGEBEATS_DATA_DIR") or user_data_path("bridgebeats"))
        return cls(path.expanduser().resolve())

    @property
    def database(self) -> Path:
        return self.path / "bridgebeats.sqlite3"

    @property
    def redis_files(self) -> Path:
        return self.path / "redis"

    @property
    def redis_socket(self) -> Path:
        socket = self.redis_files / "redis.sock"
        if len(bytes(socket)) <= MAX_SOCKET_PATH_BYTES:
            return socket
        # Not $TMPDIR: every process that uses this folder must arrive at the same address.
        digest = hashlib.sha256(bytes(self.path)).hexdigest()[:16]
        return _own_folder(Path("/tmp") / f"bridgebeats-{os.getuid()}") / f"{digest}.sock"

    @property
    def redis_url(self) -> str:
        return f"unix://{quote(str(self.redis_socket))}"

    def private_file(self, name: str) -> Path:
        """A file in the folder, created for its owner alone if it is new."""
        file = self.path / name
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Never open an existing file: closing it would drop SQLite's locks on it in this process.
            if not file.exists():
                file.touch(mode=0o600)
        except OSError as error:
            raise self._unusable(error.strerror) from None
        if not os.access(file, os.R_OK | os.W_OK):
            raise self._unusable(f"this user may not write {name}")
        return file

    def lock(self, name: str) -> FileLock:
        return FileLock(self.private_file(f"{name}.lock"))

    def is_running(self, name: str) -> bool:
        """Whether `up`, or the server of this name, is running on the folder. Each holds its own lock."""
        return self.path.exists() and self.lock(name).has_owner

    def secret_key(self) -> str:
        with self.lock("secret-key").acquire():
            file = self.private_file("secret-key")
            if not file.stat().st_size:
                file.write_text(secrets.token_urlsafe(48))
            return file.read_text().strip()

    def _unusable(self, reason: str | None) -> SetupError:
        return SetupError(
            f"Cannot use the data folder {self.path}: {reason}. BRIDGEBEATS_DATA_DIR chooses another."
        )


def _own_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, exist_ok=True)
    if path.lstat().st_uid != os.getuid():
        raise SetupError(f"{path} belongs to another user. Choose a shorter BRIDGEBEATS_DATA_DIR.")
    return path
