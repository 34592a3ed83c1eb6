"""What the lookup engine knows about a provider: its steps, its answers and its errors."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from bridgebeats.music.models import Kind, Music, Query

MatchedBy = Literal["source", "isrc", "upc", "search", "musicbrainz", "manual"]

MAX_SEARCHES = 2
SEARCH_HITS = 10
MOST_CANDIDATES = 4
"""Of those that a bridge proposes, since each must be read."""
MAX_TERM_LENGTH = 120
"""Of a title or an artist, so that both fit the shortest limit on a query: Tidal's 256 characters."""

FALLBACK_COUNTRY = "US"
ID_OPERATIONS = ("track-id", "album-id")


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
"""The records for each value asked. No records means not found; an absent value got no answer.

An `unplayable` record comes only by id, or by code if no record that states the code plays.
"""


@dataclass(frozen=True, slots=True)
class PlaylistPage:
    tracks: Sequence[Music] = ()
    next: str = ""
    """The cursor of the next page, if there is one."""
    name: str = ""
    total: int = 0
    """The name and the total need be on one page only."""


NO_PLAYLIST = Missing("the playlist is private, was deleted or never existed")


@dataclass(frozen=True, slots=True)
class Step:
    """One value to ask of one operation. Steps that share an operation and country can share a call."""

    operation: str
    value: str
    by: MatchedBy
    country: str | None = None
    """The catalogue to ask, when it is not the lookup's own."""


class ProviderError(Exception):
    """Why a call gave no answer, in words that an operator can act on. It never means "not found".

    No message holds a secret.
    """


class ThrottledError(ProviderError):
    """The provider asks us to wait, for the operation that was called or for all of them.

    It is `in_doubt` if a firewall that objects to one value would have sent the same reply.
    """

    def __init__(
        self, message: str, seconds: float, *, whole_provider: bool = True, in_doubt: bool = False
    ) -> None:
        super().__init__(message)
        self.seconds = seconds
        self.whole_provider = whole_provider
        self.in_doubt = in_doubt


class UnavailableError(ProviderError):
    """No connection, a timeout, a 5xx or a reply that cannot be read. Trying again may work."""


class RejectedError(ProviderError):
    """The provider objects to a value in the request. The same request will fail again."""


class BatchRefusedError(ProviderError):
    """The provider will not take several values in one call, but may take them singly."""


class AccessDeniedError(ProviderError):
    """The credentials or the account are refused. Only the operator can fix it."""


class Provider(ABC):
    """A music service. Instances are shared between threads."""

    name: ClassVar[str]
    label: ClassVar[str]
    credentials: ClassVar[Sequence[str]] = ()
    """The variables that must all be set before it can be asked."""
    defaults: ClassVar[Mapping[str, str]] = {}
    """Its other variables, with their defaults. The name of each address that it calls ends in `_URL`."""
    samples: ClassVar[Mapping[str, Sequence[str]]] = {}
    """Well-known values for `doctor` and for probes, for each operation that `find` does not lead to."""
    batch_sizes: ClassVar[Mapping[str, int]]
    """Every operation, with the most values that one call takes."""
    requests_per_second: ClassVar[float]
    burst: ClassVar[int] = 1
    """Calls that may go at once. Above 1 only if its limit is a window with room for them."""
    daily_budget: ClassVar[int] = 0
    """Values a day that the lower lanes may ask for; 0 is no budget."""
    slow: ClassVar[bool] = False
    """Allows so few calls that nothing else should wait for it."""
    supplementary: ClassVar[bool] = False
    """It adds other services' links. A caller waits only briefly for it, and a job only if it names it."""
    states_codes: ClassVar[bool] = True
    """A full record holds its ISRC or barcode."""
    source_only: ClassVar[bool] = False
    """It has no catalogue search. It reads links or proposes candidates, and identifies no name or code."""
    has_uploads: ClassVar[bool] = False
    """Its titles are uploaders' words: names to look up, not listings."""
    bridges: ClassVar[Sequence[str]] = ()
    """The providers, best first, that can tell where music is on this one. See `lookups/bridges.py`."""
    serves_jobs: ClassVar[bool] = True
    """A job may ask for its links. Otherwise only a person's lookup may."""
    reads_playlists: ClassVar[bool] = False
    """It has a `playlist_page`."""
    switch: ClassVar[str] = ""
    """A variable that turns it off when it is false."""
    serves_feeds: bool = True
    """The firehose and radio may call it. Otherwise only people's lookups and jobs do."""
    advice: str = ""
    """What the operator has yet to set for it to be of full use. `up` and `doctor` say it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        declared = {**dict.fromkeys(self.credentials, ""), **self.defaults}
        self.settings = {name: environment.get(name, "").strip() or value for name, value in declared.items()}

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

    def playlist_page(self, id: str, cursor: str, country: str) -> PlaylistPage | Missing:
        """Make one call, or raise a `ProviderError`. The first page's cursor is empty."""
        raise NotImplementedError

    def propose(self, subject: Music, service: str) -> Sequence[Step]:
        """As a bridge, the steps whose records hold the links of candidates on that service."""
        return ()

    def read_candidates(self, kind: Kind, ids: Sequence[str]) -> Sequence[Step]:
        """The steps that read all these ids. An operation `track-ids` takes them as one value."""
        if f"{kind}-ids" in self.batch_sizes:
            return [Step(f"{kind}-ids", ",".join(ids), "search")]
        return [Step(f"{kind}-id", id, "search") for id in ids]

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


