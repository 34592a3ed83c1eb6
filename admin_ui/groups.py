"""Two ready-made groups, so that nobody has to pick permissions from a list of eighty."""

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

LOOKING = (
    "view_saga", "view_correction", "view_deadletter", "view_job", "view_setting",
    "view_station", "view_play", "view_logentry",
)  # fmt: skip
OPERATING = (
    "operate_queues", "refresh_genres", "change_saga", "change_correction", "change_deadletter",
    "delete_deadletter", "add_job", "change_job", "change_setting", "add_station", "change_station",
    "delete_station",
)  # fmt: skip
GROUPS = {"Viewers": LOOKING, "Operators": LOOKING + OPERATING}


def create_groups(app_config: AppConfig, using: str, **_: object) -> None:
    """A group that exists is left as its administrator has it."""
    create_permissions(app_config, verbosity=0, using=using)  # Django's own receiver runs after this one
    for name, codenames in GROUPS.items():
        group, created = Group.objects.using(using).get_or_create(name=name)
        if created:
            group.permissions.set(Permission.objects.using(using).filter(codename__in=codenames))
