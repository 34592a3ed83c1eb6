from django.db import models


class Service(models.Model):
    """Has no table. It carries the permissions for actions that are about no stored row."""

    class Meta:
        managed = False
        default_permissions = ()
        permissions = [
            ("operate_queues", "Can pause, resume and flush providers"),
            ("refresh_genres", "Can run the genre refresh"),
        ]
