"""A setting whose default comes from the environment and which the console can override while running."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar, cast

from django.conf import settings
from django.db import Error as DatabaseError
from pydantic import Field, TypeAdapter, ValidationError

from bridgebeats.db import release_connection
from bridgebeats.runtime.models import Setting

logger = logging.getLogger(__name__)

T = TypeVar("T", int, float, bool)

REREAD_AFTER = 2  # seconds
GREATEST = 10**9


class Overrides:
    """The `Setting` rows, read again every few seconds. While the database is away the last ones stand."""

    def __init__(self) -> None:
        self._values: Mapping[str, str] = {}
        self._stale_at = 0.0

    def current(self) -> Mapping[str, str]:
        """The same object for as long as nothing changes."""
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
            raise ValueError(error.errors()[0]["msg"].replace("Input", "It", 1)) from None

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
