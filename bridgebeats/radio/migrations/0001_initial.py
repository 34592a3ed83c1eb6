import django.db.models.deletion
from django.db import migrations, models

import bridgebeats.radio.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("lookups", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Station",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "external_id",
                    models.CharField(
                        blank=True,
                        help_text="Its id in the list that it came from.",
                        max_length=100,
                        null=True,
                        unique=True,
                    ),
                ),
                ("name", models.CharField(max_length=400)),
                (
                    "url",
                    models.CharField(
                        help_text="A stream or a playlist.",
                        max_length=2000,
                        validators=[bridgebeats.radio.models.validate_stream_url],
                        verbose_name="stream address",
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "order",
                    models.CharField(
                        choices=[("artist-title", "Artist - Title"), ("title-artist", "Title - Artist")],
                        default="artist-title",
                        max_length=12,
                    ),
                ),
                (
                    "charset",
                    models.CharField(
                        blank=True,
                        help_text="Leave empty for UTF-8, Western European or Cyrillic titles.",
                        max_length=40,
                        validators=[bridgebeats.radio.models.validate_charset],
                    ),
                ),
                (
                    "ignore",
                    models.TextField(
                        blank=True,
                        help_text="One phrase a line. A title that contains one is not a song.",
                        max_length=4000,
                        verbose_name="ignore list",
                    ),
                ),
                ("homepage", models.CharField(blank=True, max_length=2000)),
                ("country", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(blank=True, max_length=200)),
                ("genre", models.CharField(blank=True, max_length=400)),
                ("codec", models.CharField(blank=True, max_length=40)),
                ("bitrate", models.PositiveIntegerField(blank=True, help_text="In kbit/s.", null=True)),
                ("edited_at", models.DateTimeField(auto_now=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Song",
            fields=[
                ("id", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("artist", models.TextField()),
                ("title", models.TextField()),
                ("played_at", models.DateTimeField(db_index=True)),
                ("saga_id", models.CharField(blank=True, max_length=20)),
                ("asked_at", models.DateTimeField(blank=True, null=True)),
                ("asked_for_listener", models.BooleanField(default=False)),
                (
                    "item",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="lookups.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Play",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("artist", models.TextField()),
                ("title", models.TextField()),
                ("raw", models.TextField(blank=True, verbose_name="raw title")),
                ("started_at", models.DateTimeField()),
                (
                    "station",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="plays",
                        to="radio.station",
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
            ],
        ),
        migrations.CreateModel(
            name="NowPlaying",
            fields=[
                (
                    "station",
                    models.OneToOneField(
                        db_column="id",
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="now_playing",
                        serialize=False,
                        to="radio.station",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("track", "Playing"),
                            ("ad", "Advert"),
                            ("station", "Station announcement"),
                            ("other", "Talk or a programme"),
                            ("expired", "The title has stopped changing"),
                            ("no_metadata", "On air, with no title"),
                            ("unsupported", "The stream cannot be read"),
                            ("offline", "Offline"),
                            ("refused", "The address is not allowed"),
                            ("unknown", "Not heard lately"),
                        ],
                        default="unknown",
                        max_length=12,
                    ),
                ),
                ("airings", models.JSONField(default=list)),
                ("raw", models.TextField(blank=True, verbose_name="raw title")),
                ("changed_at", models.DateTimeField()),
                ("probed_at", models.DateTimeField()),
                ("detail", models.TextField(blank=True)),
                ("failures", models.IntegerField(default=0, verbose_name="failed probes in a row")),
                ("latency_ms", models.IntegerField(default=0)),
                ("source", models.CharField(blank=True, max_length=12)),
                (
                    "song",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="radio.song",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="song",
            index=models.Index(
                condition=models.Q(("saga_id__gt", "")), fields=["saga_id"], name="song_awaited"
            ),
        ),
        migrations.AddIndex(
            model_name="play",
            index=models.Index(fields=["station", "id", "song"], name="play_history"),
        ),
        migrations.AddIndex(
            model_name="nowplaying",
            index=models.Index(fields=["song"], name="now_playing_song"),
        ),
    ]
