from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "bridgebeats.web"
    verbose_name = "Access"
