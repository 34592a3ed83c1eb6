"""What the lookup engine knows about a provider."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from bridgebeats.music.models import Music, Query

MatchedBy = Literal["source", "isrc", "upc", "search", "musicbrainz", "manual"]


@dataclass(frozen=True, slots=True)
class Missing:
    """There is no record to give, and the service says why."""

    reason: str


@dataclass(frozen=True, slots=True)
class Redirect:
    """The address that a short link leads to."""

    url: str


Answer = Sequence[Music] | Missing | Redirect
Replies = Mapping[str, Answer]
"""The records for each value asked. No records means not found; an absent value got no answer."""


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
    states_codes: ClassVar[bool] = True
    """A full record holds its ISRC or barcode."""
    source_only: ClassVar[bool] = False
    """Its links are read but never searched for, and its answers are names to look up, not listings."""

    @abstractmethod
    def fetch(self, operation: str, values: Sequence[str], country: str) -> Replies:
        """Make one call for these distinct values, or raise a `ProviderError`."""

    @abstractmethod
    def read(self, link: Query) -> Sequence[Step]:
        """The steps that could tell what a link points at; none if this provider cannot tell."""

    @abstractmethod
    def by_code(self, subject: Music) -> Sequence[Step]:
        """The steps that could find some music here by its ISRC or barcode, best first."""

    @abstractmethod
    def by_name(self, subject: Music) -> Sequence[Step]:
        """The searches that could find it, best first."""

    def find(self, subject: Music) -> Iterator[Step]:
        yield from self.by_code(subject)
        yield from self.by_name(subject)  # worked out only if the code misses

    @abstractmethod
    def detail(self, step: Step, hit: Music, *, need_code: bool) -> Step | None:
        """A step for the full record of a hit, if `step` left out something worth a further call."""

    def titles(
        self, operation: str, values: Sequence[str], country: str
    ) -> Mapping[str, list[str] | Missing]:
        """Make one call of any operation, and name what each value found. This is what `doctor` reports."""
        return {
            value: [music.title for music in answer] if isinstance(answer, Sequence) else answer
            for value, answer in self.fetch(operation, values, country).items()
            if not isinstance(answer, Redirect)
        }
