from django.db import models


class Run(models.Model):
    """The latest full run. There is only one row."""

    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)
    epoch = models.BigIntegerField()
    """The Redis epoch in which its artists were queued. In any other they may have been lost."""

    def __str__(self) -> str:
        return f"genre refresh of {self.started_at:%Y-%m-%d}"
