"""The ladder that most services share, worked out from the operations that each declares."""

from collections.abc import Sequence
from typing import ClassVar

from bridgebeats.music.models import Kind, Music, Query
from bridgebeats.providers.base import Provider, Step

MAX_SEARCHES = 2
SEARCH_HITS = 10
MAX_TERM_LENGTH = 120
"""Of a title or an artist, so that both fit the shortest limit on a query: Tidal's 256 characters."""

ID_OPERATIONS = ("track-id", "album-id")


def kind_of(operation: str) -> Kind:
    return "album" if operation in ("album-id", "upc", "album-search") else "track"


class StandardProvider(Provider):
    barcode_widths: ClassVar[Sequence[int]] = (12,)
    """The paddings worth trying, likeliest first."""

    def read(self, link: Query) -> Sequence[Step]:
        if link.provider != self.name or link.kind not in ("track", "album") or not link.id:
            return ()
        return (Step(f"{link.kind}-id", link.id, "source"),)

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
