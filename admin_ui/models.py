from django.db import models


class NoRows(models.Manager["Service"]):
    """So that what reads every model, such as `dumpdata`, looks for no table."""

    def get_queryset(self) -> models.QuerySet["Service"]:
        return super().get_queryset().none()


class Service(models.Model):
    """Has no table. It carries the permissions for actions that are about no stored row."""

    objects = NoRows()

    class Meta:
        managed = False
        default_permissions = ()
        permissions = [
            ("operate_queues", "Can pause, resume and flush providers"),
            ("refresh_genres", "Can run the genre refresh"),
        ]