def kind_of(operation: str) -> Kind:
    return "album" if operation in ("album-id", "upc", "album-search") else "track"


class StandardProvider(Provider):
    """The steps that most services share, worked out from the operations that each declares."""

    barcode_widths: ClassVar[Sequence[int]] = (12,)
    """The paddings worth trying, likeliest first."""
    has_stores: ClassVar[bool] = False
    """Each call names a country, and is answered from that country's catalogue."""

    def read(self, link: Query) -> Sequence[Step]:
        if link.provider != self.name or link.kind not in ("track", "album") or not link.id:
            return ()
        step = Step(f"{link.kind}-id", link.id, "source")
        if not self.has_stores:
            return (step,)
        # An id can be unknown in the lookup's country, or the service may have no store there.
        return (step, replace(step, country=link.storefront or FALLBACK_COUNTRY))

    def no_store(self, values: Sequence[str], country: str) -> Replies:
        return dict.fromkeys(values, Missing(f"{self.label} has no store in {country}"))

    def detail(self, step: Step, hit: Music, *, need_code: bool) -> Step | None:
        if step.operation in ID_OPERATIONS or not hit.link or not self.is_partial(step, hit, need_code):
            return None
        return Step(f"{hit.kind}-id", hit.link.id, step.by, step.country)

    def is_partial(self, step: Step, hit: Music, need_code: bool) -> bool:
        """Whether the full record of a hit is worth a call."""
        return need_code and self.states_codes and not hit.code

    def search_text(self, kind: Kind, title: str, artist: str) -> str:
        return f"{title} {artist}".strip()

    def by_code(self, subject: Music) -> list[Step]:
        if not subject.code:
            return []
        if subject.kind == "track":
            steps = [Step("isrc", subject.code, "isrc")]
        else:
            digits = subject.code.lstrip("0")
            forms = dict.fromkeys(digits.zfill(width) for width in self.barcode_widths)
            steps = [Step("upc", form, "upc") for form in forms]
        return [step for step in steps if step.operation in self.batch_sizes]

    def by_name(self, subject: Music) -> list[Step]:
        operation = f"{subject.kind}-search"
        if not subject.title or operation not in self.batch_sizes:
            return []
        from bridgebeats.music.matching import search_terms

        texts = dict.fromkeys(
            self.search_text(subject.kind, terms.title[:MAX_TERM_LENGTH], terms.artist[:MAX_TERM_LENGTH])
            for terms in search_terms(subject)
        )
        return [Step(operation, text, "search") for text in texts if text][:MAX_SEARCHES]
