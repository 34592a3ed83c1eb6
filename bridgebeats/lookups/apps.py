from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import pre_migrate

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
        pre_migrate.connect(_let_sqlite_spill, sender=self)


def _ask_stand_ins(provider: str, **_: object) -> None:
    lookups.ask_stand_ins(provider)  # which loads the engine only now


def _let_sqlite_spill(using: str, **_: object) -> None:
    """Our connections hold a transaction's pages in memory, and a migration may rewrite whole tables."""
    if connections[using].vendor == "sqlite":
        with connections[using].cursor() as cursor:
            cursor.execute("PRAGMA cache_spill=on")
