from django.db import models
from django.utils import timezone


class Setting(models.Model):
    """An operator's override of a tunable. `tunables.change` validates and stores it."""

    key = models.CharField(max_length=100, primary_key=True)
    value = models.CharField(max_length=100)
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"{self.key} = {self.value}"


class ProviderPause(models.Model):
    """The latest pause of one operation of a provider, or of all of them."""

    provider = models.CharField(max_length=32)
    operation = models.CharField(max_length=32)
    since = models.DateTimeField(default=timezone.now)
    """Still to come only if the clock has gone back since, and then the row is ignored."""
    until = models.DateTimeField()
    cause = models.CharField(max_length=16)
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["provider", "operation"], name="one_pause_per_operation")
        ]


class HourlySpend(models.Model):
    """A copy of what Redis has counted against a provider's budget."""

    provider = models.CharField(max_length=32)
    hour = models.IntegerField()
    total = models.IntegerField()
    by_caller = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "hour"], name="one_spend_per_hour")]


class LastRun(models.Model):
    """When a scheduled task last ran."""

    name = models.CharField(max_length=100, primary_key=True)
    at = models.DateTimeField()
