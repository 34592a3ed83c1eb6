import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    """Each hour's total stays, so no budget is overspent. For a day it counts as the jobs' spending."""

    dependencies = [("control", "0001_initial")]

    operations = [
        migrations.RemoveField("hourlyspend", "discovered"),
        migrations.AddField("hourlyspend", "by_caller", models.JSONField(default=dict)),
        migrations.AddField(
            "providerpause", "since", models.DateTimeField(default=django.utils.timezone.now)
        ),
    ]
