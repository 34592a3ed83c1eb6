from django.core.validators import MinValueValidator
from django.db import models

SCOPES = ("lookup", "jobs", "radio", "metrics")


class ApiKey(models.Model):
    """What a key may do. The key itself is shown once, and never stored."""

    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, editable=False)
    """The key's first characters, by which its holder can tell it from others."""
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = models.JSONField(default=list)
    rate_limit = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Requests a minute, if limited."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"
