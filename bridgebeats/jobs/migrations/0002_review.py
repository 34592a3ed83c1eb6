"""Several sheets and countries in one job, and the counts that its review needs."""

from collections import Counter
from typing import Any

from django.db import migrations, models

from bridgebeats.jobs.models import unpack
from bridgebeats.jobs.outcomes import tally_of


def fill_in(apps: Any, editor: Any) -> None:
    using = editor.connection.alias
    blocks = apps.get_model("jobs", "Block").objects.using(using)
    for job in apps.get_model("jobs", "Job").objects.using(using).all():
        job.layouts, job.tally = [job.layouts], Counter()
        for id in list(blocks.filter(job=job).exclude(results=None).values_list("id", flat=True)):
            tally = tally_of(unpack(blocks.get(id=id).results), job.providers)
            blocks.filter(id=id).update(tally=tally)
            job.tally += tally
        job.save(update_fields=["layouts", "tally"])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.RenameField("job", "roles", "layouts"),
        migrations.AddField("job", "countries", models.JSONField(default=list)),
        migrations.AddField("job", "tally", models.JSONField(default=dict)),
        migrations.AddField("block", "earlier", models.BinaryField(null=True)),
        migrations.AddField("block", "layouts", models.JSONField(default=list)),
        migrations.AddField("block", "tally", models.JSONField(default=dict)),
        migrations.RunPython(fill_in),
    ]
