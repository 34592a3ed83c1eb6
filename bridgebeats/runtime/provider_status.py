"""Which providers cannot be called now, and why."""

from functools import cached_property

from bridgebeats.queueing.policy import EVERY_OPERATION, Pause
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.policy import current_pauses


class ProviderStatus:
    """As things stand at the first question. `name in holds` asks whether anything holds a provider."""

    @cached_property
    def _pauses(self) -> dict[str, list[Pause]]:
        return current_pauses()

    def __contains__(self, provider: object) -> bool:
        return provider in self._pauses or self.by_operator(str(provider))

    def by_operator(self, provider: str) -> bool:
        return provider in providers.with_queues() and tunables.of_provider(provider).paused.value

    def pause_of(self, provider: str, operation: str) -> Pause | None:
        pauses = [p for p in self._pauses.get(provider, ()) if p.operation in (EVERY_OPERATION, operation)]
        return max(pauses, key=lambda pause: pause.until, default=None)
