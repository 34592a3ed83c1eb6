from django.apps import AppConfig

from bridgebeats import lookups
from bridgebeats.lookups.signals import corrections_changed
from bridgebeats.runtime.signals import provider_paused


class LookupsConfig(AppConfig):
    name = "bridgebeats.lookups"

    def ready(self) -> None:
        from bridgebeats.lookups import waiting

        provider_paused.connect(_ask_stand_ins)
        provider_paused.connect(waiting.notify_all)
        corrections_changed.connect(waiting.forget_answers)
        corrections_changed.connect(waiting.notify_all)


def _ask_stand_ins(provider: str, **_: object) -> None:
    lookups.ask_stand_ins(provider)  # which loads the engine only now
