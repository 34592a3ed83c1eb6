"""What the lookup engine knows about a provider."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from bridgebeats.music.models import Music, Query

MatchedBy = Literal["source", "isrc", "upc", "search", "musicbrainz", "manual"]

Replies = Mapping[str, Sequence[Music]]
"""The candidates for each value asked. No candidates means not found; an absent value got no answer."""


@dataclass(frozen=True, slots=True)
class Step:
    """One value to ask of one operation. Steps that share an operation and country can share a call."""

    operation: str
    value: str
    by: MatchedBy
    country: str | None = None
    """The catalogue to ask, when it is not the lookup's own."""


class Provider(ABC):
    """A music service. Instances are shared between threads."""

    name: ClassVar[str]
    label: ClassVar[str]
    batch_sizes: ClassVar[Mapping[str, int]]
    """Every operation, with the most values that one call takes."""
    requests_per_second: ClassVar[float]
    daily_budget: ClassVar[int] = 0
    """Values a day that the lower lanes may ask for; 0 is no budget."""
    slow: ClassVar[bool] = False
    """Allows so few calls that nothing else should wait for it."""
    source_only: ClassVar[bool] = False
    """Its links are read but never searched for, and its answers are names to look up, not listings."""

    @abstractmethod
    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        """Make one call for these distinct values, or raise a `ProviderError`."""

    @abstractmethod
    def read(self, link: Query) -> Sequence[Step]:
        """The steps that could tell what a link points at; none if this provider cannot tell."""

    @abstractmethod
    def find(self, subject: Music) -> Iterable[Step]:
        """The steps that could find some music here, best first: by code, then by search."""

    @abstractmethod
    def detail(self, step: Step, hit: Music, *, need_code: bool) -> Step | None:
        """A step for the full record of a hit, if `step` left out something worth a further call."""
