from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("firehose", "0001_initial"), ("lookups", "0004_drop_provider_states")]

    operations = [
        migrations.RemoveConstraint("dailyshares", "one_count_per_day"),
        migrations.RemoveIndex("dailyshares", "most_shared"),
        migrations.RenameField("dailyshares", "item", "page"),
        migrations.RenameField("sharedlink", "item", "page"),
        migrations.AddConstraint(
            "dailyshares", models.UniqueConstraint(fields=["page", "day"], name="one_count_per_day")
        ),
        migrations.AddIndex(
            "dailyshares", models.Index(fields=["day", "-shares", "page"], name="most_shared")
        ),
    ]
