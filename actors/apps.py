from django.apps import AppConfig

from bridgebeats.lookups.signals import sagas_changed


class ActorsConfig(AppConfig):
    name = "actors"

    def ready(self) -> None:
        from bridgebeats.monitoring import latency

        sagas_changed.connect(latency.count_finished)
