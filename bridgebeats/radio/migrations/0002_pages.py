from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("radio", "0001_initial"), ("lookups", "0004_drop_provider_states")]

    operations = [migrations.RenameField("song", "item", "page")]
