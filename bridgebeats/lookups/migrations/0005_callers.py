from typing import Any

from django.db import migrations, models


def name_the_feeds(apps: Any, schema_editor: Any) -> None:
    """Lookups that are under way go on spending their own feed's share."""
    discovered = apps.get_model("lookups", "Saga").objects.filter(status="open", discovered=True)
    discovered.filter(lane="bulk").update(stored_callers=[["firehose", ""]])
    discovered.filter(lane="background").update(stored_callers=[["radio", ""]])


class Migration(migrations.Migration):
    dependencies = [("lookups", "0004_drop_provider_states")]

    operations = [
        migrations.AddField("saga", "stored_callers", models.JSONField(db_column="callers", default=list)),
        migrations.RunPython(name_the_feeds, migrations.RunPython.noop),
    ]
