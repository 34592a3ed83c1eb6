from django.apps import AppConfig

from bridgebeats.lookups.signals import cases_moved
from bridgebeats.monitoring import latency


class ActorsConfig(AppConfig):
    name = "actors"

    def ready(self) -> None:
        cases_moved.connect(latency.count_finished)
