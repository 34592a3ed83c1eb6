import django.db.models.deletion
from django.db import migrations, models

import bridgebeats.radio.models


class Migration(migrations.Migration):
    dependencies = [
        ("radio", "0003_counts_and_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="play",
            name="label",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="song",
            name="album",
            field=models.TextField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="song",
            name="isrc",
            field=models.CharField(blank=True, max_length=12, null=True),
        ),
        migrations.AddField(
            model_name="station",
            name="push_digest",
            field=models.CharField(default="", editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="station",
            name="time_zone",
            field=models.CharField(
                default="UTC",
                help_text="That of its play reports.",
                max_length=60,
                validators=[bridgebeats.radio.models.validate_time_zone],
            ),
        ),
        migrations.AddField(
            model_name="station",
            name="widget",
            field=models.BooleanField(
                default=False, help_text="Lets anyone see, and any site frame, what is on air."
            ),
        ),
        migrations.AlterField(
            model_name="station",
            name="url",
            field=models.CharField(
                blank=True,
                help_text="A stream or a playlist. A station that pushes its titles needs none.",
                max_length=2000,
                validators=[bridgebeats.radio.models.validate_stream_url],
                verbose_name="stream address",
            ),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        max_length=2000,
                        validators=[bridgebeats.radio.models.validate_stream_url],
                        verbose_name="address",
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=bridgebeats.radio.models.new_webhook_secret, editable=False, max_length=100
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="webhooks",
                        to="radio.station",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WebhookDelivery",
            fields=[
                ("id", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("event", models.CharField(max_length=20)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(db_index=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("awaiting_links", "Awaiting Links"),
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("answer", models.TextField(blank=True)),
                (
                    "song",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="radio.song",
                    ),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="radio.webhook",
                    ),
                ),
            ],
        ),
    ]
