"""Matching on a caller's own sources and candidates, from a JSON Lines file or from Python."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.matching.choosing import Decision, choose
from bridgebeats.music.models import Kind, Music

LONGEST_LINE = 1_000_000
MOST_CANDIDATES = 1000


class CaseError(ValueError):
    """A line that is not a case. The message names the line and the cause."""


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value or []


class Description(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    title: str | None = None
    artists: Annotated[list[str], BeforeValidator(_listed)] = []
    album: str | None = None
    duration_s: Annotated[float, Field(ge=0, le=10_000_000)] | None = None
    explicit: bool | None = None
    isrc: str | None = None
    upc: str | None = None
    track_count: int | None = None
    album_type: str | None = None
    release_date: str | None = None

    def as_music(self, kind: Kind) -> Music:
        return Music(
            kind=kind,
            title=self.title or "",
            artists=tuple(self.artists),
            album=self.album,
            code=canonical_barcode(self.upc or "") if kind == "album" else read_isrc(self.isrc or ""),
            duration_ms=round(self.duration_s * 1000) if self.duration_s else None,
            explicit=self.explicit,
            track_count=self.track_count,
            album_type=self.album_type and self.album_type.lower(),
            release_date=self.release_date,
        )


class Candidate(Description):
    id: str | int


class Case(BaseModel):
    id: str | int
    kind: Annotated[
        Kind, BeforeValidator(lambda kind: kind.strip().lower() if isinstance(kind, str) else kind)
    ]
    source: Description
    candidates: Annotated[list[Candidate], Field(max_length=MOST_CANDIDATES)]

    def decide(self) -> tuple[str | int | None, Decision]:
        """The chosen candidate's id, and the decision behind it."""
        listings = [candidate.as_music(self.kind) for candidate in self.candidates]
        decision = choose(self.source.as_music(self.kind), listings)
        pairs = zip(self.candidates, listings, strict=True)
        return next((candidate.id for candidate, music in pairs if music is decision.match), None), decision


class Match(NamedTuple):
    match: Mapping[str, Any] | None
    """The caller's own candidate."""
    confidence: float
    reasons: tuple[str, ...]
    codes: tuple[str, ...]


def match(source: Mapping[str, Any], candidates: Iterable[Mapping[str, Any]], kind: Kind = "track") -> Match:
    """The candidate that is the same recording or album as the source. Each has `Description`'s fields."""
    given = list(candidates)
    numbered = [{**candidate, "id": place} for place, candidate in enumerate(given)]
    case = Case.model_validate({"id": 0, "kind": kind, "source": source, "candidates": numbered})
    place, decision = case.decide()
    chosen = None if place is None else given[int(place)]
    return Match(chosen, decision.confidence, decision.reasons, decision.codes)


def read_cases(lines: Iterable[str]) -> Iterator[Case | CaseError]:
    """A case, or what is wrong with it, for each line that is not blank."""
    for number, line in enumerate(lines, start=1):
        if len(line) > LONGEST_LINE:
            yield CaseError(f"line {number} is longer than {LONGEST_LINE:,} characters")
        elif line := line.strip("\ufeff \t\r\n"):
            try:
                yield Case.model_validate_json(line)
            except ValidationError as error:
                yield CaseError(f"line {number}: {_cause(error)}")


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return f"expected one JSON object on each line ({first['msg']})"
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
