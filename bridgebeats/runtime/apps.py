from django.apps import AppConfig


class RuntimeConfig(AppConfig):
    name = "bridgebeats.runtime"
    label = "control"  # in the names of its tables and permissions
