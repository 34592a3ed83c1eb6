from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("lookups", "0003_move_sagas_and_corrections")]

    operations = [
        migrations.DeleteModel("ProviderState"),
        migrations.RemoveField("saga", "lead"),
        migrations.RemoveField("page", "described_by"),
        migrations.RemoveField("listing", "pinned"),
        migrations.RemoveField("listing", "via"),
        migrations.AlterField("listing", "ref", models.TextField()),
        migrations.AlterField("listing", "url", models.TextField()),
        migrations.AlterField("listing", "matched_by", models.CharField(max_length=16)),
    ]
