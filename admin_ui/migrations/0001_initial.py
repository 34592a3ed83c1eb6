from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Service",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
            options={
                "permissions": [
                    ("operate_queues", "Can pause, resume and flush providers"),
                    ("refresh_genres", "Can run the genre refresh"),
                ],
                "managed": False,
                "default_permissions": (),
            },
        ),
    ]
