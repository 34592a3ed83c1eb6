from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import bridgebeats.radio.models


def fill_search_text(apps: Any, schema_editor: Any) -> None:
    stations = apps.get_model("radio", "Station").objects.using(schema_editor.connection.alias)
    rows, field = list(stations.all()), stations.model._meta.get_field("search_text")
    for station in rows:
        station.search_text = field.pre_save(station, add=False)
    stations.bulk_update(rows, ["search_text"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("radio", "0002_pages"),
    ]

    operations = [
        migrations.AddField(
            model_name="play",
            name="seconds",
            field=models.IntegerField(blank=True, null=True, verbose_name="seconds on air"),
        ),
        migrations.AddField(
            model_name="station",
            name="search_text",
            field=bridgebeats.radio.models.SearchField(default="", editable=False),
        ),
        migrations.CreateModel(
            name="IgnoredSong",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "song",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="radio.song",
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="radio.station"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PlayCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("period", models.DateField(db_index=True)),
                ("plays", models.IntegerField()),
                ("last_play", models.BigIntegerField()),
                (
                    "song",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="radio.song",
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="radio.station",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("station", "period", "song"), name="one_play_count")
                ],
            },
        ),
        migrations.RunPython(fill_search_text, migrations.RunPython.noop),
    ]
