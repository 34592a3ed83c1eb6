from django.apps import AppConfig

from bridgebeats.lookups.signals import cases_moved


class RadioConfig(AppConfig):
    name = "bridgebeats.radio"

    def ready(self) -> None:
        from bridgebeats.radio.enrichment import inbox

        cases_moved.connect(inbox.add_from_lookups)
