from django.apps import AppConfig

from bridgebeats.runtime.signals import provider_paused


class LookupsConfig(AppConfig):
    name = "bridgebeats.lookups"

    def ready(self) -> None:
        from bridgebeats.lookups import waiting

        provider_paused.connect(waiting.announce_pause)
