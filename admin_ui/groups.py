"""Two ready-made groups, so that nobody has to pick permissions from a list of eighty."""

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


def create_groups(using: str, **_: object) -> None:
    """A group that exists is left as its administrator has it."""
    for name, codenames in GROUPS.items():
        group, created = Group.objects.using(using).get_or_create(name=name)
        if created:
            group.permissions.set(Permission.objects.using(using).filter(codename__in=codenames))
