"""Nothing here tells who posted or what they wrote. A post is known only by a keyed hash of its address."""

from django.db import models
from django.db.models import Q

from bridgebeats.lookups.models import Page


class Cursor(models.Model):
    """Everything that happened before this time is stored. There is only one row."""

    time_us = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return str(self.time_us)


class SharedLink(models.Model):
    url = models.CharField(max_length=200, primary_key=True)
    page = models.ForeignKey(Page, models.CASCADE, null=True, blank=True, related_name="+")
    shared_on = models.DateField(db_index=True)
    """The last day on which it was shared."""
    saga_id = models.CharField(max_length=20, blank=True)
    """The lookup that is finding out what it is."""
    asked_on = models.DateField(null=True, blank=True)
    trended_on = models.DateField(null=True, blank=True)
    """When it was last looked up on the slow providers too."""

    class Meta:
        indexes = [models.Index(fields=["saga_id"], name="link_awaited", condition=~Q(saga_id=""))]

    def __str__(self) -> str:
        return self.url


class UncountedShare(models.Model):
    """A share of a link whose page is not known yet."""

    url = models.CharField(max_length=200)
    post = models.BigIntegerField()
    day = models.DateField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["url", "post"], name="one_share_per_post")]

    def __str__(self) -> str:
        return self.url


class CountedShare(models.Model):
    """Remembers that a post has been counted for a page."""

    id = models.BigIntegerField(primary_key=True)
    """A hash of the two."""
    day = models.DateField(db_index=True)

    def __str__(self) -> str:
        return str(self.id)


class DailyShares(models.Model):
    page = models.ForeignKey(Page, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    """In UTC."""
    shares = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "day"], name="one_count_per_day")]
        indexes = [models.Index(fields=["day", "-shares", "page"], name="most_shared")]

    def __str__(self) -> str:
        return f"{self.shares} on {self.day}"
