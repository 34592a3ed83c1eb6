"""Finding music on a service that cannot be searched, or only slowly, by way of other providers.

A bridge's candidates are read at the service itself and judged like any other records. Then comes the
service's own search, if it has one, and last the link that a bridge's editors have entered.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf

from bridgebeats.lookups.search import BRIDGED_CONFIDENCE, Search, Searcher
from bridgebeats.music.models import Music
from bridgebeats.providers.base import Provider

SEARCHES_PAUSED = "its searches are paused or used up for today"


class BridgedSearch:
    """The routes are taken in a fixed order. One whose provider is paused does not hold up the next."""

    def __init__(
        self,
        searcher: Searcher,
        provider: Provider,
        enabled: Mapping[str, Provider],
        is_held: Callable[[Search], bool],
    ) -> None:
        self._searcher = searcher
        self._provider = provider
        self._bridges = [enabled[name] for name in provider.bridges if name in enabled]
        self._is_held = is_held
        self._tried: list[Search] = []

    def run(self, music: Music, *, has_twin: bool) -> tuple[Search, list[Search]]:
        """How it stands, and the searches whose next questions are to be asked.

        If the music `has_twin`, a candidate must say whether it is the explicit or the clean edition.
        """
        searcher, provider = self._searcher, self._provider
        for bridge in self._bridges:
            proposed = searcher.candidates(bridge, bridge.propose(music, provider.name))
            if bridge is provider and proposed.is_pending and self._is_held(proposed):
                # Waiting would spend tomorrow's few searches on people who have left.
                return Search(provider, failure=SEARCHES_PAUSED), []
            if self._settles(proposed) and not proposed.hit:
                return self._outcome(proposed)
            ids = [record.link.id for record in proposed.records if record.link]
            if ids and self._settles(checked := searcher.check(provider, ids, music, has_twin=has_twin)):
                return self._outcome(checked)
        if not provider.source_only:
            own = searcher.find(provider, provider.find(music), music)
            self._tried.append(own)
            return self._outcome(own)
        for bridge in self._bridges:
            if search := self._entered_link(bridge, music):
                return self._outcome(search)
        return self._nothing_found()

    def _entered_link(self, bridge: Provider, music: Music) -> Search | None:
        """It is checked too, but a person entered it, so it stands if it cannot be read."""
        listed = self._searcher.find(bridge, bridge.find(music), music)
        if not self._settles(listed):
            return None
        if not listed.hit:
            return listed
        if not (links := [link for link in listed.hit.elsewhere if link.provider == self._provider.name]):
            return None
        checked = self._searcher.check(self._provider, [links[0].id], music)
        entered = Search(
            self._provider,
            Music(music.kind, link=links[0]),
            bridge.name,
            min(listed.confidence, BRIDGED_CONFIDENCE),
            checked_at=listed.checked_at,
        )
        if self._settles(checked):
            return checked if checked.is_pending else entered
        return entered if checked.failure or checked.is_pending else None

    def _settles(self, search: Search) -> bool:
        """Whether it has a hit that plays here, or will have an answer soon."""
        self._tried.append(search)
        return not self._is_held(search) if search.is_pending else bool(search.hit and search.plays_here)

    def _outcome(self, last: Search) -> tuple[Search, list[Search]]:
        """Once there is an answer, nothing waits for a route that is paused."""
        asking = [one for one in self._tried if one.next and (last.is_pending or not one.is_pending)]
        checked_at = last.checked_at if last.hit else min(one.checked_at for one in self._tried)
        stands_in = any(one.is_pending for one in self._tried)
        return replace(last, provider=self._provider, checked_at=checked_at, stands_in=stands_in), asking

    def _nothing_found(self) -> tuple[Search, list[Search]]:
        if paused := [one for one in self._tried if one.is_pending]:
            return self._outcome(paused[0])
        miss = Search(self._provider)
        for one in self._tried:
            miss.checked_at = min(miss.checked_at, one.checked_at)
            if one.failure and not one.hit:
                miss.failure = f"{one.provider.label}: {one.failure}"
            if one.provider is self._provider and one.reason and not miss.is_near:
                miss.reason, miss.is_near = one.reason, one.is_near
        if miss.checked_at == inf:
            miss.reason = "it is searched only for tracks that have a name"
        elif not miss.reason and self._provider not in self._bridges:
            miss.reason = f"no link is known to {' or '.join(bridge.label for bridge in self._bridges)}"
        return miss, [one for one in self._tried if one.next]
