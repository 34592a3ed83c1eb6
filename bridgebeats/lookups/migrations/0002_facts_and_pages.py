"""Makes room for replies, corrections and the saga's new columns. The next two move the data and tidy up."""

import django.db.models.deletion
from django.db import migrations, models

import bridgebeats.lookups.models

CASCADE = django.db.models.deletion.CASCADE


def serial() -> "models.BigAutoField[int, int]":
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("lookups", "0001_initial"), ("firehose", "0001_initial"), ("radio", "0001_initial")]

    operations = [
        *(
            migrations.RemoveIndex("item", name)
            for name in ("item_code", "item_name", "item_title", "item_detailed")
        ),
        migrations.RemoveIndex("listing", "listing_corrected"),
        migrations.RenameModel("Item", "Page"),
        migrations.RenameField("listing", "item", "page"),
        migrations.RenameField("saga", "item", "page"),
        migrations.RenameField("saga", "asked", "stored_query"),
        migrations.RenameField("saga", "claimed", "stored_hint"),
        migrations.AlterField("saga", "stored_query", models.JSONField(db_column="query")),
        migrations.AlterField(
            "saga", "stored_hint", models.JSONField(blank=True, db_column="hint", null=True)
        ),
        migrations.AlterField("page", "refreshed_at", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("saga", "providers", models.JSONField(default=list)),
        migrations.AddField("saga", "progress", models.JSONField(default=dict)),
        migrations.AddField("saga", "failures", models.JSONField(default=dict)),
        migrations.AddField("saga", "timeline", models.JSONField(default=list)),
        migrations.AddField("saga", "steps", models.JSONField(default=dict)),
        migrations.AddField("saga", "awaited", models.TextField(blank=True)),
        migrations.AddField("saga", "generation", models.IntegerField(default=0)),
        migrations.AddField("saga", "epoch", models.BigIntegerField(default=0)),
        migrations.AddField("saga", "ignores_before", models.DateTimeField(blank=True, null=True)),
        migrations.CreateModel(
            "Reply",
            [
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("stored_records", models.JSONField(db_column="records")),
                ("reason", models.TextField(blank=True)),
                ("destination", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(db_index=True)),
            ],
            options={"default_permissions": ()},
        ),
        migrations.CreateModel(
            "Correction",
            [
                ("id", serial()),
                ("page", models.ForeignKey("lookups.page", CASCADE, related_name="corrections")),
                ("description", models.JSONField()),
                ("anchor", models.TextField(blank=True)),
                ("provider", models.CharField(max_length=32)),
                ("country", models.CharField(max_length=2)),
                ("link_id", models.TextField(blank=True)),
                ("url", models.TextField(blank=True)),
                ("made_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            "CorrectionKey",
            [
                ("id", serial()),
                ("correction", models.ForeignKey("lookups.correction", CASCADE, related_name="keys")),
                ("key", models.TextField(db_index=True)),
            ],
            options={"default_permissions": ()},
        ),
        migrations.AlterModelOptions("page", {"default_permissions": ()}),
        migrations.AlterModelOptions("listing", {"default_permissions": ()}),
        migrations.AddIndex("page", models.Index(fields=["code"], name="page_code")),
        migrations.AddIndex(
            "page", models.Index(bridgebeats.lookups.models.TitleKey("name_key"), name="page_title")
        ),
        migrations.AddIndex(
            "page",
            models.Index(
                fields=["refreshed_at"], name="page_detailed", condition=~models.Q(refreshed_at=None)
            ),
        ),
    ]
