from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save

from bridgebeats.lookups.signals import corrections_changed, sagas_changed


class RadioConfig(AppConfig):
    name = "bridgebeats.radio"

    def ready(self) -> None:
        from bridgebeats.radio import edits
        from bridgebeats.radio.enrichment import inbox

        sagas_changed.connect(inbox.add_from_lookups)
        corrections_changed.connect(inbox.add_all_playing)
        post_save.connect(edits.on_saved, self.get_model("Station"))
        post_delete.connect(edits.on_deleted, self.get_model("Station"))
