from django.apps import AppConfig

from bridgebeats.lookups.signals import answers_outdated
from bridgebeats.web import cache


class WebConfig(AppConfig):
    name = "bridgebeats.web"
    verbose_name = "Access"

    def ready(self) -> None:
        answers_outdated.connect(cache.drop)  # in every process, since any may make a correction
