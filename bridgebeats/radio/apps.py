from django.apps import AppConfig

from bridgebeats.lookups.signals import corrections_changed, sagas_changed


class RadioConfig(AppConfig):
    name = "bridgebeats.radio"

    def ready(self) -> None:
        from bridgebeats.radio.enrichment import inbox

        sagas_changed.connect(inbox.add_from_lookups)
        corrections_changed.connect(inbox.add_all_playing)
